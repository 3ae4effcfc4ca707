#include "infer/mcmc/nuts.h"

#include "base/simd.h"
#include "infer/mcmc/leapfrog.h"
#include "num/vector.h"

/* A step whose energy changes by ROUGH is halved, up to this often. */
enum { MOST_HALVINGS = 5 };
static const double ROUGH = 1.5;

/* A free path's step, as a share of the usual, and as the most that its angle can be. */
static const double FREE_STEP = 0.7;

/* A fixed step can resonate with a normal target, so that paths miss their turn. */
static const double JITTER = 0.25;

/* A run of consecutive states: the momenta at its ends, and the sum of all of them. */
struct run {
    double *first, *last, *sum;
};

struct nuts {
    struct nuts_paths paths;
    struct arena *arena;
    struct position ends[2], candidate, check;
    struct run whole;
    struct run stack[NUTS_MOST_DEPTH + 1]; /* unmerged halves, like the bits of a counter */
};

/* What one transition has seen so far. */
struct path {
    struct kernel *kernel;
    struct random *random;
    struct move move;
    size_t n_parts;           /* leapfrog steps in one of its own */
    struct leapfrog leapfrog; /* forwards */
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

static void prepare(struct kernel *kernel, struct arena *arena)
{
    size_t d = kernel->target->dimension;
    size_t depth = kernel->options.max_depth ? kernel->options.max_depth : NUTS_USUAL_DEPTH;
    struct nuts nuts = {{depth, depth, 1, 0},
                        arena,
                        {position_new(arena, d), position_new(arena, d)},
                        position_new(arena, d),
                        position_new(arena, d),
                        .whole = run_new(arena, d)};
    kernel->own = COPY(arena, struct nuts, &nuts, 1);
    kernel->step = M_PI_4;
    kernel->longest_step = M_PI_2;
    kernel->acceptance = NUTS_USUAL_ACCEPTANCE;
}

/* Cover a step in 2^halvings times the usual leapfrog steps, forwards or back, and say whether that
 * was smooth. */
static bool cover(struct path *path, double sign, int halvings, const struct position *from,
                  struct position *to)
{
    struct leapfrog leapfrog =
        halvings ? leapfrog_by(ldexp(path->move.step, -halvings)) : path->leapfrog;
    leapfrog = (struct leapfrog){sign * leapfrog.drift, sign * leapfrog.kick};
    for (size_t i = 0; i < path->n_parts << halvings && (!i || isfinite(to->energy));
         i++, path->move.n_evaluations++)
        leapfrog_take(path->kernel, leapfrog, i ? to : from, to);
    return fabs(to->energy - from->energy) <= ROUGH;
}

/* Move an end by one leapfrog step or, where that is too rough, by 2, 4, ... shorter ones (WALNUTS:
 * Bou-Rabee, Carpenter, Kleppe and Liu, arXiv 2506.18746). A step that suits the bulk then serves
 * in a stiff tail too. False unless the way back needs just as many halvings. */
static bool extend(struct nuts *nuts, struct path *path, double sign, struct position *end)
{
    struct position *trial = &path->kernel->trial;
    int halvings = 0;
    while (!cover(path, sign, halvings, end, trial) && halvings < MOST_HALVINGS)
        halvings++;
    struct position reached = *trial;
    *trial = *end;
    *end = reached;
    path->n_rough += halvings > 0;
    bool reversible = true;
    for (int fewer = 0; fewer < halvings && reversible && isfinite(end->energy); fewer++)
        reversible = !cover(path, -sign, fewer, end, &nuts->check);
    return reversible;
}

/* Take a step, and make it the candidate in proportion to its weight. False if it cannot be used.
 */
static bool add_state(struct nuts *nuts, struct path *path, size_t side)
{
    const double most_log_weight = 600; /* leaves room to add the weights up */
    struct position *end = &nuts->ends[side];
    bool reversible = extend(nuts, path, side ? -1 : 1, end);
    double error = end->energy - path->start_energy, weight = exp(MIN(-error, most_log_weight));
    path->n_steps++;
    path->move.accept_stat += reversible ? MIN(weight, 1) : 0;

    path->move.divergent = error > DIVERGENT_ERROR;
    path->weight += weight;
    if (weight == path->weight || random_uniform(path->random) * path->weight < weight)
        position_copy(path->kernel, end, &nuts->candidate);
    return reversible && !path->move.divergent;
}

/* Build the next half of the path in stack[0]. False if it diverged or turned within itself. */
static bool build_half(struct nuts *nuts, struct path *path, size_t side)
{
    size_t d = path->kernel->target->dimension, height = 0;
    path->weight = 0;
    for (size_t count = 1; count <= (size_t)1 << path->move.depth; count++) {
        if (!add_state(nuts, path, side))
            return false;
        if (!nuts->stack[height].sum)
            nuts->stack[height] = run_new(nuts->arena, d);
        run_start(&nuts->stack[height++], d, nuts->ends[side].momentum);
        for (size_t bits = count; bits % 2 == 0; bits /= 2, height--)
            if (!run_append(d, &nuts->stack[height - 2], &nuts->stack[height - 1]))
                return false;
    }
    return true;
}

static struct move follow(struct kernel *kernel, struct position *position, double angle,
                          size_t depth, size_t n_parts, struct random *random)
{
    struct nuts *nuts = kernel->own;
    size_t d = kernel->target->dimension;
    leapfrog_launch(kernel, position, random);
    for (size_t side = 0; side < 2; side++) {
        position_copy(kernel, position, &nuts->ends[side]);
        vector_copy(d, position->momentum, nuts->ends[side].momentum);
    }
    run_start(&nuts->whole, d, position->momentum);
    double old_weight = 1;
    struct path path = {kernel,
                        random,
                        {.step = angle},
                        n_parts,
                        leapfrog_by(angle),
                        .start_energy = position->energy};
    uint64_t sides = random_bits(random);
    for (size_t last_side = 0;; sides /= 2) {
        size_t side = sides % 2;
        if (side != last_side)
            swap(&nuts->whole.first, &nuts->whole.last);
        last_side = side;
        if (!build_half(nuts, &path, side))
            break;
        /* Favouring the new half moves further, and leaves the target unchanged. */
        if (path.weight >= old_weight || random_uniform(random) * old_weight < path.weight)
            position_copy(kernel, &nuts->candidate, position);
        old_weight += path.weight;
        if (++path.move.depth == depth || !run_append(d, &nuts->whole, &nuts->stack[0]))
            break;
    }
    path.move.energy = position->energy;
    path.move.accept_stat /= (double)path.n_steps;
    path.move.rough_share = (double)path.n_rough / (double)path.n_steps;
    return path.move;
}

static struct move step(struct kernel *kernel, struct position *position, struct random *random)
{
    const struct nuts_paths *paths = kernel->own;
    bool is_limited = paths->depth < paths->max_depth;
    if (is_limited && random_uniform(random) >= paths->free_chance)
        return follow(kernel, position, kernel->step, paths->depth, paths->n_parts, random);
    double angle = is_limited ? FREE_STEP * fmin(kernel->step, 1) : kernel->step;
    angle *= 1 - JITTER * random_uniform(random);
    return follow(kernel, position, angle, paths->max_depth, 1, random);
}

const struct kernel_type kernel_nuts = {.uses_gradient = true,
                                        .hamiltonian = true,
                                        .has_acceptance = true,
                                        .prepare = prepare,
                                        .step = step,
                                        .try_shortcut = nuts_try_quarter_turn,
                                        .finish_tuning = nuts_finish_tuning};
