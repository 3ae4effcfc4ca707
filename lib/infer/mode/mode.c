#include "infer/mode/mode.h"

#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

enum {
    MOST_ROUNDS = 12, /* of scaling and climbing, or of smooth and stepped coordinates in turn */
    STEPS_A_ROUND = 60,
    EVALUATIONS_A_STEP = 5, /* on average; a sound climb takes one or two */
    MOST_TRIALS = 30,       /* for a scale */
    MOST_PROBES = 300,
    FURTHER_PROBES =
        8,           /* a coupled coordinate's ridge runs through many others, and shows slowly */
    KRYLOV_DEPTH = 3 /* the leading coordinates, what they couple to, and what that couples to */
};

static const double SMALL_GAIN = 0.05;

double mode_log_mass(const struct mode *mode)
{
    return mode->height + mvt_log_volume(&mode->mvt) +
           (double)mode->mvt.metric.dimension * LOG_SQRT_2PI;
}

struct climber climber_new(struct arena *arena, const struct target *target, void *workspace)
{
    size_t d = target->dimension;
    return (struct climber){target, workspace, 0, arena_vector(arena, d), arena_vector(arena, d),
                            0};
}

static void count_evaluation(struct climber *climber)
{
    double work = climber->target->work ? climber->target->work(climber->workspace) : 0;
    climber->first_work = climber->first_work ? climber->first_work : work;
    climber->n_evaluations += work > climber->first_work ? (size_t)(work / climber->first_work) : 1;
}

double climber_slope(struct climber *climber, const double *x)
{
    const struct target *target = climber->target;
    double height = target->log_density(climber->workspace, x, climber->gradient);
    count_evaluation(climber);
    vector_fill(target->n_stepped, 0, climber->gradient + target->dimension - target->n_stepped);
    return isfinite(height) && vector_finite(target->dimension, climber->gradient) ? height
                                                                                   : -INFINITY;
}

double climber_height(struct climber *climber, const double *x)
{
    const struct target *target = climber->target;
    if (!target->batch_density && !target->slow_density)
        return climber_slope(climber, x);
    double height = target_height(target, climber->workspace, x, climber->gradient);
    count_evaluation(climber);
    return isfinite(height) ? height : -INFINITY;
}

/* The target at origin + A z, where A is the climb's metric. */
struct view {
    struct climber *climber;
    const struct climb *climb;
    const double *origin;
    size_t most_evaluations; /* of the climber, at which it gives up */
};

static bool is_exhausted(const struct view *view)
{
    return view->climber->n_evaluations > view->most_evaluations;
}

static void place(const struct view *view, const double *z, double *x)
{
    size_t d = view->climber->target->dimension;
    vector_copy(d, z, x);
    metric_apply(view->climb->metric, x);
    vector_axpy(d, 1, view->origin, x);
}

static double view_density(void *context, const double *z, double *gradient)
{
    const struct view *view = context;
    struct climber *climber = view->climber;
    size_t d = climber->target->dimension;
    if (is_exhausted(view))
        return -INFINITY;
    place(view, z, climber->x);
    double height = climber_slope(climber, climber->x);
    vector_copy(d, climber->gradient, gradient);
    metric_apply_transposed(view->climb->metric, gradient);
    return height;
}

/* The climber still has the point that the step reached. */
static bool watch(void *context, const double *z, const double *gradient)
{
    (void)z, (void)gradient;
    const struct view *view = context;
    const struct climb *climb = view->climb;
    return climb->has_arrived &&
           climb->has_arrived(climb->context, view->climber->x, view->climber->gradient);
}

static struct optimum climb_smooth(struct view *view, double *x)
{
    const struct climb *climb = view->climb;
    size_t d = view->climber->target->dimension;
    struct arena *scratch = arena_new();
    view->origin = COPY(scratch, double, x, d);
    view->most_evaluations =
        view->climber->n_evaluations + MOST_TRIALS + EVALUATIONS_A_STEP * climb->most_steps;
    double *z = NEW(scratch, double, d);
    struct optimum optimum = maximize_watched(&(struct objective){d, view_density, view}, watch, z,
                                              climb->tolerance, climb->most_steps);
    optimum.converged &= !is_exhausted(view);
    place(view, z, x);
    arena_free(scratch);
    return optimum;
}

/* Try strides that halve from many scales to a small part of one, and keep each that gains. */
static double climb_steps(struct climber *climber, double scale, double height, double *x, size_t i)
{
    for (int power = 4; power >= -3; power--) {
        for (int side = -1; side <= 1; side += 2) {
            double before = x[i];
            x[i] += side * ldexp(scale, power);
            double reached = climber_height(climber, x);
            x[i] = reached > height ? x[i] : before;
            height = fmax(height, reached);
        }
    }
    return height;
}

struct optimum climber_climb(struct climber *climber, const struct climb *climb, double *x)
{
    const struct target *target = climber->target;
    struct view view = {climber, climb, NULL, 0};
    for (int round = 1;; round++) {
        struct optimum optimum = climb_smooth(&view, x);
        double before = optimum.value;
        for (size_t i = target->dimension - target->n_stepped; i < target->dimension; i++)
            if (climb->metric->scales[i])
                optimum.value = climb_steps(climber, climb->metric->scales[i], optimum.value, x, i);
        if (!(optimum.value > before + SMALL_GAIN) || round == MOST_ROUNDS)
            return optimum;
    }
}

