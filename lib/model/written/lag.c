/* prev(x, start, k), and convolve(x, weights, start), the sum of weights[k] times those. */
#include "model/written/series.h"

#include "lang/constant.h"
#include "model/written/hidden.h"
#include "model/written/spelling.h"

enum { MOST_LAG = 1000 };

/* Whether a node leads, through definitions, to a lag of what has this text; or if NULL, to any. */
static bool reaches_lag(const struct written *written, const struct node *node, const char *text,
                        bool *seen)
{
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node);
    if (symbol) {
        bool *known = &seen[symbol - written->symbol_table->symbols], fresh = !*known;
        *known = true;
        return fresh && symbol->clause->role == ROLE_QUANTITY &&
               reaches_lag(written, symbol->clause->statement->right, text, seen);
    }
    bool found =
        is_lag(node) && (!text || text_equal(node_name(written->arena, node->children[0]), text));
    for (size_t i = 0; !found && i < node->n_children; i++)
        found = reaches_lag(written, node->children[i], text, seen);
    return found;
}

bool check_reduction(struct written *written, const struct node *call)
{
    return !written->series || !written->series->depth ||
           !reaches_lag(written, call, NULL,
                        NEW(written->arena, bool, written->symbol_table->n_symbols)) ||
           FAIL_AT(call, written->status,
                   "a recurrence goes row by row, and cannot combine all the rows of a lag");
}

/* The number of the state for what is lagged; NONE on failure. */
static size_t find_state(struct written *written, const struct node *lagged, const char *text)
{
    struct series *series = written->series;
    for (size_t s = 0; s < series->n_states; s++)
        if (text_equal(series->states[s].text, text))
            return s;
    size_t s = series->n_states,
           slot = graph_add_values(&written->graph, written->frame->n_rows + 1);
    *PUSH(written->arena, series->states, series->n_states) = (struct state){text, slot, NULL};
    series->depth++;
    const struct node *definition = bind_node(written, lagged, extent_of_rows(written));
    series->states[s].definition = definition;
    return definition && (--series->depth || states_add_parts(written)) ? s : NONE;
}

const struct node *bind_state(struct written *written, const char *text)
{
    const struct series *series = written->series;
    for (size_t s = 0; series && has_coordinates(written) && s < series->n_scanned; s++)
        if (text_equal(series->states[s].text, text))
            return slots_leaf(written, series->states[s].slot, written->frame->n_rows);
    return NULL;
}

/* Where a state has its value for the point so far before a row's, as an offset from its first. */
static uint32_t earlier_offset(struct written *written, size_t s, size_t row, size_t lag)
{
    struct series *series = written->series;
    if (series->ages[row] < lag)
        return (uint32_t)written->frame->n_rows;
    size_t point = series->times.point[row] - lag;
    if (series->row_at[point] != NONE)
        return (uint32_t)series->row_at[point];
    const struct series *fitted = series->fitted->series;
    struct carried carried = {graph_add_values(&written->graph, 1),
                              fitted->states[s].slot + fitted->row_at[series->times.fitted[point]]};
    *PUSH(written->arena, series->carried, series->n_carried) = carried;
    return (uint32_t)(carried.slot - series->states[s].slot);
}

/* `rows` has the row of each item. `whole` is the bound expression, unless it is state s. */
static const struct node *bind_one_lag(struct written *written, size_t s, const struct node *whole,
                                       const struct node *start, size_t lag, size_t count,
                                       const uint32_t *rows)
{
    const struct series *series = written->series;
    const struct builder *builder = &written->builder;
    uint32_t *index = NEW(written->arena, uint32_t, count);
    double *is_early = NEW(written->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i];
        is_early[i] = series->ages[row] < lag;
        index[i] =
            !whole ? earlier_offset(written, s, row, lag)
                   : (uint32_t)(is_early[i] ? row : series->row_at[series->times.point[row] - lag]);
    }
    const struct node *early = data_leaf(written, count, is_early);
    const struct node *value =
        !whole ? build_leaf(builder, (struct binding){BINDING_ROWS, .slot = series->states[s].slot,
                                                      .index = index, .n_rows = count})
               : BUILD(builder, "(1 - a) * b", early, build_gathered(builder, whole, count, index));
    double constant;
    return bound_constant(start, &constant) && constant == 0
               ? value
               : BUILD(builder, "a + b * c", value, early, start);
}

