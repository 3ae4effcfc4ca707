/* Random-walk Metropolis, with normal proposals whose sd is the step. */
#include "infer/mcmc/kernel.h"
#include "num/vector.h"

#include <math.h>

/* Gelman, Roberts and Gilks (1996): the best acceptance falls from 0.44 in one dimension to 0.234
 * in many. */
static void prepare(struct kernel *kernel, struct arena *arena)
{
    (void)arena;
    double d = (double)kernel->target->dimension;
    kernel->step = 2.38 / sqrt(d);
    kernel->acceptance = 0.234 + (0.44 - 0.234) / d;
    kernel->lag = d / 0.33;
}

static struct move step(struct kernel *kernel, struct position *position, struct random *random)
{
    size_t d = kernel->target->dimension;
    random_normals(random, d, kernel->velocity);
    metric_apply(&kernel->metric, kernel->velocity);
    vector_add_scaled(d, position->x, kernel->step, kernel->velocity, kernel->trial.x);
    kernel_evaluate(kernel, &kernel->trial);
    double log_ratio = kernel->trial.log_density - position->log_density;
    return (struct move){kernel_consider_trial(kernel, log_ratio, position, random), kernel->step,
                         .n_evaluations = 1};
}

const struct kernel_type kernel_metropolis = {
    .has_acceptance = true, .prepare = prepare, .step = step};