/* How far the density falls, on the two sides together, at this distance along an axis. Beside a
 * wall or a step the open side counts twice, and where there is no curvature the steeper alone. */
static double fall_at(struct climber *climber, const struct mode *mode, size_t axis,
                      double distance)
{
    double *x = mode->mvt.centre, centre = x[axis], falls[2];
    for (size_t side = 0; side < 2; side++) {
        x[axis] = side ? centre + distance : centre - distance;
        falls[side] = mode->height - climber_height(climber, x);
    }
    x[axis] = centre;
    double sum = falls[0] + falls[1], steeper = fmax(falls[0], falls[1]);
    if (isinf(sum) || axis >= climber->target->dimension - climber->target->n_stepped)
        return 2 * fabs(fmin(falls[0], falls[1]));
    return sum > 1e-6 * steeper ? sum : steeper;
}

/* The distance at which the density falls by a half. Unlike a second derivative, that also serves
 * at a kink or on steps. */
static double conditional_sd(struct climber *climber, const struct mode *mode, size_t axis)
{
    /* Between these falls, a parabola is trusted for the rest. Otherwise aim at a half, by bounded
     * factors. */
    const double least_fall = 0.05, most_fall = 2, most_shrinking = 0.05, most_growth = 10,
                 close = 1.5;
    double distance = mode->mvt.metric.scales[axis] / 2, near = 0, far = INFINITY;
    for (int trial = 0; trial < MOST_TRIALS && far > close * near; trial++) {
        double fall = fall_at(climber, mode, axis, distance);
        if (fall > least_fall && fall < most_fall)
            return distance / sqrt(fall);
        *(fall < 1 ? &near : &far) = distance;
        distance *=
            fall <= 0 ? most_growth : fmin(fmax(sqrt(0.5 / fall), most_shrinking), most_growth);
        if (!(distance > near && distance < far))
            distance = sqrt(near * far);
    }
    return distance;
}

void mode_scale(struct climber *climber, struct mode *mode)
{
    const struct target *target = climber->target;
    mode->mvt.metric.rank = 0;
    for (size_t i = 0; i < target->dimension; i++)
        if (mode->mvt.metric.scales[i] &&
            (i < target->n_unscaled || i >= target->dimension - target->n_stepped))
            mode->mvt.metric.scales[i] = conditional_sd(climber, mode, i);
}

void mode_settle(struct climber *climber, struct mode *mode)
{
    struct climb climb = {&mode->mvt.metric, 1e-3, STEPS_A_ROUND, NULL, NULL};
    double gain = INFINITY;
    mode->height = climber_slope(climber, mode->mvt.centre);
    for (int round = 0; isfinite(mode->height) && gain > SMALL_GAIN && round < MOST_ROUNDS;
         round++) {
        mode_scale(climber, mode);
        gain = climber_climb(climber, &climb, mode->mvt.centre).value - mode->height;
        mode->height += gain;
    }
}

/* Minus the Hessian times v, both in the scaled coordinates. */
static bool curvature_along(struct climber *climber, const struct mvt *mvt, const double *v,
                            double *product)
{
    const double step = 0.05;
    size_t d = climber->target->dimension;
    vector_fill(d, 0, product);
    for (int side = -1; side <= 1; side += 2) {
        vector_multiply(d, v, mvt->metric.scales, climber->x);
        vector_add_scaled(d, mvt->centre, side * step, climber->x, climber->x);
        if (isinf(climber_slope(climber, climber->x)))
            return false;
        vector_axpy(d, -side / (2 * step), climber->gradient, product);
    }
    vector_multiply(d, product, mvt->metric.scales, product);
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
void mode_whiten(struct climber *climber, struct mode *mode)
{
    const struct target *target = climber->target;
    /* A product adds a direction if this share of it is new, and an sd this near to 1 is left. */
    const double least_new = 0.05, ignored = 1.02;
    size_t d = target->dimension, k = 0;
    size_t n_seeds = MIN(target->n_unscaled + target->n_coupled, MOST_PROBES);
    size_t wanted = KRYLOV_DEPTH * n_seeds + (target->n_coupled ? FURTHER_PROBES : 0);
    size_t most = MIN(d - target->n_stepped, MIN(wanted, MOST_PROBES));
    struct arena *scratch = arena_new();
    double *basis = arena_vector(scratch, most * d), *products = arena_vector(scratch, most * d);
    for (size_t i = 0; i < n_seeds; i++)
        basis[k++ * d + i] = 1;

    bool finite = true;
    for (size_t i = 0; finite && i < k; i++) {
        finite = curvature_along(climber, &mode->mvt, basis + i * d, products + i * d);
        if (finite && k < most) {
            vector_copy(d, products + i * d, basis + k * d);
            k += matrix_extend_basis(k, d, basis, least_new);
        }
    }
    double *within = arena_vector(scratch, k * k);
    matrix_multiply_transposed(k, d, k, basis, products, within);
    if (k && finite && invert_curvature(scratch, k, within))
        metric_set_covariance(&mode->mvt.metric, k, basis, within, ignored);
    arena_free(scratch);
}
