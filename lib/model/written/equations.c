/* d(), start() and jump(): differential equations. All that their slopes hold fixed is computed
 * beforehand, once for each series, and what is left is a small program for the solver. */
#include "model/written/equations.h"

#include "formula/clock.h"
#include "formula/parts.h"
#include "graph/ops/ode.h"
#include "model/written/hidden.h"

#include <stdlib.h>

enum { MOST_STATES = 200, MOST_EVENTS = 2000 };

struct equations {
    struct written *written;
    struct ode ode;
    struct time_term times;
    uint32_t *first_rows; /* of each series that has any, in the op's order */
    const struct node *time;
    const struct node **moving; /* for each symbol: itself if that is a state, or as it was bound */
    enum { MOTION_UNKNOWN, MOTION_NONE, MOTION_IN_TIME, MOTION_IN_STATES } * motions;
};

static int by_length(const void *a, const void *b)
{
    const struct ode_series *x = a, *y = b;
    size_t one = x->end - x->first, other = y->end - y->first;
    return one != other ? (one < other) - (one > other)
                        : (x->first > y->first) - (x->first < y->first);
}

/* Series of about the same length share a block. */
static bool lay_series(struct equations *e)
{
    struct written *written = e->written;
    struct frame *frame = written->frame;
    const struct statement *time = written->symbol_table->time;
    if (!time)
        return FAIL_AT(written->clause->statement, written->status, NEEDS_TIME, "d");
    if (!series_lay(frame, time->right, time->left, &e->times))
        return false;
    if (clock_has_dates(written->arena, frame, time->right))
        return FAIL_AT(time->right, written->status,
                       "equations start at time 0, and these are dates\nadd a column of the days "
                       "since the start");
    uint32_t *row_at = NEW(written->arena, uint32_t, e->times.n_points);
    for (size_t row = frame->n_rows; row--;) {
        row_at[e->times.point[row]] = (uint32_t)row;
        if (e->times.times[e->times.point[row]] < 0)
            return FAIL_IN_ROW(frame, row, "equations start at time 0, and this is before that");
    }
    struct ode *ode = &e->ode;
    for (size_t s = 0; s < e->times.series.levels.count; s++)
        if (e->times.starts[s] < e->times.starts[s + 1])
            *PUSH(written->arena, ode->series, ode->n_series) =
                (struct ode_series){e->times.starts[s], e->times.starts[s + 1]};
    qsort(ode->series, ode->n_series, sizeof *ode->series, by_length);
    e->first_rows = NEW(written->arena, uint32_t, ode->n_series);
    for (size_t s = 0; s < ode->n_series; s++)
        e->first_rows[s] = row_at[ode->series[s].first];
    ode->n_lanes = ode_count_lanes(ode->n_series);
    ode->n_points = e->times.n_points;
    ode->times = e->times.times;
    e->time = time->right;
    return true;
}

static bool is_time(const struct equations *e, const struct node *node)
{
    return e->time->kind == NODE_NAME && node_is(node, NODE_NAME, e->time->text);
}

/* What an expression changes with as the equations run. A summary of the times does not. */
static unsigned motion_of(struct equations *e, const struct node *node)
{
    const struct symbol_table *table = e->written->symbol_table;
    const struct symbol *symbol = symbol_table_find(table, node);
    if (is_solution(node))
        return MOTION_IN_STATES;
    if (symbol && symbol->clause->role == ROLE_QUANTITY) {
        size_t number = (size_t)(symbol - table->symbols);
        if (e->motions[number] == MOTION_UNKNOWN) {
            e->motions[number] = MOTION_NONE; /* a lag may lead back here */
            e->motions[number] = motion_of(e, symbol->clause->statement->right);
        }
        return e->motions[number];
    }
    unsigned motion = is_time(e, node) ? MOTION_IN_TIME : MOTION_NONE;
    for (size_t i = 0; !symbol && i < node->n_children; i++) {
        unsigned own = motion_of(e, node->children[i]);
        motion = MAX(motion, own);
    }
    return motion == MOTION_IN_TIME && reduction_find(node, NULL) ? MOTION_NONE : motion;
}

