/* Series are solved a block at a time, one in each lane. A lane stops at each point and event, and
 * the stops are logged, so that the partials can come back the same way. */
#include "graph/ops/ode.h"

#include "lang/tape.h"
#include "num/runge-kutta.h"
#include "num/vector.h"

#include <math.h>

/* A system at rest takes ever longer steps, and could pass over a brief pulse. */
enum { LEAST_STEPS_IN_TIME = 100 };

/* In a step, an operation of the slopes takes as long as this many rows, and one for each lane. */
enum { ROWS_A_CALL = 8 };

struct stop {
    size_t step, lane; /* the first is how many steps came before it */
    size_t point;      /* or NONE for events, ... */
    double time, middle_before;
    double *change; /* ... by which each slope fell */
};

struct solving {
    const struct ode *ode;
    struct machine *machine;
    struct ode_solver *solver;
    double *inputs, *gradient, *unwanted; /* the last two are laid out like the first */
    const double **weights;
    double *partials, *changes;
    size_t n_stops, n_changes;
    struct stop *stops;
    struct block_end {
        size_t step, stop;
        double middles[MOST_LANES];
    } * ends; /* after one of zeros */
};

/* Lanes fill whole vectors, and blocks are alike in size. */
size_t ode_count_lanes(size_t n_series)
{
    size_t n_blocks = (n_series + MOST_LANES - 1) / MOST_LANES,
           count = (n_series + n_blocks - 1) / n_blocks;
    return count <= 2 ? count : (count + 3) / 4 * 4;
}

static size_t count_blocks(const struct ode *ode)
{
    return (ode->n_series + ode->n_lanes - 1) / ode->n_lanes;
}

static size_t input_of(const struct ode *ode, size_t after_states)
{
    return (ode->n_states + after_states) * ode->n_lanes;
}

static size_t value_of(struct by_series number, size_t series)
{
    return number.first + number.stride * series;
}

static void slope(void *context, double *slopes)
{
    const struct solving *own = context;
    size_t n = own->ode->n_lanes;
    const double *const *results = machine_forward(own->machine, 0, n);
    for (size_t k = 0; k < own->ode->n_states; k++) {
        if (n == 1)
            slopes[k] = *results[k];
        else
            vector_copy(n, results[k], slopes + k * n);
    }
}

static void pull_back(void *context, const double *weights, bool count, double *partials)
{
    const struct solving *own = context;
    double *gradient = count ? own->gradient : own->unwanted;
    for (size_t k = 0; k < own->ode->n_states; k++)
        own->weights[k] = weights + k * own->ode->n_lanes;
    machine_backward(own->machine, own->weights, gradient);
    vector_copy(input_of(own->ode, 0), gradient, partials);
    vector_fill(input_of(own->ode, 0), 0, gradient);
}

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    const struct ode *ode = op->detail;
    size_t n_inputs = input_of(ode, ODE_COEFFICIENTS + ode->n_coefficients),
           n_events = ode->n_series * ode->n_events;
    struct solving *own = NEW(arena, struct solving, 1);
    *own = (struct solving){ode,
                            machine_new(arena, ode->slopes),
                            .inputs = arena_vector(arena, n_inputs),
                            .gradient = arena_vector(arena, n_inputs),
                            .unwanted = arena_vector(arena, n_inputs),
                            .weights = NEW(arena, const double *, ode->n_states),
                            .partials = arena_vector(arena, input_of(ode, 0)),
                            .changes = arena_vector(arena, n_events * ode->n_states),
                            .stops = NEW(arena, struct stop, ode->n_points + n_events),
                            .ends = NEW(arena, struct block_end, count_blocks(ode) + 1)};
    own->solver = ode_solver_new(arena, (struct ode_system){ode->n_states, ode->n_lanes,
                                                            own->inputs, slope, pull_back, own});
    machine_start(own->machine, own->inputs);
    return own;
}