static bool check_place(struct written *written, const struct node *call)
{
    if (!written->series)
        return FAIL_AT(call, written->status, NEEDS_TIME, call->text);
    return written->clause->role != ROLE_PRIOR ||
           FAIL_AT(call, written->status,
                   "to look back, a prior must have an index, no truncation, and a distribution "
                   "with a location and a scale\n"
                   "or write the state from its steps, as in x = a * prev(x, 0) + s * z[t]");
}

const struct node *bind_lag(struct written *written, const struct node *call, struct extent extent)
{
    static const char *const prev_names[] = {"x", "start", "k", NULL};
    static const char *const convolve_names[] = {"x", "weights", "start", NULL};
    bool single = text_equal(call->text, "prev");
    const struct node *arguments[3], *whole = NULL, *start, **weights = NULL;
    size_t last = 1, s = NONE;
    if (!check_place(written, call) || !check_hidden_stays(written, call) ||
        !node_arguments(call, single ? prev_names : convolve_names, single ? 2 : 3, arguments,
                        written->status))
        return NULL;
    if (arguments[0] != call->children[0]) {
        place_fail(&call->place, written->status, "what is lagged must come first");
        return NULL;
    }
    if (!single && (last = MAX(vector_length(written, arguments[1], SINGLE), 1)) > MOST_LAG)
        place_fail(&arguments[1]->place, written->status, "there may be at most %d weights",
                   MOST_LAG);
    else if (!single)
        weights = vector_bind(written, arguments[1], SINGLE, last);
    if (single ? arguments[2] && !constant_count(arguments[2], &written->frame->scope, 1, MOST_LAG,
                                                 &last, written->status)
               : !weights)
        return NULL;
    const char *text = node_name(written->arena, arguments[0]);
    bool stored = !has_coordinates(written) ||
                  reaches_lag(written, arguments[0], text,
                              NEW(written->arena, bool, written->symbol_table->n_symbols));
    const uint32_t *rows = add_clauses_of(written, arguments[0])
                               ? gather_positions(written, call, extent, NULL)
                               : NULL;
    if (!rows ||
        (stored ? (s = find_state(written, arguments[0], text)) == NONE
                : !(whole = bind_node(written, arguments[0], extent_of_rows(written)))) ||
        !(start = bind_node(written, arguments[single ? 1 : 2], extent)))
        return NULL;
    if (single)
        return bind_one_lag(written, s, whole, start, last, extent.count, rows);
    for (size_t k = 0; k < last; k++)
        weights[k] = BUILD(&written->builder, "a * b", weights[k],
                           bind_one_lag(written, s, whole, start, k + 1, extent.count, rows));
    return build_sum(&written->builder, last, weights);
}

struct mention {
    const char *name;
    bool found;
};

static void look_for_name(void *context, const struct node *name)
{
    struct mention *mention = context;
    mention->found |= text_equal(name->text, mention->name);
}

static const struct node *path_leaf(struct written *written, const struct node *member)
{
    struct series *series = written->series;
    size_t p = 0, n = written->frame->n_rows;
    while (p < series->n_paths && series->paths[p].member != member)
        p++;
    if (p == series->n_paths)
        *PUSH(written->arena, series->paths, series->n_paths) =
            (struct path){member, graph_add_values(&written->graph, n)};
    return slots_leaf(written, series->paths[p].slot, n);
}

/* A simulation can feed back only what it draws. */
const struct node *bind_path(struct written *written, const struct node *node)
{
    const struct symbol_table *table = written->symbol_table;
    const struct node *result = node;
    for (const struct clause *clause = table->clauses; clause < table->clauses + table->n_clauses;
         clause++) {
        for (size_t j = 0; clause->role == ROLE_LIKELIHOOD && j < clause->n_members; j++) {
            const struct node *right = clause->statement->right;
            bool drawn =
                !needs_family(clause->statement) && !node_is(right, NODE_CALL, "mixture") &&
                (!distribution_is_joint(right) || node_is(right, NODE_CALL, "multi_normal"));
            if (drawn && text_equal(node_name(written->arena, node),
                                    node_name(written->arena, clause->members[j])))
                return path_leaf(written, clause->members[j]);
            struct mention mention = {node->text, false};
            if (node->kind == NODE_NAME)
                node_visit_names(node_is(clause->members[j], NODE_OPERATOR, "|")
                                     ? clause->members[j]->children[0]
                                     : clause->members[j],
                                 look_for_name, &mention);
            result = mention.found ? NULL : result;
        }
    }
    if (!result)
        place_fail(&node->place, written->status,
                   "this response cannot be simulated forward, so the model cannot predict or be "
                   "scored by rows\n"
                   "lag it just as the left side has it, under a distribution without additions, "
                   "categories or components");
    return result;
}
