#include "infer/transform/reparam.h"

#include "infer/mode/mode.h"
#include "infer/transform/effect-warp.h"
#include "infer/transform/ridge.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_CLIMBING_STEPS = 500, MOST_WARPS = 40, WARPING_ROUNDS = 2, MOST_ACROSS_RIDGE = 10 };

/* A ridge is traced if it promises this much, and followed if it reaches this much further. */
static const double LEAST_PROMISE = 3, LEAST_FURTHER = 1.5;

/* What a climb may leave of the height: an offset of a seventieth of an sd at the mode, and a
 * twentieth for a blur. */
static const double MODE_TOLERANCE = 1e-4, BLUR_TOLERANCE = 1e-3;

/* A first guess at an sd, as a share of the spread of starts. */
static const double SD_IN_SPREAD = 0.2;

struct skew {
    size_t coordinate;
    double sd;
    struct warp warp;
    struct warped last; /* at the last point */
};

struct reparam {
    const struct target *target;
    void *workspace;
    struct objective
        guide; /* what the reparameterisation is fitted to: the target, or its effect warp's blur */
    struct effect_warp *effect_warp; /* or NULL */
    bool has_mode;
    double *origin;
    struct metric metric;
    size_t n_skews;
    struct skew *skews;
    struct warp *drifts; /* or NULL: how each coordinate follows the only skew along a ridge */
    double drift_slopes[MOST_ACROSS_RIDGE]; /* at the last point */
    double *x, *gradient, *direction;       /* scratch */
};

static double guide_height(struct reparam *reparam)
{
    return reparam->effect_warp
               ? reparam->guide.evaluate(reparam->guide.context, reparam->x, reparam->gradient)
               : target_height(reparam->target, reparam->workspace, reparam->x, reparam->gradient);
}

/* The log density at origin + t direction. */
static double along(void *context, double t)
{
    struct reparam *reparam = context;
    size_t d = reparam->target->dimension;
    vector_add_scaled(d, reparam->origin, t, reparam->direction, reparam->x);
    return guide_height(reparam);
}

static void fit_metric(struct arena *arena, struct reparam *reparam, double top,
                       enum metric_kind kind)
{
    struct target guide = target_like(reparam->target);
    guide.log_density = reparam->guide.evaluate;
    struct climber climber = climber_new(arena, &guide, reparam->guide.context);
    for (size_t i = 0; i < guide.n_unscaled; i++)
        reparam->metric.scales[i] = SD_IN_SPREAD * guide.spread[i];
    struct mode mode = {reparam_mvt(reparam), top, false};
    mode_scale(&climber, &mode);
    if (kind != METRIC_DIAGONAL)
        mode_whiten(&climber, &mode);
    reparam->metric = mode.mvt.metric;
}

static struct ridge_line aim(struct reparam *reparam, size_t coordinate)
{
    metric_aim(&reparam->metric, coordinate, reparam->direction);
    return (struct ridge_line){&reparam->guide, &reparam->metric, reparam->origin,
                               reparam->direction, coordinate};
}

static double reach(const struct warp *warp)
{
    return warp_apply(warp, 3).value - warp_apply(warp, -3).value;
}

struct curve {
    struct reparam *reparam;
    struct skew skew;
};

/* Under a warp the other coordinates follow y and not t, and so go less far along a long tail. */
static double along_curve(void *context, double t)
{
    const struct curve *curve = context;
    struct reparam *reparam = curve->reparam;
    size_t i = curve->skew.coordinate;
    double y = warp_invert(&curve->skew.warp, t) - warp_invert(&curve->skew.warp, 0);
    vector_add_scaled(reparam->target->dimension, reparam->origin, fabs(y) < fabs(t) ? y : t,
                      reparam->direction, reparam->x);
    reparam->x[i] = reparam->origin[i] + t * curve->skew.sd;
    return guide_height(reparam);
}

static void fit_skew(struct arena *arena, struct reparam *reparam, size_t coordinate)
{
    struct curve curve = {reparam,
                          {coordinate, .sd = aim(reparam, coordinate).direction[coordinate]}};
    if (!warp_fit(&curve.skew.warp, along, reparam) || !warp_is_worthwhile(&curve.skew.warp))
        return;
    struct warp curved;
    if (warp_fit(&curved, along_curve, &curve) && reach(&curved) > reach(&curve.skew.warp))
        curve.skew.warp = curved;
    *PUSH(arena, reparam->skews, reparam->n_skews) = curve.skew;
}

