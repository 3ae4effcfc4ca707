/* How the rest of a model may use a discrete parameter. */
#include "model/written/hidden.h"

#include "io/number.h"
#include "model/written/spelling.h"

static const struct symbol *find_after(const struct written *written, const struct node *node,
                                       const struct symbol *last)
{
    const struct symbol_table *table = written->symbol_table;
    for (const struct symbol *symbol = last ? last + 1 : table->symbols;
         table->has_hidden && node && symbol < table->symbols + table->n_symbols; symbol++)
        if (symbol->is_hidden && symbol_table_depends(table, node, symbol))
            return symbol;
    return NULL;
}

const struct symbol *hidden_in(const struct written *written, const struct node *node)
{
    return find_after(written, node, NULL);
}

bool check_hidden_uses(struct written *written, const struct clause *clause)
{
    const struct statement *statement = clause->statement;
    const struct symbol *symbol = hidden_in(written, statement->right), *other;
    if ((other = hidden_in(written, statement->lower)) ||
        (other = hidden_in(written, statement->upper)))
        return FAIL_AT(statement, written->status, "a bound cannot depend on %s, which is discrete",
                       other->name);
    if (!symbol || clause->role == ROLE_QUANTITY)
        return true;
    if (clause->role != ROLE_LIKELIHOOD)
        return FAIL_AT(statement, written->status,
                       "%s is discrete, and is summed out, so only likelihoods and named "
                       "quantities may depend on it",
                       symbol->name);
    if ((other = find_after(written, statement->right, symbol)))
        return FAIL_AT(statement, written->status,
                       "this depends on both %s and %s, and a sum over two discrete parameters can "
                       "be exponential\n"
                       "make them one, with a value for each combination",
                       symbol->name, other->name);
    return !(needs_family(statement) || node_is(statement->right, NODE_CALL, "mixture")) ||
           FAIL_AT(statement, written->status,
                   "this kind of likelihood cannot depend on %s, which is discrete", symbol->name);
}

static bool refuse_coupling(struct written *written, const struct node *node,
                            const struct symbol *symbol)
{
    return FAIL_AT(
        node, written->status,
        "this ties elements of %s together, so that the sum over them would be exponential\n"
        "a row may depend only on its own %s",
        symbol->name, node_name(written->arena, symbol->left));
}

bool check_hidden_stays(struct written *written, const struct node *call)
{
    const struct symbol *symbol = hidden_in(written, is_lag(call) ? call->children[0] : call);
    return !symbol || (written->clause->role == ROLE_QUANTITY && !is_lag(call)) ||
           refuse_coupling(written, call, symbol);
}

const struct node *bind_hidden(struct written *written, const struct node *node,
                               const struct symbol *symbol, struct extent extent)
{
    const struct node *right = symbol->clause->statement->right;
    bool is_own = node->kind == NODE_NAME || text_equal(node_name(written->arena, node),
                                                        node_name(written->arena, symbol->left));
    if (!is_own || (!symbol->is_hidden && !holds_by_row(written, right))) {
        refuse_coupling(written, node, hidden_in(written, node));
        return NULL;
    }
    if (!symbol->is_hidden)
        return bind_node(written, right, extent);
    const struct hidden *hidden = block_of(written, symbol)->hidden;
    written->read_rows = true;
    return slots_leaf(written, hidden->current, has_coordinates(written) ? 1 : hidden->n_rows);
}

/* An expression that chooses no element gives NaN. */
const struct node *bind_chosen(struct written *written, const struct node *node,
                               const struct block *block, struct extent extent)
{
    const struct builder *builder = &written->builder;
    const struct node *index =
        bind_node(written, node->children[1], extent_at(extent, NO_ELEMENT, 0));
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node->children[1]);
    const struct hidden *hidden = symbol ? block_of(written, symbol)->hidden : NULL;
    for (size_t k = 0; index && hidden && k < hidden->n_states; k++) {
        const char *label = number_text(written->arena, hidden->values[k]);
        if (strings_find(&block->labels, label) < 0) {
            place_fail(&node->place, written->status,
                       "%s may be %s, but %s has no such element\nit has %s", symbol->name, label,
                       block->symbol->name, strings_join(written->arena, &block->labels, ", ", 8));
            return NULL;
        }
    }
    if (!index)
        return NULL;
    index = build_shared(builder, index);
    const struct node **terms = NEW(written->arena, const struct node *, block->count),
                      **matches = NEW(written->arena, const struct node *, block->count);
    for (size_t k = 0; k < block->count; k++) {
        double label;
        matches[k] = BUILD(
            builder, "a == b", index,
            build_number(builder, number_parse(block->labels.items[k], &label) ? label : INFINITY));
        terms[k] = BUILD(builder, "a * b", matches[k],
                         bind_elements(written, node, block, extent_at(SINGLE, k, block->count)));
    }
    const struct node *sum = build_sum(builder, block->count, terms);
    return hidden ? sum : BUILD(builder, "a / b", sum, build_sum(builder, block->count, matches));
}

bool hidden_add_sum(struct written *written, struct hidden *hidden)
{
    bool is_mixture = hidden->first == NONE;
    if (!has_coordinates(written) && !is_mixture && written->on_new_rows)
        return true;
    if (!add_custom(written,
                    has_coordinates(written) ? &hidden_sum_op
                    : is_mixture             ? &mixture_op
                                             : &hidden_rows_op,
                    hidden))
        return false;
    written->parts[written->n_parts - 1].hidden = hidden;
    return true;
}

bool hidden_add_sums(struct written *written)
{
    for (const struct block *block = written->blocks;
         block < written->blocks + written->symbol_table->n_symbols; block++) {
        written->clause = block->symbol->clause;
        if (block->hidden && !hidden_add_sum(written, block->hidden))
            return false;
    }
    written->clause = NULL;
    return true;
}
