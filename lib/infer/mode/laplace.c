#include "infer/mode/laplace.h"

#include "infer/mode/blur.h"
#include "infer/sweep.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_STEPS = 1000, MOST_PASSES = 12 };

/* A target, seen in the coordinates z of an mvt. */
struct view {
    struct climber climber;
    struct mvt *mvt;
};

static struct view view_new(struct arena *arena, const struct target *target, struct mvt *mvt)
{
    return (struct view){climber_new(arena, target, target->workspace_new(target->model, arena)),
                         mvt};
}

/* Leaves the gradient in z with the climber. */
static double along_axis(struct view *view, size_t axis, double distance)
{
    struct climber *climber = &view->climber;
    vector_fill(climber->target->dimension, 0, climber->x);
    climber->x[axis] = distance;
    mvt_place(view->mvt, climber->x);
    double height = climber_slope(climber, climber->x);
    metric_apply_transposed(&view->mvt->metric, climber->gradient);
    return height;
}

static double climb(struct view *view)
{
    struct climb exact = {&view->mvt->metric, 1e-12, MOST_STEPS, NULL, NULL};
    return climber_climb(&view->climber, &exact, view->mvt->centre).value;
}

/* Minus the Hessian at the centre, by differences of the gradient. */
static bool measure_curvature(struct view *view, double *curvature)
{
    const double step = 1e-3;
    size_t d = view->mvt->metric.dimension;
    struct arena *scratch = arena_new();
    double *points = arena_vector(scratch, 2 * d * d),
           *gradients = arena_vector(scratch, 2 * d * d);
    double *heights = arena_vector(scratch, 2 * d);
    for (size_t i = 0; i < d; i++) {
        points[i * d + i] = -step;
        points[(d + i) * d + i] = step;
    }
    for (size_t half = 0; half < 2 * d; half++)
        mvt_place(view->mvt, points + half * d);
    target_evaluate(view->climber.target, view->climber.workspace, 2 * d, points, heights,
                    gradients);
    vector_copy(d * d, gradients, curvature);
    vector_axpy(d * d, -1, gradients + d * d, curvature);
    vector_scale(d * d, 0.5 / step, curvature);
    for (size_t i = 0; i < d; i++)
        metric_apply_transposed(&view->mvt->metric, curvature + i * d);
    bool finite = vector_finite(2 * d, heights) && vector_finite(d * d, curvature);
    arena_free(scratch);
    return finite;
}

/* Give the mvt this curvature, which is overwritten, taking its size where it is negative. Sets
 * *trusted if it was positive, and near enough to the mvt's own to have been measured well. */
static bool reshape(struct arena *scratch, struct mvt *mvt, double *curvature, bool *trusted)
{
    size_t d = mvt->metric.dimension;
    double *sds = NEW(scratch, double, d), *values = NEW(scratch, double, d);
    *trusted = true;
    for (size_t i = 0; i < d; i++) {
        double own = curvature[i * d + i];
        *trusted &= own > 0.5 && own < 2;
        sds[i] = own ? 1 / sqrt(fabs(own)) : 1;
        for (size_t j = 0; j <= i; j++)
            curvature[i * d + j] = curvature[j * d + i] =
                (curvature[i * d + j] + curvature[j * d + i]) / 2 * sds[i] * sds[j];
    }
    if (!matrix_eigen(d, curvature, values))
        return false;
    *trusted &= values[0] > 0.01;
    for (size_t k = 0; k < d; k++) {
        double *axis = curvature + k * d;
        vector_multiply(d, axis, sds, axis);
        vector_scale(d, 1 / sqrt(fmax(fabs(values[k]), 1e-8)), axis);
        metric_apply(&mvt->metric, axis);
    }
    return mvt_set_axes(mvt, curvature);
}

/* Newton's method, which also finishes climbs that bad scaling or rounding has stopped. */
static bool settle(struct arena *scratch, struct view *view)
{
    struct mvt *mvt = view->mvt;
    size_t d = view->mvt->metric.dimension;
    double *curvature = arena_vector(scratch, d * d);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        bool trusted;
        if (!measure_curvature(view, curvature) || !reshape(scratch, mvt, curvature, &trusted))
            return false;
        along_axis(view, 0, 0);
        double distance = sqrt(vector_dot(d, view->climber.gradient, view->climber.gradient));
        if (distance < 0.1) {
            mvt_place(mvt, view->climber.gradient);
            vector_copy(d, view->climber.gradient, mvt->centre);
        } else {
            climb(view);
        }
        if (trusted && distance < 1e-4)
            return true;
    }
    return false;
}

void laplace_refine(struct arena *arena, const struct target *target, struct mode *mode)
{
    size_t d = target->dimension;
    struct arena *scratch = arena_new();
    struct target blurred = target_blurred(target);
    struct view view = view_new(scratch, target->has_false_mode ? &blurred : target, &mode->mvt);
    mode->height = climb(&view);
    if (isfinite(mode->height) && d <= MVT_MOST_DENSE && !target->n_stepped) {
        struct mvt trial = mvt_copy(arena, &mode->mvt);
        view.mvt = &trial;
        if (settle(scratch, &view))
            *mode = (struct mode){trial, along_axis(&view, 0, 0), true};
    }
    arena_free(scratch);
}

struct mode_set laplace_mode_near_centre(struct arena *arena, const struct target *target)
{
    struct mode_search search = mode_search_new(arena, target, RANK_BY_MASS);
    mode_search_climb(&search, target->centre, NULL);
    struct mode_set modes = mode_search_result(&search);
    if (modes.count)
        laplace_refine(arena, target, modes.items);
    return modes;
}

struct mode_set laplace_modes(struct arena *arena, const struct target *target, enum mode_rank rank,
                              struct random *random)
{
    struct mode_set modes = modes_find(arena, target, 0, NULL, random);
    for (size_t k = 0; k < modes.count; k++)
        laplace_refine(arena, target, &modes.items[k]);
    modes_sort(modes.count, modes.items, rank);
    return modes;
}

void laplace_split(struct arena *arena, const struct target *target, struct mvt *mvt)
{
    static const double distances[] = {0.5, 1, 2, 3, 4.5, 6};
    size_t d = target->dimension;
    struct arena *scratch = arena_new();
    struct view view = view_new(scratch, target, mvt);
    double top = along_axis(&view, 0, 0), df = mvt->df;
    mvt->split = arena_alloc(arena, d, sizeof *mvt->split);
    for (size_t half = 0; half < 2 * d; half++) {
        double scale = 0.1;
        for (size_t k = 0; k < LENGTH(distances); k++) {
            double fall =
                top - along_axis(&view, half / 2, half % 2 ? distances[k] : -distances[k]);

            /* The squared distance at which one coordinate of the mvt has fallen as far. */
            double squared = isinf(df) ? 2 * fall : df * expm1(2 * fall / (df + 1));
            scale = fmax(scale, distances[k] / sqrt(squared));
        }
        mvt->split[half / 2][half % 2] = fmin(scale, 10);
    }
    arena_free(scratch);
}
