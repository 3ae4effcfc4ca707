#include "infer/transform/reparam.h"

#include "infer/mode/mode.h"
#include "infer/transform/effect-warp.h"
#include "infer/transform/ridge.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_CLIMBING_STEPS = 500, MOST_WARPS = 40, COMBINGS = 2, MOST_ACROSS_RIDGE = 10 };

/* A ridge is traced if it promises this much, and followed if it reaches this much further. */
static const double LEAST_PROMISE = 3, LEAST_FURTHER = 1.5;

struct skew {
    size_t coordinate;
    double sd;
    struct warp warp;
    struct warped last; /* at the last point */
};

struct chart {
    const struct target *target;
    void *workspace;
    struct objective guide; /* what the chart is fitted to: the target, or its comb's blur */
    struct comb *comb;      /* or NULL */
    bool has_mode;
    double *origin;
    struct metric metric;
    size_t n_skews;
    struct skew *skews;
    struct warp *drifts; /* or NULL: how each coordinate follows the only skew along a ridge */
    double drift_slopes[MOST_ACROSS_RIDGE]; /* at the last point */
    double *x, *gradient, *direction;       /* scratch */
};

/* The log density at origin + t direction; its gradient is left in the chart. */
static double along(void *context, double t)
{
    struct chart *chart = context;
    size_t d = chart->target->dimension;
    vector_add_scaled(d, chart->origin, t, chart->direction, chart->x);
    return chart->guide.evaluate(chart->guide.context, chart->x, chart->gradient);
}

static void fit_metric(struct arena *arena, struct chart *chart, double top, enum metric_kind kind)
{
    struct target guide = target_like(chart->target);
    guide.log_density = chart->guide.evaluate;
    struct climber climber = climber_new(arena, &guide, chart->guide.context);
    for (size_t i = 0; i < guide.n_unscaled; i++)
        chart->metric.scales[i] = 0.2 * guide.spread[i];
    struct mode mode = {chart_bell(chart), top, false};
    mode_scale(&climber, &mode);
    if (kind != METRIC_DIAGONAL)
        mode_whiten(&climber, &mode);
    chart->metric = mode.bell.metric;
}

static struct line aim(struct chart *chart, size_t coordinate)
{
    metric_aim(&chart->metric, coordinate, chart->direction);
    return (struct line){&chart->guide, &chart->metric, chart->origin, chart->direction,
                         coordinate};
}

static void fit_skew(struct arena *arena, struct chart *chart, size_t coordinate)
{
    struct skew skew = {coordinate, .sd = aim(chart, coordinate).direction[coordinate]};
    if (warp_fit(&skew.warp, along, chart) && warp_is_worthwhile(&skew.warp))
        *PUSH(arena, chart->skews, chart->n_skews) = skew;
}

static double reach(const struct warp *warp)
{
    return warp_apply(warp, 3).value - warp_apply(warp, -3).value;
}

/* Follow the ridge that reaches furthest beyond its straight line, if any does by much. */
static void fit_ridge(struct arena *arena, struct chart *chart)
{
    size_t d = chart->target->dimension;
    double furthest = LEAST_FURTHER;
    for (size_t i = 0; d <= MOST_ACROSS_RIDGE && i < chart->target->n_unscaled; i++) {
        struct line line = aim(chart, i);
        struct skew skew = {i, .sd = line.direction[i]};
        struct warp straight, drifts[MOST_ACROSS_RIDGE];
        if (!(ridge_promise(&line) > LEAST_PROMISE) || !warp_fit(&straight, along, chart) ||
            !ridge_fit(&line, &skew.warp, drifts))
            continue;
        if (!(reach(&skew.warp) > furthest * reach(&straight)))
            continue;
        furthest = reach(&skew.warp) / reach(&straight);
        chart->n_skews = 1;
        chart->skews = COPY(arena, struct skew, &skew, 1);
        chart->drifts = COPY(arena, struct warp, drifts, d);
    }
}

/* Scale the leading coordinates by their slopes, which is all that one point can tell. */
static void scale_by_slopes(struct chart *chart)
{
    chart->target->log_density(chart->workspace, chart->origin, chart->gradient);
    for (size_t i = 0; i < chart->target->n_unscaled; i++)
        chart->metric.scales[i] =
            fmin(chart->target->spread[i], 1 / sqrt(fabs(chart->gradient[i])));
}

/* Warp the target's strands if they need it. That moves the mode, and so their shapes. */
static void comb_strands(struct arena *arena, struct chart *chart, double *top)
{
    size_t d = chart->target->dimension;
    for (int round = 0; round < COMBINGS; round++) {
        vector_copy(d, chart->origin, chart->x);
        if (chart->comb)
            comb_apply(chart->comb, chart->x);
        struct comb *comb = comb_new(arena, chart->target, chart->workspace, chart->x);
        if (!comb)
            return;
        struct objective blur = {d, comb_blur, comb};
        struct optimum mode = maximize(&blur, chart->x, 1e-3, MOST_CLIMBING_STEPS);
        if (!mode.converged)
            return;
        chart->comb = comb;
        chart->guide = blur;
        vector_copy(d, chart->x, chart->origin);
        *top = mode.value;
    }
}