/* The series from `first` on. Lanes past the last series copy it, and never move. */
struct solved_block {
    struct solving *own;
    double *values;
    size_t first, count;
    size_t points[MOST_LANES]; /* the next of each lane */
    double events[MOST_LANES]; /* likewise its time, or the horizon */
};

static struct solved_block block_start(struct solving *own, double *values, size_t number)
{
    const struct ode *ode = own->ode;
    struct solved_block block = {own, values, .first = number * ode->n_lanes};
    block.count = MIN(ode->n_lanes, ode->n_series - block.first);
    for (size_t c = 0; c < ode->n_coefficients; c++)
        for (size_t l = 0; l < ode->n_lanes; l++)
            own->inputs[input_of(ode, ODE_COEFFICIENTS + c) + l] =
                values[value_of(ode->coefficients[c], block.first + MIN(l, block.count - 1))];
    return block;
}

static void find_next_event(struct solved_block *block, size_t l, double now, bool may_be_now)
{
    const struct ode *ode = block->own->ode;
    double next = block->own->solver->lanes[l].horizon;
    for (const struct ode_event *event = ode->events; event < ode->events + ode->n_events;
         event++) {
        double time = block->values[value_of(event->time, block->first + l)];
        next = time < next && (time > now || (may_be_now && time == now)) ? time : next;
    }
    block->events[l] = next;
    block->own->inputs[input_of(ode, ODE_MIDDLE) + l] = (now + next) / 2;
}

static void lanes_start(struct solved_block *block)
{
    const struct ode *ode = block->own->ode;
    struct ode_solver *solver = block->own->solver;
    for (size_t l = 0; l < ode->n_lanes; l++) {
        size_t s = block->first + MIN(l, block->count - 1);
        double horizon = ode->times[ode->series[s].end - 1];
        solver->lanes[l] = (struct ode_lane){
            .horizon = horizon,
            .longest_step = horizon / (ode->reads_time ? LEAST_STEPS_IN_TIME : 1)};
        for (size_t k = 0; k < ode->n_states; k++)
            solver->states[k * ode->n_lanes + l] = block->values[value_of(ode->starts[k], s)];
        block->points[l] = ode->series[s].first;
        if (l < block->count)
            find_next_event(block, l, 0, true);
    }
    ode_solver_start(solver);
}

static void pass_events(struct solved_block *block, size_t l)
{
    struct solving *own = block->own;
    const struct ode *ode = own->ode;
    struct ode_solver *solver = own->solver;
    double now = solver->lanes[l].time, *change = own->changes + own->n_changes++ * ode->n_states;
    own->stops[own->n_stops++] = (struct stop){
        solver->n_steps, l, NONE, now, own->inputs[input_of(ode, ODE_MIDDLE) + l], change};
    for (const struct ode_event *event = ode->events; event < ode->events + ode->n_events; event++)
        if (event->state != NONE && block->values[value_of(event->time, block->first + l)] == now)
            solver->states[event->state * ode->n_lanes + l] +=
                block->values[value_of(event->amount, block->first + l)];
    for (size_t k = 0; k < ode->n_states; k++)
        change[k] = solver->slopes[k * ode->n_lanes + l];
    find_next_event(block, l, now, false);
    ode_solver_refresh(solver);
    for (size_t k = 0; k < ode->n_states; k++)
        change[k] -= solver->slopes[k * ode->n_lanes + l];
}

/* Deal with what is due at a lane's time, a point before any event. False once it has no goal. */
static bool attend(struct solved_block *block, size_t l)
{
    struct solving *own = block->own;
    const struct ode *ode = own->ode;
    struct ode_lane *lane = &own->solver->lanes[l];
    size_t *point = &block->points[l], end = ode->series[block->first + l].end;
    if (*point < end && ode->times[*point] == lane->time) {
        for (size_t k = 0; k < ode->n_states; k++)
            block->values[ode->first + k * ode->n_points + *point] =
                own->solver->states[k * ode->n_lanes + l];
        own->stops[own->n_stops++] = (struct stop){own->solver->n_steps, l, .point = (*point)++};
    }
    if (*point == end)
        return false;
    if (block->events[l] == lane->time)
        pass_events(block, l);
    lane->goal = MIN(ode->times[*point], block->events[l]);
    return true;
}