/* Follow the ridge that reaches furthest beyond its straight line, if any does by much. */
static void fit_ridge(struct arena *arena, struct reparam *reparam)
{
    size_t d = reparam->target->dimension;
    double furthest = LEAST_FURTHER;
    for (size_t i = 0; d <= MOST_ACROSS_RIDGE && i < reparam->target->n_unscaled; i++) {
        struct ridge_line line = aim(reparam, i);
        struct skew skew = {i, .sd = line.direction[i]};
        struct warp straight, drifts[MOST_ACROSS_RIDGE];
        if (!(ridge_promise(&line) > LEAST_PROMISE) || !warp_fit(&straight, along, reparam) ||
            !ridge_fit(&line, &skew.warp, drifts))
            continue;
        if (!(reach(&skew.warp) > furthest * reach(&straight)))
            continue;
        furthest = reach(&skew.warp) / reach(&straight);
        reparam->n_skews = 1;
        reparam->skews = COPY(arena, struct skew, &skew, 1);
        reparam->drifts = COPY(arena, struct warp, drifts, d);
    }
}

/* Scale the leading coordinates by their slopes, which is all that one point can tell. */
static void scale_by_slopes(struct reparam *reparam)
{
    reparam->target->log_density(reparam->workspace, reparam->origin, reparam->gradient);
    for (size_t i = 0; i < reparam->target->n_unscaled; i++)
        reparam->metric.scales[i] =
            fmin(reparam->target->spread[i], 1 / sqrt(fabs(reparam->gradient[i])));
}

/* Warp the target's independent blocks if they need it. That moves the mode, and so their shapes.
 */
static void warp_effects(struct arena *arena, struct reparam *reparam, double *top)
{
    size_t d = reparam->target->dimension;
    for (int round = 0; round < WARPING_ROUNDS; round++) {
        vector_copy(d, reparam->origin, reparam->x);
        if (reparam->effect_warp)
            effect_warp_apply(reparam->effect_warp, reparam->x);
        struct effect_warp *effect_warp =
            effect_warp_new(arena, reparam->target, reparam->workspace, reparam->x);
        if (!effect_warp)
            return;
        struct objective blur = {d, effect_warp_blur, effect_warp};
        struct optimum mode = maximize(&blur, reparam->x, BLUR_TOLERANCE, MOST_CLIMBING_STEPS);
        if (!mode.converged)
            return;
        reparam->effect_warp = effect_warp;
        reparam->guide = blur;
        vector_copy(d, reparam->x, reparam->origin);
        *top = mode.value;
    }
}

struct reparam *reparam_new(struct arena *arena, const struct target *target, void *workspace,
                            const double *start, enum metric_kind kind)
{
    size_t d = target->dimension;
    struct reparam *reparam = NEW(arena, struct reparam, 1);
    *reparam = (struct reparam){.target = target,
                                .workspace = workspace,
                                .guide = {d, target->log_density, workspace},
                                .origin = COPY(arena, double, start, d),
                                .metric = metric_new(arena, d),
                                .x = arena_vector(arena, d),
                                .gradient = arena_vector(arena, d),
                                .direction = arena_vector(arena, d)};
    struct optimum mode = maximize(&reparam->guide, reparam->origin, MODE_TOLERANCE,
                                   target->has_false_mode ? 0 : MOST_CLIMBING_STEPS);
    reparam->has_mode = mode.converged || target->has_false_mode;
    if (!reparam->has_mode) {
        vector_copy(d, start, reparam->origin);
        scale_by_slopes(reparam);
        return reparam;
    }
    if (!target->has_false_mode)
        warp_effects(arena, reparam, &mode.value);
    fit_metric(arena, reparam, mode.value, kind);
    if (kind != METRIC_DIAGONAL && !target->has_false_mode)
        fit_ridge(arena, reparam);
    for (size_t i = 0; !reparam->drifts && i < MIN(target->n_unscaled, MOST_WARPS); i++)
        fit_skew(arena, reparam, i);
    return reparam;
}

struct reparam *reparam_copy(struct arena *arena, const struct reparam *reparam, void *workspace)
{
    struct reparam *copy = COPY(arena, struct reparam, reparam, 1);
    copy->skews = COPY(arena, struct skew, reparam->skews, reparam->n_skews);
    copy->workspace = workspace;
    copy->x = arena_vector(arena, reparam->target->dimension);
    copy->effect_warp = reparam->effect_warp ? effect_warp_copy(arena, reparam->effect_warp) : NULL;
    return copy;
}

