#include "infer/peak.h"

#include "infer/sweep.h"
#include "num/linalg.h"
#include "num/optimize.h"
#include "num/special.h"
#include "num/vector.h"

enum { MOST_STEPS = 1000, MOST_PASSES = 12, N_STARTS = 24, N_COSTLY_STARTS = 6, COSTLY = 5000 };

/* A mode this far below the highest would have to be e^8 times as wide to hold 0.1% of the mass. */
static const double NEGLIGIBLE_DEPTH = 15;

/* A target, seen in the coordinates z of a bell. */
struct view {
    const struct target *target;
    void *workspace;
    struct bell *bell;
    double *x, *z, *gradient; /* scratch */
};

static struct view view_new(struct arena *arena, const struct target *target, struct bell *bell)
{
    size_t d = target->dimension;
    return (struct view){target,
                         target->workspace_new(target->model, arena),
                         bell,
                         arena_vector(arena, d),
                         arena_vector(arena, d),
                         arena_vector(arena, d)};
}

static double view_density(void *context, const double *z, double *gradient)
{
    struct view *view = context;
    vector_copy(view->target->dimension, z, view->x);
    bell_place(view->bell, view->x);
    double log_density = view->target->log_density(view->workspace, view->x, gradient);
    metric_apply_transposed(&view->bell->metric, gradient);
    return log_density;
}

static double along_axis(struct view *view, size_t axis, double distance)
{
    vector_fill(view->target->dimension, 0, view->z);
    view->z[axis] = distance;
    return view_density(view, view->z, view->gradient);
}

/* Climb from view->z, and leave the mode in view->x. */
static double climb(struct view *view, double tolerance)
{
    size_t d = view->target->dimension;
    struct objective objective = {.dimension = d, .evaluate = view_density, .context = view};
    double height = maximize(&objective, view->z, tolerance, MOST_STEPS).value;
    vector_copy(d, view->z, view->x);
    bell_place(view->bell, view->x);
    return height;
}

/* Minus the Hessian at the centre, by differences of the gradient. */
static bool measure_curvature(struct view *view, double *curvature)
{
    const double step = 1e-3;
    size_t d = view->target->dimension;
    struct arena *scratch = arena_new();
    double *points = arena_vector(scratch, 2 * d * d),
           *gradients = arena_vector(scratch, 2 * d * d);
    double *heights = arena_vector(scratch, 2 * d);
    for (size_t i = 0; i < d; i++) {
        points[i * d + i] = -step;
        points[(d + i) * d + i] = step;
    }
    for (size_t half = 0; half < 2 * d; half++)
        bell_place(view->bell, points + half * d);
    target_evaluate(view->target, view->workspace, 2 * d, points, heights, gradients);
    vector_copy(d * d, gradients, curvature);
    vector_axpy(d * d, -1, gradients + d * d, curvature);
    vector_scale(d * d, 0.5 / step, curvature);
    for (size_t i = 0; i < d; i++)
        metric_apply_transposed(&view->bell->metric, curvature + i * d);
    bool finite = vector_finite(2 * d, heights) && vector_finite(d * d, curvature);
    arena_free(scratch);
    return finite;
}

/* Give the bell this curvature, which is overwritten, taking its size where it is negative. Sets
 * *trusted if it was positive, and near enough to the bell's own to have been measured well. */
static bool reshape(struct arena *scratch, struct bell *bell, double *curvature, bool *trusted)
{
    size_t d = bell->metric.dimension;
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
        metric_apply(&bell->metric, axis);
    }
    return bell_set_axes(bell, curvature);
}

/* Newton's method, which also finishes climbs that bad scaling or rounding has stopped. */
static bool settle(struct arena *scratch, struct view *view)
{
    struct bell *bell = view->bell;
    size_t d = view->target->dimension;
    double *curvature = arena_vector(scratch, d * d);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        bool trusted;
        if (!measure_curvature(view, curvature) || !reshape(scratch, bell, curvature, &trusted))
            return false;
        along_axis(view, 0, 0);
        double distance = sqrt(vector_dot(d, view->gradient, view->gradient));
        if (distance < 0.1) {
            bell_place(bell, view->gradient);
            vector_copy(d, view->gradient, bell->centre);
        } else {
            climb(view, 1e-12);
            vector_copy(d, view->x, bell->centre);
        }
        if (trusted && distance < 1e-4)
            return true;
    }
    return false;
}

struct peak peak_find(struct arena *arena, const struct target *target, const double *start)
{
    size_t d = target->dimension;
    struct arena *scratch = arena_new();
    struct peak peak = {.bell = bell_new(arena, d, start)};
    struct view view = view_new(scratch, target, &peak.bell);
    peak.height = climb(&view, 1e-12);
    vector_copy(d, view.x, peak.bell.centre);
    struct bell bare = bell_new(arena, d, view.x);
    peak.smooth = isfinite(peak.height) && d <= BELL_MOST_DENSE && settle(scratch, &view);
    if (peak.smooth)
        peak.height = along_axis(&view, 0, 0);
    else
        peak.bell = bare;
    arena_free(scratch);
    return peak;
}

