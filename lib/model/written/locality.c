/* Whether a parameter's elements keep to their own rows, by the text of the model. */
#include "model/written/own.h"

struct inquiry {
    const struct written *written;
    const struct block *block; /* of the parameter */
    bool *cleared;             /* quantities that have been followed */
    bool by_item;              /* a bare name means its element for the item, and not the vector */
};

static bool depends(const struct inquiry *inquiry, const struct node *node)
{
    return node &&
           symbol_table_depends(inquiry->written->symbol_table, node, inquiry->block->symbol);
}

static bool has_same_labels(const struct block *a, const struct block *b)
{
    const char *one = a->grouping.name, *other = b->grouping.name;
    return a->labels.count == b->labels.count &&
           (one && other ? text_equal(one, other) : one == other);
}

static bool takes_own_element(const struct inquiry *inquiry, const struct node *node,
                              const struct block *block)
{
    if (block->slot == NO_SLOT) /* it stands for its definition, row by row */
        return true;
    if (!has_same_labels(block, inquiry->block))
        return false;
    const struct symbol *symbol = inquiry->block->symbol;
    return node->kind == NODE_NAME
               ? inquiry->by_item
               : symbol->shape == SHAPE_INDEXED && text_equal(node->text, symbol->left->text);
}

static bool stays_local(const struct inquiry *inquiry, const struct node *node)
{
    const struct symbol_table *symbol_table = inquiry->written->symbol_table;
    if (!depends(inquiry, node))
        return true;
    if (is_lag(node) || is_solution(node))
        return false;
    const struct symbol *symbol = symbol_table_find(symbol_table, node);
    if (!symbol) {
        for (size_t i = 0; i < node->n_children; i++)
            if (!stays_local(inquiry, node->children[i]))
                return false;
        return !reduction_find(node, NULL);
    }
    bool *cleared = &inquiry->cleared[symbol - symbol_table->symbols];
    return takes_own_element(inquiry, node, block_of(inquiry->written, symbol)) &&
           (symbol == inquiry->block->symbol || *cleared ||
            (*cleared = stays_local(inquiry, symbol->clause->statement->right)));
}

static bool part_is_local(struct inquiry inquiry, const struct part *part, const struct part *other,
                          bool is_taken)
{
    const struct statement *statement = other->clause->statement;
    bool joint = distribution_is_joint(statement->right);
    bool follows = joint && other->clause == part->clause && other > part;
    if ((other->kind == PART_INTERNAL || other->hidden) && depends(&inquiry, statement->right))
        return false;
    if (other->kind == PART_LIKELIHOOD &&
        other->n_rows != inquiry.written->model.observations.n_rows)
        return false;
    if (other->clause->role == ROLE_QUANTITY ||
        !(follows || depends(&inquiry, statement->right) || depends(&inquiry, statement->lower) ||
          depends(&inquiry, statement->upper)))
        return true;
    inquiry.by_item = !joint && other->clause->n_members == 1;
    return (other->kind == PART_LIKELIHOOD ||
            (is_taken && has_same_labels(other->block, part->block) && has_fixed_range(other))) &&
           stays_local(&inquiry, statement->right) && stays_local(&inquiry, statement->lower) &&
           stays_local(&inquiry, statement->upper);
}

static bool is_local(const struct written *written, const struct part *part,
                     const struct locals *taken)
{
    struct arena *scratch = arena_new();
    struct inquiry inquiry = {written, part->block,
                              .cleared = NEW(scratch, bool, written->symbol_table->n_symbols)};
    bool local = true;
    for (size_t i = 0; local && i < written->n_parts; i++) {
        bool is_taken = false;
        for (size_t d = 0; d < taken->count; d++)
            is_taken |= taken->items[d].part == &written->parts[i];
        local = part_is_local(inquiry, part, &written->parts[i], is_taken);
    }
    arena_free(scratch);
    return local;
}

/* The element of a proper parameter that each row takes, or NULL if it has none for each. */
static const uint32_t *elements_by_row(const struct written *written, const struct part *part)
{
    const struct block *block = part->block;
    size_t n = written->model.observations.n_rows;
    if (part->kind != PART_PARAMETER || part->improper || part->on_simplex ||
        !has_plain_prior(part) || part->stage.count != block->labels.count)
        return NULL;
    if (block->grouping.level || block->count != n)
        return block->grouping.level;
    uint32_t *elements = NEW(written->arena, uint32_t, n);
    for (size_t row = 0; row < n; row++)
        elements[row] = row;
    return elements;
}

/* Parts come after those that they depend on. */
struct locals locals_find(const struct written *written, const struct written *whole)
{
    struct locals locals = {0};
    for (size_t i = written->n_parts; i-- && locals.count < LENGTH(locals.items);) {
        const struct part *part = &written->parts[i];
        const uint32_t *by_row = elements_by_row(written, part);
        const uint32_t *in_whole = by_row ? elements_by_row(whole, &whole->parts[i]) : NULL;
        const bool *lone =
            in_whole ? observations_lone_levels(written->arena, &whole->model.observations,
                                                part->stage.count, in_whole)
                     : NULL;
        if (lone && is_local(written, part, &locals))
            locals.items[locals.count++] = (struct local){part, by_row, lone};
    }
    return locals;
}

bool quantity_follows(const struct written *written, const struct part *part,
                      const struct part *parameter)
{
    return part->clause->role == ROLE_QUANTITY && part->block && !part->only_reported &&
           has_same_labels(part->block, parameter->block) &&
           symbol_table_depends(written->symbol_table, part->clause->statement->right,
                                parameter->block->symbol);
}
