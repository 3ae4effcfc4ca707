#include "graph/ops/scan.h"

#include "lang/tape.h"
#include "num/vector.h"

struct scanning {
    struct machine *machine;
    double *room; /* BLOCK for each state */
    const double **partials;
};

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    const struct program *program = ((const struct scan *)op->detail)->program;
    struct scanning own = {machine_new(arena, program),
                           arena_vector(arena, program->n_results * BLOCK),
                           NEW(arena, const double *, program->n_results)};
    for (size_t s = 0; s < program->n_results; s++)
        own.partials[s] = own.room + s * BLOCK;
    return COPY(arena, struct scanning, &own, 1);
}

void scan_batch(const struct scan *scan, struct machine *machine, size_t batch, double *values)
{
    size_t first = scan->schedule->starts[batch], n = scan->schedule->starts[batch + 1] - first;
    const double *const *results = machine_forward(machine, first, n);
    for (size_t s = 0; s < scan->program->n_results; s++) {
        size_t stride = program_by_row(scan->program, s);
        for (size_t i = 0; i < n; i++)
            values[scan->states[s] + scan->schedule->rows[first + i]] = results[s][i * stride];
    }
}

static bool set(const struct op *op, struct graph_state *state)
{
    const struct scan *scan = op->detail;
    struct scanning *own = op_state(op, state);
    machine_start(own->machine, state->values);
    for (size_t batch = 0; batch < scan->schedule->n_batches; batch++)
        scan_batch(scan, own->machine, batch, state->values);
    return true;
}

static double score(const struct op *op, struct graph_state *state)
{
    const struct scan *scan = op->detail;
    const struct schedule *schedule = scan->schedule;
    struct scanning *own = op_state(op, state);
    for (size_t batch = state->batch.value_only ? 0 : schedule->n_batches; batch--;) {
        size_t first = schedule->starts[batch], n = schedule->starts[batch + 1] - first;
        for (size_t s = 0; s < scan->program->n_results; s++) {
            double *room = own->room + s * BLOCK;
            for (size_t i = 0; i < n; i++)
                room[i] = state->partials[scan->states[s] + schedule->rows[first + i]];
            if (!program_by_row(scan->program, s))
                *room = vector_sum(n, room);
        }
        machine_forward(own->machine, first, n);
        machine_backward(own->machine, own->partials, state->partials);
    }
    machine_finish(own->machine, state->partials);
    return 0;
}

static size_t renew(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    (void)fresh;
    set(op, state);
    return 0;
}

const struct op_type scan_op = {state_new, set, score, .renew = renew};

static bool set_affine(const struct op *op, struct graph_state *state)
{
    const struct affine_scan *scan = op->detail;
    double *values = state->values;
    for (size_t i = 0; i < scan->schedule->n_rows; i++) {
        size_t row = scan->schedule->rows[i];
        for (const struct scan_term *term = scan->terms; term < scan->terms + scan->n_terms; term++)
            values[term->state + row] +=
                values[term->weights + term->stride * row] * values[term->from + term->index[row]];
    }
    return true;
}

/* What is left in a state's partials is that in its intercepts. */
static double score_affine(const struct op *op, struct graph_state *state)
{
    const struct affine_scan *scan = op->detail;
    const double *values = state->values;
    double *partials = state->partials;
    for (size_t i = scan->schedule->n_rows; i--;) {
        size_t row = scan->schedule->rows[i];
        for (const struct scan_term *term = scan->terms; term < scan->terms + scan->n_terms;
             term++) {
            size_t earlier = term->from + term->index[row],
                   weight = term->weights + term->stride * row;
            double partial = partials[term->state + row];
            partials[weight] += partial * values[earlier];
            partials[earlier] += partial * values[weight];
        }
    }
    return 0;
}

const struct op_type affine_scan_op = {.set = set_affine, .score = score_affine};
