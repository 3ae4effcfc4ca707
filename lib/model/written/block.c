/* The elements of each symbol, and the stages of named quantities. */
#include "formula/factor.h"
#include "lang/constant.h"
#include "model/written/hidden.h"
#include "model/written/matrix.h"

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

static bool shape_matrix(struct written *written, struct block *block, size_t n_rows,
                         size_t n_columns)
{
    const struct symbol *symbol = block->symbol;
    enum symmetry symmetry = block->symmetry = symmetry_of(symbol->clause->statement);
    if (n_rows * n_columns > MOST_ELEMENTS)
        return FAIL_AT(symbol->left, written->status, "a matrix is limited to %d elements",
                       MOST_ELEMENTS);
    if (symmetry && (n_rows != n_columns || n_rows < 2))
        return FAIL_AT(symbol->left, written->status, "this must be square, and at least 2 x 2");
    for (size_t i = 0; i < n_rows; i++)
        for (size_t j = 0; j < (symmetry ? i + (symmetry == SYMMETRY_COVARIANCE) : n_columns); j++)
            strings_add(written->arena, &block->labels,
                        text_format(written->arena, "%zu,%zu", (symmetry ? j : i) + 1,
                                    (symmetry ? i : j) + 1));
    block->n_rows = n_rows;
    block->n_columns = n_columns;
    block->n_fitted = block->labels.count;
    return true;
}

static bool shape_ranges(struct written *written, struct block *block)
{
    const struct symbol *symbol = block->symbol;
    const struct scope *scope = &written->frame->scope;
    size_t first, lasts[2] = {0};
    for (size_t k = 0; k < symbol->n_indices; k++) {
        const struct node *range = symbol->indices[k];
        if (k == LENGTH(lasts) || !is_range(range))
            return FAIL_AT(range, written->status,
                           "expected a vector, as in b[1:3], or a matrix, as in B[1:3, 1:2]");
        if (!constant_count(range->children[0], scope, 1, 1, &first, written->status) ||
            !constant_count(range->children[1], scope, 1, MOST_ELEMENTS, &lasts[k],
                            written->status))
            return false;
    }
    if (symbol->n_indices == 2)
        return shape_matrix(written, block, lasts[0], lasts[1]);
    number_elements(written, block, lasts[0]);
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
                : symbol->n_indices                  ? shape_ranges(written, block)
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
    struct extent extent = is_matrix(written, expression) ? extent_of_rows(written)
                                                          : natural_extent(written, expression);
    if (extent.levels) {
        const struct symbol *symbol = block->symbol;
        *block = *extent.levels;
        block->symbol = symbol;
        block->hidden = NULL;
        block_allot(written, block);
        return true;
    }
    block->definition = expression;
    block->stands_for_matrix = is_matrix(written, expression);
    block->varies_by_row = varies_by_row(written, expression);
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

/* A vector or a matrix that nothing uses is there to be reported. */
static bool shape_if_unused(struct written *written, struct block *block,
                            const struct node *expression)
{
    struct bound_matrix matrix;
    if (block->symbol->used || varies_by_row(written, expression))
        return true;
    if (is_matrix(written, expression)) {
        if (!matrix_bind(written, expression, SINGLE, &matrix) ||
            !shape_matrix(written, block, matrix.n_rows, matrix.n_columns))
            return false;
    } else if (has_list(written, expression)) {
        number_elements(written, block, vector_length(written, expression, SINGLE));
    }
    block_allot(written, block);
    return true;
}

static const struct node **bind_each(struct written *written, const struct block *block,
                                     const struct node *expression)
{
    struct bound_matrix matrix;
    if (!block->n_rows)
        return vector_bind(written, expression, SINGLE, block->count);
    return matrix_bind_sized(written, expression, SINGLE, block->n_rows, block->n_columns, &matrix)
               ? matrix.items
               : NULL;
}

/* A stage for all the elements, or else one for each. */
static bool add_values(struct written *written, struct part part, const struct node *expression)
{
    struct block *block = block_of(written, part.block->symbol);
    bool listed = block->labels.count && !block->grouping.level &&
                  (is_matrix(written, expression) ||
                   (has_list(written, expression) && vector_length(written, expression, SINGLE) &&
                    symbol_table_depends(written->symbol_table, expression, NULL)));
    if (listed) {
        const struct node **values = bind_each(written, block, expression);
        for (size_t k = 0; values && k < block->count; k++, part.slot++)
            if (!add_value(written, part, 1, values[k]))
                return false;
        return values;
    }
    const struct node *value = bind_node(written, expression, extent_of_block(block));
    if (!value || !add_value(written, part, block->count, value))
        return false;
    /* On other rows, the values of the fit's levels come from its draws. */
    const struct stage *stage = &written->parts[written->n_parts - 1].stage;
    if (written->frame->fitting && stage_is_fixed(stage, RESULT_VALUE))
        block->known = stage_fixed_column(written->arena, stage, RESULT_VALUE);
    return true;
}

bool add_quantity(struct written *written, const struct clause *clause,
                  const struct node *expression)
{
    for (size_t i = 0; i < clause->n_members; i++) {
        struct block *block = block_of(written, &clause->symbols[i]);
        if ((!block->labels.count && !shape_if_unused(written, block, expression)) ||
            (!block->labels.count && !shape_by_definition(written, block, expression)))
            return false;
        if (block->slot == NO_SLOT)
            continue;
        struct part part = {PART_QUANTITY, .clause = clause, .block = block, .slot = block->slot,
                            .only_reported = block->definition || !block->symbol->used ||
                                             hidden_in(written, expression)};
        if (!add_values(written, part, expression))
            return false;
    }
    return true;
}
