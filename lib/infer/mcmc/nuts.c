#include "infer/mcmc/nuts.h"

#include "base/simd.h"
#include "num/vector.h"

static const double DIVERGENT_ERROR = 1000;

/* A run of consecutive states: the momenta at its ends, and the sum of all of them. */
struct run {
    double *first, *last, *sum;
};

struct nuts {
    struct arena *arena;
    struct dynamics *dynamics;
    struct state ends[2], candidate;
    struct run whole;
    struct run stack[NUTS_MOST_DEPTH + 1]; /* unmerged halves, like the bits of a counter */
};

/* What one transition has seen so far. */
struct path {
    struct transition result;
    double start_energy;
    size_t n_steps, n_rough;
    double weight; /* of the newest half */
};

static struct run run_new(struct arena *arena, size_t d)
{
    return (struct run){arena_vector(arena, d), arena_vector(arena, d), arena_vector(arena, d)};
}

static void run_start(struct run *run, size_t d, const double *momentum)
{
    vector_copy(d, momentum, run->first);
    vector_copy(d, momentum, run->last);
    vector_copy(d, momentum, run->sum);
}

static void swap(double **a, double **b)
{
    double *kept = *a;
    *a = *b;
    *b = kept;
}

/* Append b to a, and say whether the result has yet to turn back. Each half is also checked with
 * the nearest state of the other, or a turn that falls between them would be missed. */
static bool run_append(size_t d, struct run *a, struct run *b)
{
    double start = 0, end = 0, a_start = 0, a_end = 0, b_start = 0, b_end = 0;
    double *restrict sum = a->sum;
    const double *a_first = a->first, *a_last = a->last, *b_first = b->first, *b_last = b->last;
    const double *b_sum = b->sum;
    SIMD_SUM(start, end, a_start, a_end, b_start, b_end)
    for (size_t i = 0; i < d; i++) {
        double a_longer = sum[i] + b_first[i], b_longer = a_last[i] + b_sum[i];
        sum[i] += b_sum[i];
        start += sum[i] * a_first[i];
        end += sum[i] * b_last[i];
        a_start += a_longer * a_first[i];
        a_end += a_longer * b_first[i];
        b_start += b_longer * a_last[i];
        b_end += b_longer * b_last[i];
    }
    swap(&a->last, &b->last);
    return start > 0 && end > 0 && a_start > 0 && a_end > 0 && b_start > 0 && b_end > 0;
}

struct nuts *nuts_new(struct arena *arena, struct dynamics *dynamics)
{
    size_t d = dynamics->dimension;
    struct nuts *nuts = NEW(arena, struct nuts, 1);
    *nuts = (struct nuts){.arena = arena,
                          .dynamics = dynamics,
                          .ends = {state_new(arena, d), state_new(arena, d)},
                          .candidate = state_new(arena, d),
                          .whole = run_new(arena, d)};
    return nuts;
}

/* Take a step, and make it the candidate in proportion to its weight. False if it cannot be used.
 */
static bool add_state(struct nuts *nuts, struct path *path, struct state *end,
                      struct leapfrog leapfrog, struct random *random)
{
    struct step_result step = dynamics_step(nuts->dynamics, leapfrog, end);
    double error = end->energy - path->start_energy;
    double weight = exp(MIN(-error, 600)); /* leaves room to add the weights up */
    path->n_steps++;
    path->result.n_leapfrogs += step.n_leapfrogs;
    path->n_rough += step.n_leapfrogs > 1;
    path->result.accept_stat += step.reversible ? MIN(weight, 1) : 0;
    path->result.worst_error = MAX(path->result.worst_error, error);
    path->result.divergent = error > DIVERGENT_ERROR;
    path->weight += weight;
    if (weight == path->weight || random_uniform(random) * path->weight < weight)
        state_copy_place(nuts->dynamics->dimension, end, &nuts->candidate);
    return step.reversible && !path->result.divergent;
}

/* Build the next half of the path in stack[0]. False if it diverged or turned within itself. */
static bool build_half(struct nuts *nuts, struct path *path, struct state *end,
                       struct leapfrog leapfrog, struct random *random)
{
    size_t d = nuts->dynamics->dimension, height = 0;
    path->weight = 0;
    for (size_t count = 1; count <= (size_t)1 << path->result.depth; count++) {
        if (!add_state(nuts, path, end, leapfrog, random))
            return false;
        if (!nuts->stack[height].sum)
            nuts->stack[height] = run_new(nuts->arena, d);
        run_start(&nuts->stack[height++], d, end->momentum);
        for (size_t bits = count; bits % 2 == 0; bits /= 2, height--)
            if (!run_append(d, &nuts->stack[height - 2], &nuts->stack[height - 1]))
                return false;
    }
    return true;
}

struct transition nuts_move(struct nuts *nuts, struct state *state, double step, size_t depth,
                            struct random *random)
{
    size_t d = nuts->dynamics->dimension;
    random_normals(random, d, state->momentum);
    dynamics_set_energy(nuts->dynamics, state);
    for (size_t side = 0; side < 2; side++) {
        state_copy_place(d, state, &nuts->ends[side]);
        vector_copy(d, state->momentum, nuts->ends[side].momentum);
    }
    run_start(&nuts->whole, d, state->momentum);
    double old_weight = 1;
    struct path path = {.result.step = step, .start_energy = state->energy};
    struct leapfrog forward = leapfrog_by(step),
                    leapfrogs[] = {forward, leapfrog_reversed(forward)};

    uint64_t sides = random_bits(random);
    for (size_t last_side = 0;; sides /= 2) {
        size_t side = sides % 2;
        if (side != last_side)
            swap(&nuts->whole.first, &nuts->whole.last);
        last_side = side;
        if (!build_half(nuts, &path, &nuts->ends[side], leapfrogs[side], random))
            break;
        /* Favouring the new half moves further, and leaves the target unchanged. */
        if (path.weight >= old_weight || random_uniform(random) * old_weight < path.weight) {
            state_copy_place(d, &nuts->candidate, state);
            path.result.moved = true;
        }
        old_weight += path.weight;
        if (++path.result.depth == depth || !run_append(d, &nuts->whole, &nuts->stack[0]))
            break;
    }
    path.result.energy = state->energy;
    path.result.accept_stat /= (double)path.n_steps;
    path.result.rough_share = (double)path.n_rough / (double)path.n_steps;
    return path.result;
}
