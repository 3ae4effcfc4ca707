/* Stochastic gradient Langevin dynamics (Welling and Teh 2011), with control variates if they are
 * given (Baker, Fearnhead, Fox and Nemeth 2019). The step is the sd of the noise. */
#include "infer/mcmc/control-variates.h"
#include "infer/mcmc/kernel.h"
#include "num/vector.h"

#include <math.h>

enum { DECAY_TIME = 1000 }; /* steps */

/* Variances come out too large by a share of about h^2 / 4 times the mean square of a gradient's
 * components, their noise included. The step is tuned for this share. */
static const double INFLATION = 0.025;

struct sgld {
    size_t n_batches, batch; /* the second is the one in use */
    double *prior_gradient, *offset;
};

static void prepare(struct kernel *kernel, struct arena *arena)
{
    const struct kernel_options *options = &kernel->options;
    size_t d = kernel->target->dimension;
    struct sgld sgld = {options->control_variates ? options->control_variates->n_batches
                                                  : batches_count(kernel->target, options->batch),
                        0, arena_vector(arena, d), arena_vector(arena, d)};
    kernel->own = COPY(arena, struct sgld, &sgld, 1);
    kernel->step = sqrt(4 * INFLATION);
    kernel->acceptance = 0.5;
    kernel->lag = 1 / INFLATION;
}

/* Unbiased estimates of the log density and its gradient. */
static double estimate(struct kernel *kernel, const double *x, double *gradient)
{
    const struct target *target = kernel->target;
    const struct control_variates *control_variates = kernel->options.control_variates;
    struct sgld *sgld = kernel->own;
    size_t d = target->dimension, n = sgld->n_batches, k = sgld->batch;
    double prior = target->batch_density(kernel->workspace, NO_ROWS, x, sgld->prior_gradient);
    double share = target->batch_density(kernel->workspace, batch_of(k, n), x, gradient) - prior;
    vector_axpy(d, -1, sgld->prior_gradient, gradient);
    if (control_variates) {
        vector_add_scaled(d, x, -1, control_variates->anchor, sgld->offset);
        share -= control_variates_value(control_variates, k, sgld->offset);
        prior += control_variates_value(control_variates, n, sgld->offset);
        vector_axpy(d, -1, control_variates->gradients + k * d, gradient);
        vector_axpy(d, 1, control_variates->gradients + n * d, sgld->prior_gradient);
    }
    vector_add_scaled(d, sgld->prior_gradient, (double)n, gradient, gradient);
    return prior + (double)n * share;
}

static struct move step(struct kernel *kernel, struct position *position, struct random *random)
{
    struct sgld *sgld = kernel->own;
    size_t d = kernel->target->dimension;
    double time = 1 + (double)kernel->n_steps / DECAY_TIME;
    double h = kernel->step * pow(time, -kernel->options.decay / 2), *slope = kernel->momentum;
    vector_copy(d, position->gradient, slope);
    metric_apply_transposed(&kernel->metric, slope);
    double inflation = kernel->step * kernel->step / 4 * vector_dot(d, slope, slope) / (double)d;

    random_normals(random, d, kernel->velocity);
    vector_axpy(d, h / 2, slope, kernel->velocity);
    metric_apply(&kernel->metric, kernel->velocity);
    vector_add_scaled(d, position->x, h, kernel->velocity, kernel->trial.x);
    sgld->batch = random_below(random, sgld->n_batches);
    kernel_evaluate(kernel, &kernel->trial);
    bool lost = isinf(kernel->trial.log_density);
    if (!lost)
        kernel_take_trial(kernel, position);
    return (struct move){1 - inflation / INFLATION / 2, h,
                         batch_rows(kernel->target, batch_of(sgld->batch, sgld->n_batches)),
                         .divergent = lost};
}

const struct kernel_type kernel_sgld = {
    .uses_gradient = true, .biased = true, .prepare = prepare, .estimate = estimate, .step = step};
