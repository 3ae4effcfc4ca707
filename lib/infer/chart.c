#include "infer/chart.h"

#include "infer/comb.h"
#include "infer/ridge.h"
#include "num/linalg.h"
#include "num/optimize.h"
#include "num/vector.h"

#include <math.h>

enum {
    MOST_CLIMBING_STEPS = 500,
    MOST_WARPS = 40,
    HOPELESS_DEPTH = 50,
    COMBINGS = 2,
    MOST_ACROSS_RIDGE = 10,
    MOST_PROBES = 300,
    KRYLOV_DEPTH = 3 /* the leading coordinates, what they couple to, and what that couples to */
};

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

static void point_along_axis(struct chart *chart, size_t coordinate)
{
    vector_fill(chart->target->dimension, 0, chart->direction);
    chart->direction[coordinate] = 1;
}

/* The sd of one coordinate given the others: the distance at which the density falls by a half.
 * Unlike a second derivative, that also serves at a kink. */
static double conditional_sd(struct chart *chart, size_t coordinate, double top)
{
    point_along_axis(chart, coordinate);
    double distance = 0.1 * chart->target->spread[coordinate];
    for (int trial = 0; trial < 30; trial++) {
        double fall = 2 * top - along(chart, distance) - along(chart, -distance);
        if (fall > 0.05 && fall < 2)
            return distance / sqrt(fall);
        distance *= fall <= 0 ? 10 : fmin(fmax(0.7 / sqrt(fall), 0.05), 10);
    }
    return 1;
}

/* Minus the Hessian times v, both in the scaled coordinates. */
static bool curvature_along(struct chart *chart, const double *v, double *product)
{
    const double step = 0.05;
    size_t d = chart->target->dimension;
    vector_multiply(d, v, chart->metric.scales, chart->direction);
    vector_fill(d, 0, product);
    for (int side = -1; side <= 1; side += 2) {
        if (!isfinite(along(chart, side * step)))
            return false;
        vector_axpy(d, -side / (2 * step), chart->gradient, product);
    }
    vector_multiply(d, product, chart->metric.scales, product);
    return true;
}

/* Replace a symmetric curvature by its inverse, leaving alone directions in which there is none. */
static bool invert_curvature(struct arena *scratch, size_t k, double *matrix)
{
    double *values = NEW(scratch, double, k), *root = arena_vector(scratch, k * k);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < i; j++)
            matrix[i * k + j] = matrix[j * k + i] = (matrix[i * k + j] + matrix[j * k + i]) / 2;
    if (!matrix_eigen(k, matrix, values))
        return false;
    for (size_t j = 0; j < k; j++)
        for (size_t i = 0; i < k; i++)
            root[i * k + j] = matrix[j * k + i] / (values[j] > 1e-10 ? sqrt(values[j]) : 1);
    matrix_multiply_transposed(k, k, k, root, root, matrix);
    return true;
}

/* Whiten within a Krylov space of the Hessian that grows from the leading coordinates. That is the
 * whole space if it is small, and otherwise costs nothing in the dimension. */
static void whiten(struct chart *chart)
{
    size_t d = chart->target->dimension;
    size_t n_seeds = MIN(chart->target->n_unscaled + chart->target->n_coupled, MOST_PROBES);
    size_t most = MIN(d, MIN(KRYLOV_DEPTH * n_seeds, MOST_PROBES)), k = n_seeds;
    struct arena *scratch = arena_new();
    double *basis = arena_vector(scratch, most * d), *products = arena_vector(scratch, most * d);
    for (size_t i = 0; i < n_seeds; i++)
        basis[i * d + i] = 1;

    bool finite = true;
    for (size_t i = 0; finite && i < k; i++) {
        finite = curvature_along(chart, basis + i * d, products + i * d);
        if (finite && k < most) {
            vector_copy(d, products + i * d, basis + k * d);
            k += matrix_extend_basis(k, d, basis, 0.05);
        }
    }
    double *within = arena_vector(scratch, k * k);
    matrix_multiply_transposed(k, d, k, basis, products, within);
    if (finite && invert_curvature(scratch, k, within))
        metric_set_covariance(&chart->metric, k, basis, within, 1.02);
    arena_free(scratch);
}

/* One sd of a coordinate, with the others at their conditional means. */
static struct line aim(struct chart *chart, size_t coordinate)
{
    point_along_axis(chart, coordinate);
    metric_apply_transposed(&chart->metric, chart->direction);
    metric_apply(&chart->metric, chart->direction);
    vector_scale(chart->target->dimension, 1 / sqrt(chart->direction[coordinate]),
                 chart->direction);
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

/* A mode that is far below the target's centre has no mass, and would only trap the chain. */
static struct optimum climb(struct chart *chart)
{
    const struct target *target = chart->target;
    size_t steps = target->has_false_mode ? 0 : MOST_CLIMBING_STEPS;
    struct optimum mode = maximize(&chart->guide, chart->origin, 1e-4, steps);
    if (!steps || !(target->log_density(chart->workspace, target->centre, chart->gradient) >
                    mode.value + HOPELESS_DEPTH + (double)target->dimension / 2))
        return mode;
    vector_copy(target->dimension, target->centre, chart->origin);
    return maximize(&chart->guide, chart->origin, 1e-4, steps);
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
    *chart = (struct chart){
        .target = target,
        .workspace = workspace,
        .guide = {d, target->log_density, workspace},
        .origin = COPY(arena, double, target->has_false_mode ? target->centre : start, d),
        .metric = metric_new(arena, d),
        .x = arena_vector(arena, d),
        .gradient = arena_vector(arena, d),
        .direction = arena_vector(arena, d)};
    struct optimum mode = climb(chart);
    chart->has_mode = mode.converged || target->has_false_mode;
    if (!chart->has_mode) {
        vector_copy(d, start, chart->origin);
        scale_by_slopes(chart);
        return chart;
    }
    if (!target->has_false_mode)
        comb_strands(arena, chart, &mode.value);
    for (size_t i = 0; i < target->n_unscaled; i++)
        chart->metric.scales[i] = conditional_sd(chart, i, mode.value);
    if (kind != METRIC_DIAGONAL)
        whiten(chart);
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
    return (struct bell){chart->origin, chart->metric, INFINITY, NULL};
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
