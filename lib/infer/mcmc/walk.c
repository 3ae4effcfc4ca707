#include "infer/mcmc/walk.h"

#include "num/vector.h"

#include <math.h>

/* These count looks at the walk, which are a few steps apart if the kernel is slow. */
enum { SETTLING = 20, FIRST_WINDOW = 50, LONGEST_WINDOW = 400, LAST_STRETCH = 100 };
enum { MOST_SPACING = 40, MOST_REFITTED = 40, MOST_WINDOW_VALUES = 1 << 22 };

void walk_take_point(struct walk *walk)
{
    if (walk->reparam)
        reparam_from_target(walk->reparam, walk->subtarget->point, walk->position.x);
    else
        vector_copy(walk->subtarget->target.dimension, walk->subtarget->point, walk->position.x);
    kernel_evaluate(walk->kernel, &walk->position);
}

static void plan(struct walk *walk)
{
    if (walk->kernel->type->plan)
        walk->kernel->type->plan(walk->kernel, &walk->position, walk->random);
}

bool walk_start(struct arena *arena, struct walk *walk, const struct kernel_type *type,
                const struct kernel_options *options)
{
    struct subtarget *subtarget = walk->subtarget;
    struct reparam *reparam = walk->reparam;
    size_t d = subtarget->target.dimension;
    if (options->metric || type->keeps_coordinates) {
        walk->reparam = NULL;
        walk->kernel = kernel_new(arena, type, &subtarget->target, subtarget, options);
        if (!options->metric)
            walk->kernel->metric = reparam_mvt(reparam).metric;
    } else {
        walk->kernel = kernel_new(arena, type, reparam_as_target(arena, reparam), reparam, options);
    }
    /* With many coordinates, a window of draws would lose the reparameterisation's correlations
     * among the few that lead, which are all that such a kernel uses. */
    walk->fits_metric = !options->metric && !(type->keeps_coordinates && d > MOST_REFITTED &&
                                              reparam_has_mode(reparam));
    walk->position = position_new(arena, d);
    walk_take_point(walk);
    if (isinf(walk->position.log_density))
        return false;
    vector_copy(d, walk->position.x, walk->kernel->centre);
    plan(walk);
    return true;
}

double walk_show(struct walk *walk)
{
    if (walk->reparam)
        return walk->position.log_density -
               reparam_to_target(walk->reparam, walk->position.x, walk->subtarget->point);
    vector_copy(walk->subtarget->target.dimension, walk->position.x, walk->subtarget->point);
    return walk->position.log_density;
}

struct move walk_advance(struct walk *walk, size_t count)
{
    struct subtarget *subtarget = walk->subtarget;
    struct move total = {0};
    for (size_t i = 0; i < count; i++) {
        if (subtarget_has_jumps(subtarget)) {
            walk_show(walk);
            subtarget_jump(subtarget, walk->random);
            walk_take_point(walk);
        }
        struct move move = kernel_step(walk->kernel, &walk->position, walk->random);
        total.accept_stat += move.accept_stat / (double)count;
        total.step = move.step;
        total.n_evaluations += move.n_evaluations;
        total.divergent |= move.divergent;
    }
    return total;
}

/* Tune the step, and return the mean of its log. */
static double tune_step(struct walk *walk, size_t n_steps)
{
    double log_sum = 0;
    for (size_t i = 0; i < n_steps; i++) {
        kernel_adapt(walk->kernel, walk_advance(walk, 1).accept_stat);
        log_sum += log(walk->kernel->step);
    }
    return log_sum / (double)n_steps;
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
static double fit_shape(const struct walk *walk, enum metric_kind kind, size_t n, double *draws,
                        double *gradients)
{
    struct kernel *kernel = walk->kernel;
    size_t d = kernel->target->dimension;
    vector_fill(d, 0, kernel->centre);
    for (size_t i = 0; i < n; i++)
        vector_axpy(d, 1 / (double)n, draws + i * d, kernel->centre);
    struct arena *scratch = arena_new();
    double *copy = arena_copy(scratch, draws, n, d * sizeof *draws), reach = kernel->reach;
    double change = walk->fits_metric ? metric_fit(&kernel->metric, kind, n, copy, gradients) : 1;
    kernel->reach = widest_sd(&kernel->metric, n, draws, copy);
    arena_free(scratch);
    return fmax(change, kernel->reach / reach);
}

/* Tune for a window of steps, and then fit the shape to them. Returns whether that had settled. */
static bool tune_shape(struct walk *walk, enum metric_kind kind, size_t n_steps, size_t spacing)
{
    struct kernel *kernel = walk->kernel;
    const struct position *position = &walk->position;
    size_t d = kernel->target->dimension, n = 0;
    spacing = MAX(spacing, 1 + n_steps / MAX(FIRST_WINDOW, MOST_WINDOW_VALUES / MAX(d, 1)));
    size_t n_looks = n_steps / spacing;
    struct arena *scratch = arena_new();
    double *draws = arena_vector(scratch, n_looks * d);
    double *gradients = arena_vector(scratch, n_looks * d);
    tune_step(walk, n_steps % spacing);
    for (size_t i = 0; i < n_looks; i++) {
        double before = position->log_density;
        tune_step(walk, spacing);
        /* A walk that sticks would teach the metric that its spot is the whole posterior. */
        if (position->log_density == before)
            continue;
        vector_copy(d, position->x, draws + n * d);
        if (walk->fits_metric)
            kernel->target->log_density(kernel->workspace, position->x, gradients + n * d);
        n += vector_finite(d, gradients + n * d);
    }
    bool settled = n >= FIRST_WINDOW / 5 && fit_shape(walk, kind, n, draws, gradients) < 1.5;
    arena_free(scratch);
    if (!settled)
        kernel->age = 0;
    plan(walk);
    return settled;
}

/* Leave the step at its average over most of a stretch. */
static void settle_step(struct walk *walk, size_t n_steps)
{
    tune_step(walk, n_steps / 5);
    double log_step = tune_step(walk, n_steps - n_steps / 5);
    if (n_steps && kernel_tunes_step(walk->kernel))
        walk->kernel->step = exp(log_step);
}

void walk_warm_up(struct walk *walk, const struct warmup_options *options)
{
    size_t spacing = (size_t)fmin(ceil(walk->kernel->lag / 2), MOST_SPACING);
    size_t total = options->iterations;
    if (total == WARMUP_AUTO) {
        tune_step(walk, SETTLING * spacing);
        for (size_t window = FIRST_WINDOW; window <= LONGEST_WINDOW; window *= 2)
            if (tune_shape(walk, options->metric, window * spacing, spacing))
                break;
        settle_step(walk, LAST_STRETCH * spacing);
    } else {
        size_t first = total / 10, last = total * 3 / 10, left = total - first - last;
        tune_step(walk, first);
        for (size_t window = FIRST_WINDOW * spacing, length; left; left -= length, window *= 2) {
            length = left < 3 * window ? left : window;
            tune_shape(walk, options->metric, length, spacing);
        }
        settle_step(walk, last);
    }
}
