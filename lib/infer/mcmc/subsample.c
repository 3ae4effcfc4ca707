/* Metropolis-Hastings on an estimate of the likelihood from a sample of the batches, with control
 * variates (Quiroz, Kohn, Villani and Tran 2019). The sample is part of the chain's state. A step
 * proposes to replace just one of its batches, so that errors largely cancel in the ratio. */
#include "infer/mcmc/control-variates.h"
#include "infer/mcmc/kernel.h"
#include "num/vector.h"

#include <math.h>

enum { LEAST_SAMPLE = 4, N_TRIALS = 400 };

/* Variances of the estimated log likelihood: the one aimed at, and one too large to correct. */
static const double WANTED_VARIANCE = 0.1, MOST_VARIANCE = 10;

struct subsample {
    size_t count, *batches; /* with as many as there are batches, all the rows are used instead */
    double *residuals, *offset;
    double variance; /* of the last estimate */
    size_t n_rows;   /* that it took */
};

static void prepare(struct kernel *kernel, struct arena *arena)
{
    size_t n = kernel->options.control_variates->n_batches;
    struct subsample subsample = {n, NEW(arena, size_t, n), arena_vector(arena, n),
                                  .offset = arena_vector(arena, kernel->target->dimension)};
    kernel->own = COPY(arena, struct subsample, &subsample, 1);
    kernel_metropolis.prepare(kernel, arena);
}

static double value_with(struct kernel *kernel, struct batch batch, const double *x)
{
    struct subsample *subsample = kernel->own;
    batch.value_only = true;
    subsample->n_rows += batch_rows(kernel->target, batch);
    return kernel->target->batch_density(kernel->workspace, batch, x, kernel->momentum);
}

/* What a batch's control variate misses, scaled up to all the rows. The offset must be that of x.
 */
static double residual(struct kernel *kernel, size_t k, const double *x, double prior)
{
    const struct control_variates *control_variates = kernel->options.control_variates;
    const struct subsample *subsample = kernel->own;
    return (double)control_variates->n_batches *
           (value_with(kernel, batch_of(k, control_variates->n_batches), x) - prior -
            control_variates_value(control_variates, k, subsample->offset));
}

/* Taking off half the variance makes the estimate of the density itself nearly unbiased. */
static double estimate(struct kernel *kernel, const double *x, double *gradient)
{
    (void)gradient;
    const struct control_variates *control_variates = kernel->options.control_variates;
    struct subsample *subsample = kernel->own;
    size_t m = subsample->count;
    subsample->n_rows = 0;
    subsample->variance = 0;
    if (m == control_variates->n_batches)
        return value_with(kernel, ALL_ROWS, x);
    vector_add_scaled(control_variates->dimension, x, -1, control_variates->anchor,
                      subsample->offset);
    double prior = value_with(kernel, NO_ROWS, x);
    for (size_t j = 0; j < m; j++)
        subsample->residuals[j] = residual(kernel, subsample->batches[j], x, prior);
    subsample->variance = vector_variance(m, subsample->residuals) / (double)m;
    return prior +
           control_variates_value(control_variates, control_variates->n_batches,
                                  subsample->offset) +
           vector_mean(m, subsample->residuals) - subsample->variance / 2;
}

/* The batches that it takes to reach the wanted variance, at points somewhat beyond the bulk. */
static double needed_batches(struct kernel *kernel, struct random *random)
{
    const struct control_variates *control_variates = kernel->options.control_variates;
    struct subsample *subsample = kernel->own;
    size_t d = control_variates->dimension;
    const double reach = 1.2; /* in sds, since proposals go further than draws */
    double *x = kernel->trial.x, mean_square = 0;
    for (int trial = 0; trial < N_TRIALS; trial++) {
        random_normals(random, d, subsample->offset);
        metric_apply(&kernel->metric, subsample->offset);
        vector_scale(d, reach, subsample->offset);
        vector_add_scaled(d, control_variates->anchor, 1, subsample->offset, x);
        double miss = residual(kernel, random_below(random, control_variates->n_batches), x,
                               value_with(kernel, NO_ROWS, x));
        mean_square += miss * miss / N_TRIALS;
    }
    return isnan(mean_square) ? INFINITY : fmax(mean_square / WANTED_VARIANCE, LEAST_SAMPLE);
}

/* Neither the anchor nor the metric changes, so one plan serves. */
static void plan(struct kernel *kernel, struct position *position, struct random *random)
{
    struct subsample *subsample = kernel->own;
    if (kernel->n_steps)
        return;
    size_t n = kernel->options.control_variates->n_batches;
    double share = (double)kernel->options.batch / (double)kernel->target->n_rows;
    double count = ceil(share > 0 ? fmax(share * (double)n, 2) : needed_batches(kernel, random));
    subsample->count = 2 * count > (double)n ? n : (size_t)count;
    for (size_t j = 0; j < subsample->count; j++)
        subsample->batches[j] = random_below(random, n);
    kernel_evaluate(kernel, position);
}

static struct move step(struct kernel *kernel, struct position *position, struct random *random)
{
    struct subsample *subsample = kernel->own;
    size_t *replaced = &subsample->batches[random_below(random, subsample->count)], old = *replaced;
    *replaced = random_below(random, kernel->options.control_variates->n_batches);
    struct move move = kernel_metropolis.step(kernel, position, random);
    bool accepted = position->x[0] == kernel->trial.x[0];
    if (!accepted)
        *replaced = old;
    move.n_evaluations = subsample->n_rows;
    move.divergent = accepted && subsample->variance > MOST_VARIANCE;
    return move;
}

const struct kernel_type kernel_subsample = {.biased = true,
                                             .has_acceptance = true,
                                             .prepare = prepare,
                                             .plan = plan,
                                             .estimate = estimate,
                                             .step = step};