bool reparam_has_mode(const struct reparam *reparam)
{
    return reparam->has_mode;
}

struct mvt reparam_mvt(const struct reparam *reparam)
{
    return (struct mvt){reparam->origin, reparam->metric, INFINITY, NULL, 0};
}

static struct warped drift_at(const struct reparam *reparam, size_t i, const double *unwarped)
{
    return warp_apply(&reparam->drifts[i],
                      unwarped[reparam->skews->coordinate] / reparam->skews->sd);
}

double reparam_to_target(struct reparam *reparam, const double *y, double *x)
{
    size_t d = reparam->target->dimension;
    double log_jacobian = 0;
    vector_copy(d, y, x);
    metric_apply(&reparam->metric, x);
    for (size_t i = 0; reparam->drifts && i < d; i++) {
        struct warped drift = drift_at(reparam, i, x);
        x[i] += drift.value;
        reparam->drift_slopes[i] = drift.slope;
    }
    for (size_t k = 0; k < reparam->n_skews; k++) {
        struct skew *skew = &reparam->skews[k];
        skew->last = warp_apply(&skew->warp, x[skew->coordinate] / skew->sd);
        x[skew->coordinate] = skew->sd * skew->last.value;
        log_jacobian += log(skew->last.slope);
    }
    vector_axpy(d, 1, reparam->origin, x);
    return log_jacobian + (reparam->effect_warp ? effect_warp_apply(reparam->effect_warp, x) : 0);
}

void reparam_from_target(const struct reparam *reparam, const double *x, double *y)
{
    size_t d = reparam->target->dimension;
    vector_copy(d, x, y);
    if (reparam->effect_warp)
        effect_warp_invert(reparam->effect_warp, y);
    vector_axpy(d, -1, reparam->origin, y);
    for (size_t k = 0; k < reparam->n_skews; k++) {
        const struct skew *skew = &reparam->skews[k];
        y[skew->coordinate] = skew->sd * warp_invert(&skew->warp, y[skew->coordinate] / skew->sd);
    }
    for (size_t i = 0; reparam->drifts && i < d; i++)
        y[i] -= drift_at(reparam, i, y).value;
    metric_invert(&reparam->metric, y);
}

/* Carry a gradient at the last point back to y, and add the Jacobian's. */
static inline void pull_back(const struct reparam *reparam, double *gradient)
{
    if (reparam->effect_warp)
        effect_warp_pull_back(reparam->effect_warp, gradient);
    for (size_t k = 0; k < reparam->n_skews; k++) {
        const struct skew *skew = &reparam->skews[k];
        double *partial = &gradient[skew->coordinate];
        *partial = *partial * skew->last.slope + skew->last.bend / skew->sd;
    }
    if (reparam->drifts)
        gradient[reparam->skews->coordinate] +=
            vector_dot(reparam->target->dimension, reparam->drift_slopes, gradient) /
            reparam->skews->sd;
    metric_apply_transposed(&reparam->metric, gradient);
}

double reparam_log_density(struct reparam *reparam, const double *y, double *gradient)
{
    double log_jacobian = reparam_to_target(reparam, y, reparam->x);
    double log_density = reparam->target->log_density(reparam->workspace, reparam->x, gradient);
    pull_back(reparam, gradient);
    return log_density + log_jacobian;
}

static double whole_density(void *reparam, const double *y, double *gradient)
{
    return reparam_log_density(reparam, y, gradient);
}

static double batch_density(void *workspace, struct batch batch, const double *y, double *gradient)
{
    struct reparam *reparam = workspace;
    double log_jacobian = reparam_to_target(reparam, y, reparam->x);
    double log_density =
        reparam->target->batch_density(reparam->workspace, batch, reparam->x, gradient);
    if (!batch.value_only)
        pull_back(reparam, gradient);
    return log_density + log_jacobian;
}

const struct target *reparam_as_target(struct arena *arena, const struct reparam *reparam)
{
    const struct target *under = reparam->target;
    struct target target = {.dimension = under->dimension,
                            .n_unscaled = under->n_unscaled,
                            .n_coupled = under->n_coupled,
                            .log_density = whole_density,
                            .batch_density = under->batch_density ? batch_density : NULL,
                            .n_rows = under->n_rows};
    return COPY(arena, struct target, &target, 1);
}