static bool check_fixed(struct equations *e, const struct node *node, const struct program *program)
{
    struct frame *frame = e->written->frame;
    const struct grouping *series = &e->times.series;
    size_t *classes = NEW(frame->arena, size_t, frame->n_rows),
           *seen = NEW(frame->arena, size_t, series->levels.count);
    program_classify_rows(program, SIZE_MAX, classes);
    for (size_t row = 0; row < frame->n_rows; row++) {
        size_t *known = &seen[series->level[row]];
        if (*known && *known != classes[row] + 1)
            return FAIL_AT(node, frame->status,
                           "this must be the same all through a series, but changes at %s\n"
                           "name the series by 'time T by COLUMN', and write what varies as a "
                           "function of the time",
                           frame_where(frame, row));
        *known = classes[row] + 1;
    }
    arena_release(classes);
    arena_release(seen);
    return true;
}

static bool store_by_series(struct equations *e, const struct node *node, struct extent extent,
                            struct by_series *number)
{
    struct written *written = e->written;
    if (motion_of(e, node) != MOTION_NONE)
        return FAIL_AT(node, written->status, "this cannot depend on the time or on the states");
    const struct symbol *discrete = hidden_in(written, node);
    if (discrete)
        return FAIL_AT(node, written->status, "equations cannot depend on %s, which is discrete",
                       discrete->name);
    const struct node *bound =
        add_clauses_of(written, node) ? bind_node(written, node, extent) : NULL;
    const struct program *program =
        bound ? program_compile(written->arena, 1, &bound, NULL, written->status) : NULL;
    if (!program || (program_by_row(program, 0) && !check_fixed(e, node, program)))
        return false;
    size_t count = program_by_row(program, 0) ? e->ode.n_series : 1;
    *number = (struct by_series){graph_add_values(&written->graph, count), count > 1};
    return add_internal(written, number->first, count,
                        build_gathered(&written->builder, bound, count, e->first_rows));
}

static const struct node *lanes_leaf(const struct equations *e, size_t input)
{
    return build_leaf(
        &e->written->builder,
        (struct binding){BINDING_ROWS, .slot = input * e->ode.n_lanes, .n_rows = e->ode.n_lanes});
}

static const struct node *bind_coefficient(struct equations *e, const struct node *node)
{
    struct ode *ode = &e->ode;
    struct by_series number;
    if (!store_by_series(e, node, extent_of_rows(e->written), &number))
        return NULL;
    *PUSH(e->written->arena, ode->coefficients, ode->n_coefficients) = number;
    return lanes_leaf(e, ode->n_states + ODE_COEFFICIENTS + ode->n_coefficients - 1);
}

static bool add_event(struct equations *e, const struct node *node, struct ode_event event)
{
    *PUSH(e->written->arena, e->ode.events, e->ode.n_events) = event;
    return e->ode.n_events <= MOST_EVENTS ||
           FAIL_AT(node, e->written->status, "there may be at most %d jumps and switches",
                   MOST_EVENTS);
}

static bool is_comparison(const struct node *node)
{
    return node->kind == NODE_OPERATOR &&
           operator_precedence(node->text, node->n_children) == PRECEDENCE_COMPARISON;
}

/* The solver must be told of a switch in time, or it might step right over it. */
static const struct node *bind_switch(struct equations *e, const struct node *node)
{
    bool time_first = is_time(e, node->children[0]);
    if (!is_comparison(node) || !is_time(e, node->children[!time_first]) ||
        motion_of(e, node->children[time_first]) != MOTION_NONE) {
        place_fail(&node->place, e->written->status,
                   "the solver cannot tell when this changes\ncompare the time itself, as in "
                   "%s < 2, or use jump()",
                   e->time->text);
        return NULL;
    }
    const struct node *sides[2];
    sides[!time_first] = lanes_leaf(e, e->ode.n_states + ODE_MIDDLE);
    sides[time_first] = bind_coefficient(e, node->children[time_first]);
    return sides[time_first] &&
                   add_event(e, node,
                             (struct ode_event){e->ode.coefficients[e->ode.n_coefficients - 1],
                                                .state = NONE})
               ? node_new(e->written->arena, node->kind, node->text, 2, sides, node->place)
               : NULL;
}

