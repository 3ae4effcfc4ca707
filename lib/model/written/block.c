/* The elements of each symbol, and the stages of named quantities. */
#include "formula/factor.h"
#include "lang/constant.h"
#include "model/written/hidden.h"

static void number_elements(struct written *written, struct block *block, size_t count)
{
    for (size_t k = 0; k < count; k++)
        strings_add(written->arena, &block->labels, text_format(written->arena, "%zu", k + 1));
    block->n_fitted = count;
}

static bool group_elements(struct written *written, struct block *block, size_t n_columns,
                           const struct node *const *columns)
{
    if (!factor_from_groups(written->frame, n_columns, columns, false, &block->grouping))
        return false;
    block->labels = block->grouping.levels;
    block->n_fitted = block->grouping.n_fitted;
    return true;
}

static bool shape_range(struct written *written, struct block *block, const struct node *range)
{
    size_t first, last;
    const struct scope *scope = &written->frame->scope;
    if (!constant_count(range->children[0], scope, 1, 1, &first, written->status) ||
        !constant_count(range->children[1], scope, 1, MOST_ELEMENTS, &last, written->status))
        return false;
    number_elements(written, block, last);
    return true;
}

/* A vector is as long as an argument of its prior, or else as what it gives the chances of. */
static bool shape_implied(struct written *written, struct block *block)
{
    const struct symbol *symbol = block->symbol;
    const struct node *right = symbol->clause->statement->right;
    const struct clause *counted = usage_of(written, symbol).counted;
    size_t length = 0;
    for (size_t i = 0; symbol->shape == SHAPE_VECTOR && !length && i < right->n_children; i++)
        length = vector_length(written, right->children[i], SINGLE);
    if (!length && counted && node_is(counted->statement->right, NODE_CALL, "categorical")) {
        struct strings levels = {0};
        const char *name = text_format(written->arena, "elements of %s", symbol->name);
        if (written->frame->fitting && group_elements(written, block, 1, counted->members))
            fitted_constants_keep(written->frame->fitted_constants, name, block->labels);
        else if (written->frame->fitting)
            return false;
        bool known = fitted_constants_recall(written->frame->fitted_constants, name, &levels,
                                             written->status);
        *block = (struct block){symbol, levels, .n_fitted = levels.count};
        return known;
    }
    if (!length && counted)
        length = counted->n_members > 1 ? counted->n_members : written->frame->n_rows;
    number_elements(written, block, length);
    return length || symbol->shape == SHAPE_SCALAR ||
           FAIL_AT(symbol->left, written->status, "the length of %s is unknown\nwrite %s[1:N]",
                   symbol->name, symbol->name);
}

void block_allot(struct written *written, struct block *block)
{
    block->count = MAX(block->labels.count, 1);
    block->n_fitted = MAX(block->n_fitted, 1);
    block->slot = graph_add_values(&written->graph, block->count);
    block->logit_slot = NO_SLOT;
}

bool block_shape(struct written *written, const struct symbol *symbol)
{
    struct block *block = block_of(written, symbol);
    bool done = symbol->shape == SHAPE_INDEXED
                    ? group_elements(written, block, symbol->n_indices, symbol->indices)
                : symbol->n_indices ? shape_range(written, block, symbol->indices[0])
                : symbol->clause->role == ROLE_PRIOR ? shape_implied(written, block)
                                                     : true;
    block_allot(written, block);
    return done;
}

/* A quantity without an index has the elements of what it is made from. One that varies by row is
 * not a variable of the draws: it only stands for its definition. */
static bool shape_by_definition(struct written *written, struct block *block,
                                const struct node *expression)
{
    struct extent extent = natural_extent(written, expression);
    if (extent.levels) {
        const struct symbol *symbol = block->symbol;
        *block = *extent.levels;
        block->symbol = symbol;
        block->hidden = NULL;
        block_allot(written, block);
        return true;
    }
    block->definition = expression;
    block->slot = extent.by_row ? NO_SLOT : block->slot;
    return !extent.by_row || block->symbol->used ||
           FAIL_AT(block->symbol->left, written->status,
                   "nothing uses %s, and it has a value for each row, which draws do not hold\n"
                   "index it by a column, as in %s[site], or use bdapredict",
                   block->symbol->name, block->symbol->name);
}

bool add_value(struct written *written, struct part part, size_t count, const struct node *value)
{
    struct part *added =
        part_add(written, part, &(struct recipe){NULL, count, {[RESULT_VALUE] = value}});
    if (added)
        stage_store_in(&added->stage, RESULT_VALUE, part.slot);
    return added;
}

bool add_internal(struct written *written, size_t slot, size_t count, const struct node *value)
{
    return add_value(written, (struct part){PART_INTERNAL, .clause = written->clause, .slot = slot},
                     count, value);
}

bool add_custom(struct written *written, const struct op_type *type, const void *detail)
{
    return part_add(
        written,
        (struct part){PART_INTERNAL, .clause = written->clause, .type = type, .detail = detail},
        &(struct recipe){.count = written->frame->n_rows});
}

bool add_quantity(struct written *written, const struct clause *clause,
                  const struct node *expression)
{
    for (size_t i = 0; i < clause->n_members; i++) {
        struct block *block = block_of(written, &clause->symbols[i]);
        if (!block->labels.count && !shape_by_definition(written, block, expression))
            return false;
        if (block->slot == NO_SLOT)
            continue;
        struct part part = {PART_QUANTITY, .clause = clause, .block = block, .slot = block->slot,
                            .only_reported = block->definition || !block->symbol->used ||
                                             hidden_in(written, expression)};
        const struct node *value = bind_node(written, expression, extent_of_block(block));
        if (!value || !add_value(written, part, block->count, value))
            return false;
        /* On other rows, the values of the fit's levels come from its draws. */
        const struct stage *stage = &written->parts[written->n_parts - 1].stage;
        if (written->frame->fitting && stage_is_fixed(stage, RESULT_VALUE))
            block->known = stage_fixed_column(written->arena, stage, RESULT_VALUE);
    }
    return true;
}