void target_scatter(const struct target *target, double spread, struct random *random, double *x)
{
    for (size_t i = 0; i < target->dimension; i++)
        x[i] = target->centre[i] + spread * target->spread[i] * (2 * random_uniform(random) - 1);
}

/* Whether the density dips on the way from one mode to another. */
static bool has_valley(struct view *view, struct mode a, struct mode b)
{
    static const double shares[] = {0.5, 0.25, 0.75, 0.1, 0.9};
    double floor = fmin(a.height, b.height) - 0.01 - 1e-12 * fabs(a.height);
    for (size_t k = 0; k < LENGTH(shares); k++) {
        for (size_t i = 0; i < view->target->dimension; i++)
            view->x[i] = a.x[i] + shares[k] * (b.x[i] - a.x[i]);
        if (!(view->target->log_density(view->workspace, view->x, view->gradient) > floor))
            return true;
    }
    return false;
}

/* Every other start is near the target's centre; the rest are 4 to 1000 sds from the peak. */
static void choose_start(struct view *view, size_t start, size_t n_starts, struct random *random)
{
    size_t d = view->target->dimension;
    double progress = (double)start / (double)n_starts;
    if (start % 2) {
        random_normals(random, d, view->z);
        vector_scale(d, 4 * pow(250, progress) / sqrt(vector_dot(d, view->z, view->z)), view->z);
        return;
    }
    target_scatter(view->target, 1 + 2 * progress, random, view->z);
    vector_axpy(d, -1, view->bell->centre, view->z);
    metric_invert(&view->bell->metric, view->z);
}

static void add_mode(struct arena *arena, struct survey *survey, struct view *view,
                     struct mode found)
{
    struct mode best = {survey->peak.bell.centre, survey->peak.height};
    if (!(found.height > best.height - NEGLIGIBLE_DEPTH))
        return;
    found.x = COPY(arena, double, found.x, view->target->dimension);
    bool apart = isfinite(best.height) && has_valley(view, found, best);
    for (size_t k = 0; apart && k < survey->n_rivals; k++)
        apart = has_valley(view, found, survey->rivals[k]);
    bool higher = found.height > best.height + 0.01;
    if (apart)
        *PUSH(arena, survey->rivals, survey->n_rivals) = higher ? best : found;
    if (higher)
        survey->peak = peak_find(arena, view->target, found.x);
}

struct survey peak_survey(struct arena *arena, const struct target *target, struct random *random)
{
    struct survey survey = {.peak = peak_find(arena, target, target->centre)};
    struct arena *scratch = arena_new();
    struct view view = view_new(scratch, target, &survey.peak.bell);
    bool costly = target->n_rows > COSTLY || target->dimension > BELL_MOST_DENSE / 10;
    size_t n_starts = target->log_concave ? 0 : costly ? N_COSTLY_STARTS : N_STARTS, kept = 0;
    for (size_t start = 0; start < n_starts; start++) {
        choose_start(&view, start, n_starts, random);
        double height = climb(&view, 1e-5);

        /* A climb that has stalled on a slope has found no mode. */
        view_density(&view, view.z, view.gradient);
        if (vector_dot(target->dimension, view.gradient, view.gradient) < 1 ||
            height > survey.peak.height)
            add_mode(arena, &survey, &view, (struct mode){view.x, height});
    }
    for (size_t k = 0; k < survey.n_rivals; k++)
        if (survey.rivals[k].height > survey.peak.height - NEGLIGIBLE_DEPTH)
            survey.rivals[kept++] = survey.rivals[k];
    survey.n_rivals = kept;
    arena_free(scratch);
    return survey;
}

double peak_log_mass(const struct peak *peak)
{
    return peak->height + bell_log_volume(&peak->bell) +
           (double)peak->bell.metric.dimension * LOG_SQRT_2PI;
}

void peak_split(struct arena *arena, const struct target *target, struct bell *bell)
{
    static const double distances[] = {0.5, 1, 2, 3, 4.5, 6};
    size_t d = target->dimension;
    struct arena *scratch = arena_new();
    struct view view = view_new(scratch, target, bell);
    double top = along_axis(&view, 0, 0), df = bell->df;
    bell->split = arena_alloc(arena, d, sizeof *bell->split);
    for (size_t half = 0; half < 2 * d; half++) {
        double scale = 0.1;
        for (size_t k = 0; k < LENGTH(distances); k++) {
            double fall =
                top - along_axis(&view, half / 2, half % 2 ? distances[k] : -distances[k]);

            /* The squared distance at which one coordinate of the bell has fallen as far. */
            double squared = isinf(df) ? 2 * fall : df * expm1(2 * fall / (df + 1));
            scale = fmax(scale, distances[k] / sqrt(squared));
        }
        bell->split[half / 2][half % 2] = fmin(scale, 10);
    }
    arena_free(scratch);
}
