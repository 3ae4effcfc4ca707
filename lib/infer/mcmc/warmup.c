#include "infer/mcmc/warmup.h"

#include "num/vector.h"

#include <math.h>

enum {
    SETTLING = 12,     /* to leave the start and find a rough step */
    FIRST_WINDOW = 25, /* windows for the metric double from here */
    FEWEST_DRAWS = 5,  /* to which a metric is fitted */
    MOST_SPACING = 40,
    MOST_WINDOW_VALUES = 1 << 22
};

/* A metric that misjudged no scale by this factor costs less than another window would. */
static const double SETTLED = 1.5;

struct move warmup_step(struct warmup *warmup)
{
    warmup->spent++;
    return chain_advance(warmup->chain, 1);
}

static void step_and_adapt(struct warmup *warmup)
{
    struct move move = warmup_step(warmup);
    kernel_adapt(warmup->chain->kernel, move_ease(&move));
}

void warmup_tune_step(struct warmup *warmup, size_t n_steps)
{
    struct kernel *kernel = warmup->chain->kernel;
    double log_sum = 0;
    size_t skipped = n_steps / 2;
    for (size_t i = 0; i < n_steps; i++) {
        step_and_adapt(warmup);
        log_sum += i < skipped ? 0 : log(kernel->step);
    }
    if (n_steps && kernel_tunes_step(kernel))
        kernel->step = exp(log_sum / (double)(n_steps - skipped));
}

/* The largest sd of a coordinate under the metric, less what chance adds to the largest of many.
 * The rows are overwritten. */
static double widest_sd(const struct metric *metric, size_t n, double *draws, double *column)
{
    size_t d = metric->dimension;
    double widest = 0;
    for (size_t i = 0; i < n; i++)
        metric_invert(metric, draws + i * d);
    for (size_t j = 0; j < d; j++) {
        for (size_t i = 0; i < n; i++)
            column[i] = draws[i * d + j];
        widest = fmax(widest, vector_variance(n, column));
    }
    return sqrt(widest) / (1 + sqrt(log((double)d) / (double)n));
}

/* Fit the centre, the reach and any free metric to draws and their gradients, and return the factor
 * by which the last two changed. Both arrays are overwritten. */
static double fit_shape(const struct warmup *warmup, size_t n, double *draws, double *gradients)
{
    struct chain *chain = warmup->chain;
    struct kernel *kernel = chain->kernel;
    size_t d = kernel->target->dimension;
    vector_fill(d, 0, kernel->centre);
    for (size_t i = 0; i < n; i++)
        vector_axpy(d, 1 / (double)n, draws + i * d, kernel->centre);
    struct arena *scratch = arena_new();
    double *copy = arena_copy(scratch, draws, n, d * sizeof *draws), reach = kernel->reach;
    double change =
        chain->fits_metric ? metric_fit(&kernel->metric, warmup->metric, n, copy, gradients) : 1;
    if (!kernel->type->finish_tuning) /* whose paths find their own length */
        kernel->reach = widest_sd(&kernel->metric, n, draws, copy);
    if (kernel->type->hamiltonian)
        kernel_evaluate(kernel, &chain->position);
    arena_free(scratch);
    return fmax(change, kernel->reach / reach);
}

static void take_gradient(struct chain *chain, double *gradient)
{
    const struct kernel *kernel = chain->kernel;
    if (kernel->type->hamiltonian) {
        vector_copy(kernel->target->dimension, chain->position.gradient, gradient);
        metric_invert_transposed(&kernel->metric, gradient);
    } else if (chain->fits_metric) {
        kernel->target->log_density(kernel->workspace, chain->position.x, gradient);
    }
}

bool warmup_tune_metric(struct warmup *warmup, size_t n_steps)
{
    struct chain *chain = warmup->chain;
    size_t d = chain->kernel->target->dimension, n = 0;
    size_t spacing =
        MAX(warmup->spacing, 1 + n_steps / MAX(FIRST_WINDOW, MOST_WINDOW_VALUES / MAX(d, 1)));
    struct arena *scratch = arena_new();
    double *draws = arena_vector(scratch, n_steps / spacing * d),
           *gradients = arena_vector(scratch, n_steps / spacing * d);
    double before = chain->position.log_density;
    for (size_t i = 1; i <= n_steps; i++) {
        step_and_adapt(warmup);
        /* A chain that sticks would teach the metric that its spot is the whole posterior. */
        if (i % spacing || chain->position.log_density == before)
            continue;
        before = chain->position.log_density;
        vector_copy(d, chain->position.x, draws + n * d);
        take_gradient(chain, gradients + n * d);
        n += vector_finite(d, gradients + n * d);
    }
    bool settled = n >= FEWEST_DRAWS && fit_shape(warmup, n, draws, gradients) < SETTLED;
    arena_free(scratch);
    if (!settled)
        chain->kernel->age = 2;
    chain_plan(chain);
    return settled;
}

/* One window can agree with the metric by chance, and the more easily if that has no mode behind
 * it. */
static void tune_until_settled(struct warmup *warmup)
{
    size_t least = (warmup->chain->has_mode ? 2 : 4) * (size_t)FIRST_WINDOW;
    for (size_t window = FIRST_WINDOW; window <= WARMUP_LONGEST_WINDOW; window *= 2)
        if (warmup_tune_metric(warmup, window * warmup->spacing) && window >= least)
            return;
}

static void tune_for(struct warmup *warmup, size_t n_steps)
{
    for (size_t window = FIRST_WINDOW * warmup->spacing; n_steps; window *= 2) {
        size_t length = n_steps < 3 * window ? n_steps : window;
        warmup_tune_metric(warmup, length);
        n_steps -= length;
    }
}

void warm_up(struct chain *chain, const struct warmup_options *options)
{
    const struct kernel_type *type = chain->kernel->type;
    struct warmup warmup = {chain, options->metric,
                            (size_t)fmin(ceil(chain->kernel->lag / 2), MOST_SPACING), 0};
    size_t total = options->iterations, check = !type->finish_tuning   ? 0
                                                : total == WARMUP_AUTO ? WARMUP_CHECK
                                                                       : total / 5;
    if (total == WARMUP_AUTO) {
        warmup_tune_step(&warmup, SETTLING * warmup.spacing);
        if (type->try_shortcut && type->try_shortcut(&warmup, WARMUP_TRIAL))
            return;
        tune_until_settled(&warmup);
        warmup_tune_step(&warmup,
                         (check ? WARMUP_TRIAL : WARMUP_TRIAL + WARMUP_CHECK) * warmup.spacing);
    } else {
        warmup_tune_step(&warmup, total / 10);
        tune_for(&warmup, total * 6 / 10);
        warmup_tune_step(&warmup, total - check - warmup.spent);
    }
    if (type->finish_tuning)
        type->finish_tuning(&warmup, check);
}
