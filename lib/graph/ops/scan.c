#include "graph/ops/scan.h"

#include "base/simd.h"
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

const struct op_type scan_op = {state_new, set, score, .renew = op_renew_by_setting};
const struct op_type locating_scan_op = {state_new, .locate = set};

/* A step mostly needs the number that the one before it stored, and memory would be slow to give
 * that back. So the last is also kept at hand. */
struct latest {
    size_t at;
    double value;
};

INLINE double fetch(const double *array, size_t at, struct latest latest)
{
    return __builtin_expect(at == latest.at, 1) ? latest.value : array[at];
}

INLINE struct latest add_to(double *array, size_t at, double weight, double value)
{
    return (struct latest){at, array[at] += weight * value};
}

static bool set_affine(const struct op *op, struct graph_state *state)
{
    const struct affine_scan scan = *(const struct affine_scan *)op->detail;
    const size_t *rows = scan.schedule->rows;
    double *values = state->values;
    struct latest latest = {NONE, 0};
    for (const size_t *row = rows, *end = rows + scan.schedule->n_rows; row < end; row++)
        for (const struct scan_term *term = scan.terms; term < scan.terms + scan.n_terms; term++)
            latest = add_to(values, term->state + *row, values[term->weights + term->stride * *row],
                            fetch(values, term->from + term->index[*row], latest));
    return true;
}

static void add_weight_partials(const struct scan_term *term, size_t n_rows,
                                struct graph_state *state)
{
    const double *earlier = state->values + term->from, *partials = state->partials + term->state;
    const uint32_t *index = term->index;
    double *sums = state->partials + term->weights, sum = 0;
    if (term->stride) {
        for (size_t row = 0; row < n_rows; row++)
            sums[row] = partials[row] * earlier[index[row]];
        return;
    }
    SIMD_SUM(sum)
    for (size_t row = 0; row < n_rows; row++)
        sum += partials[row] * earlier[index[row]];
    *sums = sum;
}

/* What is left in a state's partials is that in its intercepts. */
static double score_affine(const struct op *op, struct graph_state *state)
{
    const struct affine_scan scan = *(const struct affine_scan *)op->detail;
    const size_t *rows = scan.schedule->rows;
    const double *values = state->values;
    double *partials = state->partials;
    struct latest latest = {NONE, 0};
    for (const size_t *row = rows + scan.schedule->n_rows; row-- > rows;)
        for (const struct scan_term *term = scan.terms + scan.n_terms; term-- > scan.terms;)
            latest = add_to(partials, term->from + term->index[*row],
                            values[term->weights + term->stride * *row],
                            fetch(partials, term->state + *row, latest));
    for (size_t t = 0; t < scan.n_terms; t++)
        add_weight_partials(&scan.terms[t], scan.schedule->n_rows, state);
    return 0;
}

const struct op_type affine_scan_op = {.set = set_affine, .score = score_affine};