struct chart *chart_new(struct arena *arena, const struct target *target, void *workspace,
                        const double *start, enum metric_kind kind)
{
    size_t d = target->dimension;
    struct chart *chart = NEW(arena, struct chart, 1);
    *chart = (struct chart){.target = target,
                            .workspace = workspace,
                            .guide = {d, target->log_density, workspace},
                            .origin = COPY(arena, double, start, d),
                            .metric = metric_new(arena, d),
                            .x = arena_vector(arena, d),
                            .gradient = arena_vector(arena, d),
                            .direction = arena_vector(arena, d)};
    struct optimum mode = maximize(&chart->guide, chart->origin, 1e-4,
                                   target->has_false_mode ? 0 : MOST_CLIMBING_STEPS);
    chart->has_mode = mode.converged || target->has_false_mode;
    if (!chart->has_mode) {
        vector_copy(d, start, chart->origin);
        scale_by_slopes(chart);
        return chart;
    }
    if (!target->has_false_mode)
        comb_strands(arena, chart, &mode.value);
    fit_metric(arena, chart, mode.value, kind);
    if (kind != METRIC_DIAGONAL && !target->has_false_mode)
        fit_ridge(arena, chart);
    for (size_t i = 0; !chart->drifts && i < MIN(target->n_unscaled, MOST_WARPS); i++)
        fit_skew(arena, chart, i);
    return chart;
}

bool chart_has_mode(const struct chart *chart)
{
    return chart->has_mode;
}

struct bell chart_bell(const struct chart *chart)
{
    return (struct bell){chart->origin, chart->metric, INFINITY, NULL, 0};
}

static struct warped drift_at(const struct chart *chart, size_t i, const double *unwarped)
{
    return warp_apply(&chart->drifts[i], unwarped[chart->skews->coordinate] / chart->skews->sd);
}

double chart_to_target(struct chart *chart, const double *y, double *x)
{
    size_t d = chart->target->dimension;
    double log_jacobian = 0;
    vector_copy(d, y, x);
    metric_apply(&chart->metric, x);
    for (size_t i = 0; chart->drifts && i < d; i++) {
        struct warped drift = drift_at(chart, i, x);
        x[i] += drift.value;
        chart->drift_slopes[i] = drift.slope;
    }
    for (size_t k = 0; k < chart->n_skews; k++) {
        struct skew *skew = &chart->skews[k];
        skew->last = warp_apply(&skew->warp, x[skew->coordinate] / skew->sd);
        x[skew->coordinate] = skew->sd * skew->last.value;
        log_jacobian += log(skew->last.slope);
    }
    vector_axpy(d, 1, chart->origin, x);
    return log_jacobian + (chart->comb ? comb_apply(chart->comb, x) : 0);
}

void chart_from_target(const struct chart *chart, const double *x, double *y)
{
    size_t d = chart->target->dimension;
    vector_copy(d, x, y);
    if (chart->comb)
        comb_invert(chart->comb, y);
    vector_axpy(d, -1, chart->origin, y);
    for (size_t k = 0; k < chart->n_skews; k++) {
        const struct skew *skew = &chart->skews[k];
        y[skew->coordinate] = skew->sd * warp_invert(&skew->warp, y[skew->coordinate] / skew->sd);
    }
    for (size_t i = 0; chart->drifts && i < d; i++)
        y[i] -= drift_at(chart, i, y).value;
    metric_invert(&chart->metric, y);
}

/* Carry a gradient at the last point back to y, and add the Jacobian's. */
static inline void pull_back(const struct chart *chart, double *gradient)
{
    if (chart->comb)
        comb_pull_back(chart->comb, gradient);
    for (size_t k = 0; k < chart->n_skews; k++) {
        const struct skew *skew = &chart->skews[k];
        double *partial = &gradient[skew->coordinate];
        *partial = *partial * skew->last.slope + skew->last.bend / skew->sd;
    }
    if (chart->drifts)
        gradient[chart->skews->coordinate] +=
            vector_dot(chart->target->dimension, chart->drift_slopes, gradient) / chart->skews->sd;
    metric_apply_transposed(&chart->metric, gradient);
}

double chart_log_density(struct chart *chart, const double *y, double *gradient)
{
    double log_jacobian = chart_to_target(chart, y, chart->x);
    double log_density = chart->target->log_density(chart->workspace, chart->x, gradient);
    pull_back(chart, gradient);
    return log_density + log_jacobian;
}

static double whole_density(void *chart, const double *y, double *gradient)
{
    return chart_log_density(chart, y, gradient);
}

static double batch_density(void *workspace, struct batch batch, const double *y, double *gradient)
{
    struct chart *chart = workspace;
    double log_jacobian = chart_to_target(chart, y, chart->x);
    double log_density = chart->target->batch_density(chart->workspace, batch, chart->x, gradient);
    if (!batch.value_only)
        pull_back(chart, gradient);
    return log_density + log_jacobian;
}

const struct target *chart_as_target(struct arena *arena, const struct chart *chart)
{
    const struct target *under = chart->target;
    struct target target = {.dimension = under->dimension,
                            .n_unscaled = under->n_unscaled,
                            .n_coupled = under->n_coupled,
                            .log_density = whole_density,
                            .batch_density = under->batch_density ? batch_density : NULL,
                            .n_rows = under->n_rows};
    return COPY(arena, struct target, &target, 1);
}
