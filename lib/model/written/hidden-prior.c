/* The states of a discrete parameter or a mixture, and the stages that give their weights. */
#include "model/written/hidden.h"

#include "graph/prior.h"
#include "model/discrete.h"
#include "model/written/series.h"
#include "num/vector.h"

static const double MOST_CELLS = 1e8; /* states times rows */

static struct hidden *hidden_new(struct written *written, size_t n_rows)
{
    uint32_t *level = NEW(written->arena, uint32_t, n_rows);
    for (uint32_t row = 0; row < n_rows; row++)
        level[row] = row;
    struct hidden hidden = {
        .n_rows = n_rows,
        .first = NONE,
        .n_levels = n_rows,
        .level = level,
        .current = graph_add_values(&written->graph, has_coordinates(written) ? 1 : n_rows),
        .transitions = NONE};
    return COPY(written->arena, struct hidden, &hidden, 1);
}

static bool count_states(struct written *written, struct hidden *hidden, double least, double count)
{
    if (!(count >= 1 && count <= DISCRETE_MOST_VALUES &&
          count * (double)MAX(hidden->n_rows, hidden->n_levels) <= MOST_CELLS))
        return FAIL_AT(written->clause->statement, written->status,
                       "there may be 1 to %d values to sum over, and %g of those times rows",
                       DISCRETE_MOST_VALUES, MOST_CELLS);
    double *values = arena_vector(written->arena, hidden->n_states = (size_t)count);
    for (size_t k = 0; k < hidden->n_states; k++)
        values[k] = least + (double)k;
    hidden->values = values;
    return true;
}

static bool allot_weights(struct written *written, struct hidden *hidden, size_t count,
                          const struct node *const *inputs)
{
    const struct program *program =
        program_compile(written->arena, count, inputs, NULL, written->status);
    hidden->n_laws = 1;
    for (size_t k = 0; program && k < count; k++)
        hidden->n_laws = program_by_row(program, k) ? hidden->n_levels : hidden->n_laws;
    hidden->weights = graph_add_values(&written->graph, hidden->n_states * hidden->n_laws);
    return program;
}

static bool add_weight(struct written *written, size_t slot, size_t count,
                       const struct node *weight)
{
    double value;
    return bound_constant(weight, &value) && !(value >= 0 && value < INFINITY)
               ? FAIL_AT(written->clause->statement->right, written->status,
                         "a probability cannot be %g", value)
               : add_internal(written, slot, count, weight);
}

static bool add_listed(struct written *written, struct hidden *hidden, const struct node *list,
                       struct extent extent, bool are_logs)
{
    size_t count = MAX(vector_length(written, list, extent), 1);
    const struct node **weights = count_states(written, hidden, 1, (double)count)
                                      ? vector_bind(written, list, extent, count)
                                      : NULL;
    if (!weights || !allot_weights(written, hidden, count, weights))
        return false;
    const struct node *top = *weights;
    for (size_t k = 1; are_logs && k < count; k++)
        top =
            build_shared(&written->builder, BUILD(&written->builder, "max(a, b)", top, weights[k]));
    for (size_t k = 0; k < count; k++)
        if (!add_weight(written, hidden->weights + k * hidden->n_laws, hidden->n_laws,
                        are_logs ? BUILD(&written->builder, "exp(a - b)", weights[k], top)
                                 : weights[k]))
            return false;
    return true;
}

struct hidden *hidden_of_mixture(struct written *written, const struct node *weights,
                                 struct extent extent)
{
    struct hidden *hidden = hidden_new(written, extent.count);
    return add_listed(written, hidden, weights, extent, false) ? hidden : NULL;
}

static bool add_table(struct written *written, struct hidden *hidden,
                      const struct statement *statement)
{
    struct discrete table;
    if (!discrete_parse(written->arena, statement, &table, written->status) ||
        !count_states(written, hidden, 0, (double)table.count))
        return false;
    hidden->values = table.values;
    hidden->n_laws = 1;
    hidden->weights = graph_add_values(&written->graph, table.count);
    vector_copy(table.count, table.masses, written->graph.start + hidden->weights);
    return true;
}

