/* Gibbs sweeps: a draw of each block of coordinates whose conditional has a conjugate form, and
 * slice steps for the others. Blocks are found by trial, from the density alone. Every draw passes
 * the Metropolis-Hastings test, so a wrong plan costs time but never changes the answer. */
#include "infer/mcmc/conditional.h"
#include "infer/mcmc/slice.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

enum { N_TRIALS = 16, LEAST_CLOSE = 4, MOST_WHITENED = 100 };

/* Root mean squares of the log ratio. A slice step for each of thousands of effects would take
 * time in the square of their number, so blocks of those need only be close to a form. */
static const double ROUNDING = 1e-4, EXACT = 0.01, CLOSE = 0.6;

/* Of the variance of a parameter that is drawn alone, by the other leading ones. */
static const double MOST_EXPLAINED = 0.3;

struct gibbs {
    struct conditional *conditional;
    size_t *order; /* of the coordinates, which the blocks point into */
    size_t n_blocks, n_sliced;
    struct gibbs_block {
        struct subset subset;
        bool exact;
    } * blocks;
    double left_at; /* the log density after the last sweep */

    /* Slices of the first n_whitened go along directions that are independent given the rest. */
    size_t *sliced, n_whitened;
    double *root; /* the Cholesky factor of their precision */
};

/* What a plan is made from. */
struct planning {
    struct gibbs *gibbs;
    const struct position *position;
    struct random *random;
};

static void prepare(struct kernel *kernel, struct arena *arena)
{
    size_t d = kernel->target->dimension, k = MIN(d, MOST_WHITENED);
    struct gibbs gibbs = {conditional_new(arena, kernel),
                          NEW(arena, size_t, d),
                          .n_sliced = d,
                          .blocks = NEW(arena, struct gibbs_block, d),
                          .sliced = NEW(arena, size_t, d),
                          .root = arena_vector(arena, k * k)};
    for (size_t i = 0; i < d; i++)
        gibbs.sliced[i] = i;
    kernel->own = COPY(arena, struct gibbs, &gibbs, 1);
    kernel->step = 3;
}

/* Infinite once it is sure to pass the limit. */
static double misfit(const struct planning *planning, struct subset subset, double limit)
{
    struct conditional *conditional = planning->gibbs->conditional;
    conditional_fit(conditional, subset, planning->position->x);
    double mean_square = 0;
    for (int trial = 0; trial < N_TRIALS; trial++) {
        double log_ratio = conditional_propose(conditional, planning->position, planning->random);
        mean_square += log_ratio * log_ratio / N_TRIALS;
        if (!(mean_square <= limit * limit))
            return INFINITY;
    }
    return sqrt(mean_square);
}

/* With the cheapest shape that fits to within rounding, if there is one. */
static void add_block(const struct planning *planning, struct subset subset, bool exact)
{
    struct subset cheaper = {subset.count, subset.members, SHAPE_NORMALS};
    while (exact && cheaper.shape < subset.shape && isinf(misfit(planning, cheaper, ROUNDING)))
        cheaper.shape++;
    struct gibbs *gibbs = planning->gibbs;
    gibbs->blocks[gibbs->n_blocks++] = (struct gibbs_block){exact ? cheaper : subset, exact};
}

/* Bring to the front of the order those of the first n that are jointly normal, and count them. */
static size_t gather_normals(const struct planning *planning, size_t n)
{
    size_t *order = planning->gibbs->order, count = 0, n_others = 0, others[CONDITIONAL_MOST_JOINT];
    for (size_t i = 0; i < n; i++) {
        order[count] = i;
        if (misfit(planning, (struct subset){count + 1, order, SHAPE_JOINT_NORMAL}, EXACT) <= EXACT)
            count++;
        else
            others[n_others++] = i;
    }
    for (size_t j = 0; j < n_others; j++)
        order[count + j] = others[j];
    return count;
}

/* Halve a run of the order until each part has a form, or is one coordinate. */
static void divide(const struct planning *planning, const size_t *members, size_t count,
                   bool are_effects)
{
    if (!count)
        return;
    struct gibbs *gibbs = planning->gibbs;
    struct subset subset = {count, members, SHAPE_BETAS};
    double limit = are_effects && count >= LEAST_CLOSE ? CLOSE : EXACT;
    double error = misfit(planning, subset, limit);
    if (error <= limit) {
        add_block(planning, subset, error <= EXACT);
    } else if (count == 1) {
        gibbs->sliced[gibbs->n_sliced++] = *members;
    } else {
        divide(planning, members, count / 2, are_effects);
        divide(planning, members + count / 2, count - count / 2, are_effects);
    }
}

/* Their precision given the rest, which is a part of the inverse of the metric's covariance. */
static void find_precision(struct kernel *kernel, const size_t *members, size_t k,
                           double *precision)
{
    for (size_t j = 0; j < k; j++) {
        vector_fill(kernel->target->dimension, 0, kernel->velocity);
        kernel->velocity[members[j]] = 1;
        metric_invert(&kernel->metric, kernel->velocity);
        metric_invert_transposed(&kernel->metric, kernel->velocity);
        for (size_t i = 0; i < k; i++)
            precision[j * k + i] = kernel->velocity[members[i]];
    }
}

