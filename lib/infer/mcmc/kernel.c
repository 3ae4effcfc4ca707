#include "infer/mcmc/kernel.h"

#include "num/vector.h"

#include <math.h>

/* In tuning the step. A decay just above a half forgets a poor start soonest, and one rejection
 * under a high acceptance must not undo many steps. */
static const double FIRST_GAIN = 0.7, GAIN_DECAY = 0.6, MOST_MISS = 3;

struct position position_new(struct arena *arena, size_t dimension)
{
    return (struct position){arena_vector(arena, dimension), arena_vector(arena, dimension),
                             .momentum = arena_vector(arena, dimension)};
}

struct kernel *kernel_new(struct arena *arena, const struct kernel_type *type,
                          const struct target *target, void *workspace,
                          const struct kernel_options *options)
{
    size_t d = target->dimension;
    struct kernel *kernel = NEW(arena, struct kernel, 1);
    *kernel = (struct kernel){.type = type,
                              .target = target,
                              .workspace = workspace,
                              .options = *options,
                              .metric = options->metric ? *options->metric : metric_new(arena, d),
                              .centre = arena_vector(arena, d),
                              .longest_step = INFINITY,
                              .reach = 1,
                              .lag = 1,
                              .trial = position_new(arena, d),
                              .momentum = arena_vector(arena, d),
                              .velocity = arena_vector(arena, d)};
    type->prepare(kernel, arena);
    if (options->step > 0)
        kernel->step = options->step;
    if (options->acceptance > 0)
        kernel->acceptance = options->acceptance;
    return kernel;
}

static double log_density(struct kernel *kernel, const double *x, double *gradient)
{
    const struct target *target = kernel->target;
    if (kernel->type->estimate)
        return kernel->type->estimate(kernel, x, gradient);
    if (!kernel->type->uses_gradient)
        return target_height(target, kernel->workspace, x, gradient);
    return target->log_density(kernel->workspace, x, gradient);
}

void kernel_evaluate(struct kernel *kernel, struct position *position)
{
    double value = log_density(kernel, position->x, position->gradient);
    bool usable = isfinite(value) && (!kernel->type->uses_gradient ||
                                      vector_finite(kernel->target->dimension, position->gradient));
    position->log_density = usable ? value : -INFINITY;
    if (kernel->type->hamiltonian)
        metric_apply_transposed(&kernel->metric, position->gradient);
}

struct move kernel_step(struct kernel *kernel, struct position *position, struct random *random)
{
    struct move move = kernel->type->step(kernel, position, random);
    kernel->n_steps++;
    return move;
}

bool kernel_tunes_step(const struct kernel *kernel)
{
    return !kernel->options.step && kernel->acceptance > 0;
}

/* A Robbins-Monro update of the log step, with the miss measured in its own sds. */
void kernel_adapt(struct kernel *kernel, double accept_stat)
{
    double wanted = kernel->acceptance;
    if (!kernel_tunes_step(kernel))
        return;
    double miss = (accept_stat - wanted) / sqrt(wanted * (1 - wanted));
    double gain = FIRST_GAIN / pow(++kernel->age, GAIN_DECAY);
    kernel->step = fmin(kernel->step * exp(gain * fmax(miss, -MOST_MISS)), kernel->longest_step);
}

void position_copy(const struct kernel *kernel, const struct position *from, struct position *to)
{
    size_t d = kernel->target->dimension;
    to->log_density = from->log_density;
    to->energy = from->energy;
    vector_copy(d, from->x, to->x);
    if (kernel->type->uses_gradient)
        vector_copy(d, from->gradient, to->gradient);
}

void kernel_take_trial(const struct kernel *kernel, struct position *position)
{
    position_copy(kernel, &kernel->trial, position);
}

double acceptance_chance(double log_ratio)
{
    return log_ratio >= 0 ? 1 : log_ratio < 0 ? exp(log_ratio) : 0;
}

double kernel_consider_trial(const struct kernel *kernel, double log_ratio,
                             struct position *position, struct random *random)
{
    double chance = acceptance_chance(log_ratio);
    if (random_uniform(random) < chance)
        kernel_take_trial(kernel, position);
    return chance;
}