/* A bound that is not a constant must be an argument, which the masses heed by themselves. */
static bool find_range(struct written *written, const struct recipe *recipe, struct interval *range)
{
    const struct dist *dist = recipe->dist;
    const size_t ends[] = {RESULT_LOWER, RESULT_UPPER, dist->lower_operand, dist->upper_operand};
    bool fixed = true;
    *range = dist->support;
    for (size_t k = 0; k < LENGTH(ends); k++) {
        double end;
        if (!ends[k] || !recipe->results[ends[k]])
            continue;
        if (!bound_constant(recipe->results[ends[k]], &end))
            fixed &= ends[k] < RESULT_LOWER;
        else if (k % 2)
            range->upper = fmin(range->upper, floor(end));
        else
            range->lower = fmax(range->lower, ceil(end));
    }
    return (fixed && isfinite(range->upper - range->lower)) ||
           FAIL_AT(written->clause->statement, written->status,
                   "a discrete parameter is summed over, so it needs a finite range with constant "
                   "ends\n"
                   "truncate it, as by T[0, 100]; or if it is a column, add 'data %s'",
                   written->clause->symbols->name);
}

/* One stage has an item for each state of each law. */
static bool add_masses(struct written *written, struct hidden *hidden, const struct block *block)
{
    struct recipe recipe;
    struct interval range;
    if (!recipe_bind(written, written->clause->statement, extent_of_block(block), &recipe) ||
        !part_compile(written, &(struct part){PART_PARAMETER, .clause = written->clause},
                      &recipe) || /* for its checks */
        !find_range(written, &recipe, &range) ||
        !count_states(written, hidden, range.lower, range.upper - range.lower + 1) ||
        !allot_weights(written, hidden, recipe.dist->n_arguments, recipe.results + 1))
        return false;
    size_t count = hidden->n_states * hidden->n_laws, n_operands = recipe.dist->n_arguments + 1;
    double *values = arena_vector(written->arena, count);
    uint32_t *laws = NEW(written->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = hidden->values[i / hidden->n_laws];
        laws[i] = (uint32_t)(i % hidden->n_laws);
    }
    recipe.results[RESULT_OPERAND] = data_leaf(written, count, values);
    for (size_t k = 1; k < n_operands; k++)
        recipe.results[k] = build_gathered(&written->builder, recipe.results[k], count, laws);
    const struct node *log_mass = node_new(
        written->arena, NODE_CALL, text_format(written->arena, "%s_lpmf", recipe.dist->name),
        n_operands, recipe.results, written->builder.place);
    return add_internal(written, hidden->weights, count,
                        BUILD(&written->builder, "exp(a)", log_mass));
}

static bool link_chains(struct written *written, struct hidden *hidden, const struct block *block)
{
    const struct series *series = written->series;
    size_t *row_before = NEW(written->arena, size_t, hidden->n_rows),
           *level_before = NEW(written->arena, size_t, hidden->n_rows);
    bool *taken = NEW(written->arena, bool, hidden->n_levels), is_each_own = block->grouping.level;
    for (size_t row = 0; is_each_own && row < hidden->n_rows; row++) {
        is_each_own = !taken[hidden->level[row]];
        taken[hidden->level[row]] = true;
        size_t point = series->times.point[row] - 1;
        row_before[row] = level_before[row] = series->ages[row] ? series->row_at[point] : NONE;
        if (row_before[row] != NONE)
            level_before[row] = hidden->level[row_before[row]];
        else if (series->ages[row])
            level_before[row] =
                block_of(series->fitted,
                         &series->fitted->symbol_table->symbols[block - written->blocks])
                    ->grouping.level[series->fitted->series->row_at[series->times.fitted[point]]];
    }
    hidden->order = series->schedule.rows;
    hidden->row_before = row_before;
    hidden->level_before = level_before;
    return (is_each_own && (!written->frame->fitting || hidden->n_levels == hidden->n_rows)) ||
           FAIL_AT(block->symbol->left, written->status,
                   "a chain has one state for each row\nindex it by the time and any series, as in "
                   "z[t] or z[g, t]");
}