/* Mark those of the first n in the order that the others among them largely explain. */
static void find_correlated(struct kernel *kernel, size_t n, bool correlated[MOST_WHITENED])
{
    struct gibbs *gibbs = kernel->own;
    double *precision = gibbs->root;
    find_precision(kernel, gibbs->order, n, precision);
    for (size_t j = 0; j < n; j++) {
        double explained = -1;
        for (size_t i = 0; i < n; i++)
            explained += pow(precision[j * n + i], 2) / precision[i * n + i] / precision[j * n + j];
        correlated[j] = explained > MOST_EXPLAINED;
    }
}

/* Plan the first n in the order, of which the first n_normal are jointly normal. Separate draws
 * would crawl where they are correlated, as a gamma's shape and rate are, so those take slices. */
static void plan_leading(struct kernel *kernel, const struct planning *planning, size_t n_normal,
                         size_t n)
{
    struct gibbs *gibbs = kernel->own;
    size_t *order = gibbs->order, n_seen = MIN(n, MOST_WHITENED);
    bool correlated[MOST_WHITENED];
    find_correlated(kernel, n_seen, correlated);
    for (size_t j = n_normal; j < n_seen; j++)
        n_normal = correlated[j] ? 0 : n_normal;
    if (n_normal)
        add_block(planning, (struct subset){n_normal, order, SHAPE_JOINT_NORMAL}, true);
    size_t end = n_normal;
    for (size_t j = n_normal; j < n; j++) {
        if (j < n_seen && correlated[j])
            gibbs->sliced[gibbs->n_sliced++] = order[j];
        else
            order[end++] = order[j];
    }
    divide(planning, order + n_normal, end - n_normal, false);
}

static void plan(struct kernel *kernel, struct position *position, struct random *random)
{
    struct gibbs *gibbs = kernel->own;
    struct planning planning = {gibbs, position, random};
    size_t d = kernel->target->dimension, n_leading = kernel->target->n_unscaled;
    gibbs->n_blocks = gibbs->n_sliced = 0;
    gibbs->left_at = NAN;
    for (size_t i = 0; i < d; i++)
        gibbs->order[i] = i;
    size_t n_normal = gather_normals(
        &planning, d <= CONDITIONAL_MOST_JOINT ? d : MIN(n_leading, CONDITIONAL_MOST_JOINT));
    size_t middle = n_normal;
    while (middle < d && gibbs->order[middle] < n_leading)
        middle++;
    plan_leading(kernel, &planning, n_normal, middle);
    divide(&planning, gibbs->order + middle, d - middle, true);

    size_t k = MIN(gibbs->n_sliced, MOST_WHITENED);
    find_precision(kernel, gibbs->sliced, k, gibbs->root);
    gibbs->n_whitened = matrix_cholesky(k, gibbs->root) ? k : 0;
}

static void point_along_axis(struct kernel *kernel, size_t coordinate)
{
    vector_fill(kernel->target->dimension, 0, kernel->velocity);
    kernel->velocity[coordinate] = kernel->metric.scales[coordinate];
}

static void point_along_whitened(struct kernel *kernel, size_t axis)
{
    const struct gibbs *gibbs = kernel->own;
    double *direction = kernel->momentum;
    vector_fill(gibbs->n_whitened, 0, direction);
    direction[axis] = 1;
    matrix_solve_lower_transposed(gibbs->n_whitened, gibbs->root, direction);
    vector_fill(kernel->target->dimension, 0, kernel->velocity);
    for (size_t j = 0; j < gibbs->n_whitened; j++)
        kernel->velocity[gibbs->sliced[j]] = direction[j];
}

/* Returns the chance that its draw was accepted. */
static double move_block(struct kernel *kernel, const struct gibbs_block *block,
                         struct position *position, struct random *random, struct slicing *slicing)
{
    const struct gibbs *gibbs = kernel->own;
    const struct subset *subset = &block->subset;
    bool unchanged =
        subset->count == kernel->target->dimension && position->log_density == gibbs->left_at;
    if (!unchanged)
        slicing->n_evaluations += conditional_fit(gibbs->conditional, *subset, position->x);
    double log_ratio = conditional_propose(gibbs->conditional, position, random);
    double chance = kernel_consider_trial(kernel, log_ratio, position, random);
    slicing->n_evaluations++;
    /* A form that is only close may have lighter tails than the truth. */
    if (!block->exact) {
        point_along_axis(kernel, subset->members[random_below(random, subset->count)]);
        slice_line(kernel, position, random, slicing);
    }
    return chance;
}

static struct move step(struct kernel *kernel, struct position *position, struct random *random)
{
    struct gibbs *gibbs = kernel->own;
    struct slicing slicing = {0};
    double refusals = 0;
    for (size_t b = 0; b < gibbs->n_blocks; b++)
        refusals += 1 - move_block(kernel, &gibbs->blocks[b], position, random, &slicing);
    for (size_t j = 0; j < gibbs->n_sliced; j++) {
        if (j < gibbs->n_whitened)
            point_along_whitened(kernel, j);
        else
            point_along_axis(kernel, gibbs->sliced[j]);
        slice_line(kernel, position, random, &slicing);
    }
    gibbs->left_at = position->log_density;
    return (struct move){1 - refusals / (double)MAX(gibbs->n_blocks, 1), kernel->step,
                         .n_evaluations = slicing.n_evaluations};
}

const struct kernel_type kernel_gibbs = {.has_acceptance = true,
                                         .keeps_coordinates = true,
                                         .prepare = prepare,
                                         .plan = plan,
                                         .step = step};