static const struct node *bind_slope(struct equations *e, const struct node *node)
{
    struct written *written = e->written;
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node);
    unsigned motion = motion_of(e, node);
    if (motion == MOTION_NONE)
        return bind_coefficient(e, node);
    if (is_solution(node))
        return lanes_leaf(e, (size_t)node->number);
    if (is_time(e, node)) {
        e->ode.reads_time = true;
        return lanes_leaf(e, e->ode.n_states + ODE_TIME);
    }
    if (symbol && node->kind == NODE_NAME && symbol->shape == SHAPE_SCALAR) {
        const struct node **known = &e->moving[symbol - written->symbol_table->symbols],
                          *bound = *known ? NULL : bind_slope(e, symbol->clause->statement->right);
        return bound ? *known = build_shared(&written->builder, bound) : *known;
    }
    const struct function *function = symbol ? NULL : function_of(node);
    if (!function) {
        place_fail(&node->place, written->status,
                   "a slope can use the states and the time only as they are at that moment");
        return NULL;
    }
    bool is_logic = node->kind == NODE_OPERATOR && !is_comparison(node);
    if (motion == MOTION_IN_TIME && function_has_steps(function, 0) && !is_logic &&
        !node_is(node, NODE_CALL, "ifelse"))
        return bind_switch(e, node);
    struct node *bound = node_new(written->arena, node->kind, node->text, node->n_children,
                                  node->children, node->place);
    for (size_t i = 0; i < node->n_children; i++)
        if (!node->children[i]->label && node->children[i]->kind != NODE_NUMBER &&
            !(bound->children[i] = bind_slope(e, node->children[i])))
            return NULL;
    return bound;
}

/* The times may be a list, and so may the amounts. */
static bool add_jumps(struct equations *e, const struct statement *statement, size_t state)
{
    const struct node *when = statement->left->children[1];
    struct extent rows = extent_of_rows(e->written);
    if (!add_clauses_of(e->written, motion_of(e, when) == MOTION_NONE ? when : NULL))
        return false;
    size_t count = motion_of(e, when) == MOTION_NONE ? vector_length(e->written, when, rows) : 0;
    for (size_t k = 0; k < MAX(count, 1); k++) {
        struct extent extent = count ? extent_at(rows, k, count) : rows;
        struct ode_event event = {.state = state};
        if (!store_by_series(e, when, extent, &event.time) ||
            !store_by_series(e, statement->right, extent, &event.amount) ||
            !add_event(e, when, event))
            return false;
    }
    return true;
}

static bool bind_statement(struct equations *e, const struct statement *statement,
                           const struct node **slopes)
{
    const struct node *left = statement->left;
    size_t k = (size_t)symbol_table_expand(e->written->symbol_table, left->children[0])->number;
    if (text_equal(left->text, "start"))
        return store_by_series(e, statement->right, extent_of_rows(e->written), &e->ode.starts[k]);
    if (text_equal(left->text, "jump"))
        return add_jumps(e, statement, k);
    slopes[k] = bind_slope(e, statement->right);
    return slopes[k];
}

bool equations_add(struct written *written)
{
    const struct symbol_table *table = written->symbol_table;
    struct arena *arena = written->arena;
    struct equations *e = written->equations = NEW(arena, struct equations, 1);
    size_t n = table->n_states;
    *e = (struct equations){written,
                            {n, .starts = NEW(arena, struct by_series, n)},
                            .moving = NEW(arena, const struct node *, table->n_symbols),
                            .motions = arena_alloc(arena, table->n_symbols, sizeof *e->motions)};
    const struct node **slopes = NEW(arena, const struct node *, n);
    if (n > MOST_STATES)
        return FAIL_AT(written->clause->statement, written->status,
                       "there may be at most %d equations", MOST_STATES);
    if (!lay_series(e))
        return false;
    for (size_t i = 0; i < table->equations.count; i++)
        if (!bind_statement(e, &table->equations.items[i], slopes))
            return false;
    if (!(e->ode.slopes = program_compile(arena, n, slopes, NULL, written->status)))
        return false;
    e->ode.first = graph_add_values(&written->graph, n * e->ode.n_points);
    return add_custom(written, &ode_op, &e->ode);
}

const struct node *bind_solution(struct written *written, const struct node *call,
                                 struct extent extent)
{
    const struct equations *e = written->equations;
    const uint32_t *points = gather_positions(written, call, extent, e->times.point);
    size_t slot = e->ode.first + (size_t)call->number * e->ode.n_points;
    return points ? build_leaf(&written->builder,
                               (struct binding){BINDING_ROWS, .slot = slot, .index = points,
                                                .n_rows = extent.count})
                  : NULL;
}