static bool add_chain(struct written *written, struct hidden *hidden, const struct block *block)
{
    const struct node *call = written->clause->statement->right, *arguments[2];
    if (!written->series)
        return FAIL_AT(call, written->status, NEEDS_TIME, call->text);
    if (!node_arguments(call, (const char *[]){"first", "transitions", NULL}, 2, arguments,
                        written->status) ||
        !add_listed(written, hidden, arguments[0], SINGLE, false))
        return false;
    const struct node *matrix = symbol_table_expand(written->symbol_table, arguments[1]);
    size_t k = hidden->n_states;
    if (k > MOST_CHAIN_STATES)
        return FAIL_AT(call, written->status, "a chain is limited to %d states", MOST_CHAIN_STATES);
    if (matrix->kind != NODE_VECTOR || matrix->n_children != k)
        return FAIL_AT(matrix, written->status,
                       "wanted a list of %zu vectors: the chances of moving from each state", k);
    hidden->transitions = graph_add_values(&written->graph, k * k);
    for (size_t from = 0; from < k; from++) {
        const struct node **chances = vector_bind(written, matrix->children[from], SINGLE, k);
        for (size_t to = 0; to < k; to++)
            if (!chances ||
                !add_weight(written, hidden->transitions + to * k + from, 1, chances[to]))
                return false;
    }
    return link_chains(written, hidden, block);
}

static void link_levels(struct written *written, struct hidden *hidden)
{
    size_t *order = NEW(written->arena, size_t, hidden->n_rows),
           *before = NEW(written->arena, size_t, hidden->n_rows);
    size_t *last = NEW(written->arena, size_t, hidden->n_levels); /* from 1 */
    for (size_t row = 0; row < hidden->n_rows; row++) {
        order[row] = row;
        before[row] = last[hidden->level[row]] ? last[hidden->level[row]] - 1 : NONE;
        last[hidden->level[row]] = row + 1;
    }
    hidden->order = order;
    hidden->row_before = before;
}

static bool add_weights(struct written *written, struct hidden *hidden, const struct block *block)
{
    const struct statement *statement = written->clause->statement;
    const struct node *call = statement->right, *list;
    if (statement_is_discrete(statement))
        return add_table(written, hidden, statement);
    if (dist_find(call->text))
        return add_masses(written, hidden, block);
    if (statement->lower || statement->upper)
        return FAIL_AT(statement, written->status, "%s cannot be truncated", call->text);
    if (text_equal(call->text, "markov"))
        return add_chain(written, hidden, block);
    bool are_logs = text_equal(call->text, "categorical_logit");
    return node_arguments(call, (const char *[]){are_logs ? "mu" : "theta", NULL}, 1, &list,
                          written->status) &&
           add_listed(written, hidden, list, extent_of_block(block), are_logs);
}

bool add_hidden_prior(struct written *written, const struct clause *clause)
{
    struct block *block = block_of(written, clause->symbols);
    if (clause->n_members > 1 || clause->symbols->shape == SHAPE_VECTOR)
        return FAIL_AT(
            clause->statement->left, written->status,
            "a discrete parameter is one number, or is indexed by columns, as in z[site]");
    struct hidden *hidden = block->hidden = hidden_new(written, written->frame->n_rows);
    hidden->first = block->slot;
    hidden->n_levels = block->count;
    hidden->n_fitted = block->n_fitted;
    hidden->labels = block->labels;
    hidden->level = block->grouping.level ? block->grouping.level
                                          : NEW(written->arena, uint32_t, hidden->n_rows);
    link_levels(written, hidden);
    return add_weights(written, hidden, block) &&
           (has_coordinates(written) || add_custom(written, &hidden_prior_op, hidden));
}