static bool set(const struct op *op, struct graph_state *state)
{
    struct solving *own = op_state(op, state);
    const struct ode *ode = own->ode;
    own->n_stops = own->n_changes = own->solver->n_steps = 0;
    for (size_t number = 0; number < count_blocks(ode); number++) {
        struct solved_block block = block_start(own, state->values, number);
        lanes_start(&block);
        for (bool going = true; going;) {
            going = false;
            for (size_t l = 0; l < block.count; l++)
                going |= attend(&block, l);
            if (going)
                ode_solver_advance(own->solver);
        }
        struct block_end *end = &own->ends[number + 1];
        end->step = own->solver->n_steps;
        end->stop = own->n_stops;
        vector_copy(ode->n_lanes, own->inputs + input_of(ode, ODE_MIDDLE), end->middles);
    }
    state->work +=
        (double)(own->solver->n_steps * ode->slopes->n_steps * (ode->n_lanes + ROWS_A_CALL));
    return true;
}

/* A later event leaves the earlier slopes in force for longer. Events at one time move together,
 * so the first takes the partial for all. */
static void pull_back_stop(const struct solved_block *block, const struct stop *stop,
                           double *partials)
{
    const struct solving *own = block->own;
    const struct ode *ode = own->ode;
    double *lane = own->partials + stop->lane, in_time = 0;
    for (size_t k = 0; k < ode->n_states; k++) {
        if (stop->point != NONE)
            lane[k * ode->n_lanes] += partials[ode->first + k * ode->n_points + stop->point];
        else
            in_time += lane[k * ode->n_lanes] * stop->change[k];
    }
    if (stop->point != NONE)
        return;
    own->inputs[input_of(ode, ODE_MIDDLE) + stop->lane] = stop->middle_before;
    for (const struct ode_event *event = ode->events; event < ode->events + ode->n_events;
         event++) {
        size_t s = block->first + stop->lane, time = value_of(event->time, s);
        if (block->values[time] != stop->time)
            continue;
        partials[time] += in_time;
        in_time = 0;
        if (event->state != NONE)
            partials[value_of(event->amount, s)] += lane[event->state * ode->n_lanes];
    }
}

static void pull_back_block(struct solving *own, struct graph_state *state, size_t number)
{
    const struct ode *ode = own->ode;
    const struct block_end *start = &own->ends[number], *end = start + 1;
    struct solved_block block = block_start(own, state->values, number);
    double *of_coefficients = own->gradient + input_of(ode, ODE_COEFFICIENTS);
    vector_copy(ode->n_lanes, end->middles, own->inputs + input_of(ode, ODE_MIDDLE));
    vector_fill(input_of(ode, 0), 0, own->partials);
    vector_fill(ode->n_coefficients * ode->n_lanes, 0, of_coefficients);
    for (size_t stop = end->stop, step = end->step; stop > start->stop || step > start->step;) {
        if (stop > start->stop && own->stops[stop - 1].step == step)
            pull_back_stop(&block, &own->stops[--stop], state->partials);
        else
            ode_solver_pull_back(own->solver, --step, own->partials);
    }
    for (size_t l = 0; l < block.count; l++) {
        for (size_t k = 0; k < ode->n_states; k++)
            state->partials[value_of(ode->starts[k], block.first + l)] +=
                own->partials[k * ode->n_lanes + l];
        for (size_t c = 0; c < ode->n_coefficients; c++)
            state->partials[value_of(ode->coefficients[c], block.first + l)] +=
                of_coefficients[c * ode->n_lanes + l];
    }
}

static double score(const struct op *op, struct graph_state *state)
{
    for (size_t number = 0; !state->batch.value_only && number < count_blocks(op->detail); number++)
        pull_back_block(op_state(op, state), state, number);
    return 0;
}

const struct op_type ode_op = {state_new, set, score, .renew = op_renew_by_setting};
