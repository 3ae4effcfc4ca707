#include "infer/walk.h"

#include "num/vector.h"

#include <math.h>

/* These count looks at the walk, which are a few steps apart if the kernel is slow. */
enum { SETTLING = 20, FIRST_WINDOW = 50, LONGEST_WINDOW = 400, LAST_STRETCH = 100 };
enum { MOST_SPACING = 40, MOST_WINDOW_VALUES = 1 << 22 };

static void take_point(struct walk *walk)
{
    if (walk->chart)
        chart_from_target(walk->chart, walk->section->point, walk->position.x);
    else
        vector_copy(walk->section->target.dimension, walk->section->point, walk->position.x);
    kernel_evaluate(walk->kernel, &walk->position);
}

bool walk_start(struct arena *arena, struct walk *walk, const struct kernel_type *type,
                const struct kernel_options *options)
{
    struct section *section = walk->section;
    walk->kernel = walk->chart ? kernel_new(arena, type, chart_as_target(arena, walk->chart),
                                            walk->chart, options)
                               : kernel_new(arena, type, &section->target, section, options);
    walk->position = position_new(arena, section->target.dimension);
    take_point(walk);
    return isfinite(walk->position.log_density);
}

double walk_show(struct walk *walk)
{
    if (walk->chart)
        return walk->position.log_density -
               chart_to_target(walk->chart, walk->position.x, walk->section->point);
    vector_copy(walk->section->target.dimension, walk->position.x, walk->section->point);
    return walk->position.log_density;
}

struct move walk_advance(struct walk *walk, size_t count)
{
    struct section *section = walk->section;
    struct move total = {0};
    for (size_t i = 0; i < count; i++) {
        if (section->whole->jump) {
            walk_show(walk);
            section->whole->jump(section->workspace, section->point, walk->random);
            take_point(walk);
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

/* The largest sd of a coordinate under the metric. The rows are overwritten. */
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
    return sqrt(widest);
}

/* Refit the metric and the reach to a window of steps; returns the factor by which they changed. */
static double tune_shape(struct walk *walk, enum metric_kind kind, size_t n_steps, size_t spacing)
{
    struct kernel *kernel = walk->kernel;
    const struct target *target = kernel->target;
    size_t d = target->dimension, n = 0;
    spacing = MAX(spacing, 1 + n_steps / MAX(FIRST_WINDOW, MOST_WINDOW_VALUES / d));
    size_t n_looks = n_steps / spacing;
    struct arena *scratch = arena_new();
    double *draws = arena_vector(scratch, n_looks * d),
           *slopes = arena_vector(scratch, n_looks * d);
    bool fitted = !kernel->options.metric;
    for (size_t i = 0; i < n_looks; i++) {
        double before = walk->position.log_density;
        tune_step(walk, spacing);
        /* A walk that sticks would teach the metric that its spot is the whole posterior. */
        if (walk->position.log_density == before)
            continue;
        vector_copy(d, walk->position.x, draws + n * d);
        if (fitted)
            target->log_density(kernel->workspace, walk->position.x, slopes + n * d);
        n += vector_finite(d, slopes + n * d);
    }
    tune_step(walk, n_steps % spacing);
    double change = INFINITY;
    if (n >= FIRST_WINDOW / 5) {
        double *copy = COPY(scratch, double, draws, n *d), reach = kernel->reach;
        change = fitted ? metric_fit(&kernel->metric, kind, n, copy, slopes) : 1;
        kernel->reach = widest_sd(&kernel->metric, n, draws, copy);
        change = fmax(change, kernel->reach / reach);
    }
    if (change > 1.5)
        kernel->age = 0;
    arena_free(scratch);
    return change;
}

/* Leave the step at its average over most of a stretch. */
static void settle_step(struct walk *walk, size_t n_steps)
{
    tune_step(walk, n_steps / 5);
    if (n_steps && !walk->kernel->options.step)
        walk->kernel->step = exp(tune_step(walk, n_steps - n_steps / 5));
    else
        tune_step(walk, n_steps - n_steps / 5);
}

void walk_warm_up(struct walk *walk, const struct warmup_options *options)
{
    size_t spacing = (size_t)fmin(ceil(walk->kernel->lag / 2), MOST_SPACING);
    size_t total = options->iterations;
    if (total == WARMUP_AUTO) {
        tune_step(walk, SETTLING * spacing);
        for (size_t window = FIRST_WINDOW; window <= LONGEST_WINDOW; window *= 2)
            if (tune_shape(walk, options->metric, window * spacing, spacing) < 1.5)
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
    walk->kernel->n_steps = 0;
}
