/* A mode and its curvature, from as few gradients as will serve. */
#include "base/parallel.h"
#include "model/gp/parts.h"
#include "num/linalg.h"
#include "num/optimize.h"
#include "num/special.h"
#include "num/vector.h"

enum { MOST_STEPS = 300 };

static const double WIDEST = 3; /* the sd of a log, where the curvature gives none */

/* The density at origin + factor z. */
struct slope {
    struct gp_workspace *work;
    size_t d;
    const double *origin, *factor;
    double *x, *gradient;
};

static void place(const struct slope *slope, const double *z)
{
    vector_copy(slope->d, slope->origin, slope->x);
    if (slope->factor)
        vectors_project(slope->d, slope->d, slope->factor, slope->d, z, slope->x);
    else
        vector_axpy(slope->d, 1, z, slope->x);
}

static double slope_density(void *context, const double *z, double *gradient)
{
    const struct slope *slope = context;
    place(slope, z);
    double height = gp_log_density(slope->work, slope->x, slope->gradient);
    if (slope->factor)
        matrix_multiply(1, slope->d, slope->d, slope->gradient, slope->factor, gradient);
    else
        vector_copy(slope->d, slope->gradient, gradient);
    return height;
}

void gp_climb(struct gp_workspace *work, double *x, const double *factor, double tolerance)
{
    struct arena *scratch = arena_new();
    size_t d = work->gp->model.target.dimension;
    struct slope slope = {work, d, x, factor, arena_vector(scratch, d), arena_vector(scratch, d)};
    double *z = arena_vector(scratch, d);
    maximize(&(struct objective){d, slope_density, &slope}, z, tolerance, MOST_STEPS);
    place(&slope, z);
    vector_copy(d, slope.x, x);
    arena_free(scratch);
}

struct bending {
    struct gp_workspace **workspaces;
    double *points, *gradients; /* a step along each axis, and then the mode */
};

static void measure_slope(void *context, size_t job, size_t worker)
{
    const struct bending *bending = context;
    size_t d = bending->workspaces[0]->gp->model.target.dimension;
    gp_log_density(bending->workspaces[worker], bending->points + job * d,
                   bending->gradients + job * d);
}

/* Minus the Hessian, by differences of the gradient. */
static double *measure_curvature(struct arena *arena, struct gp_workspace **workspaces,
                                 size_t n_workers, const double *mode)
{
    const double step = 0.003;
    size_t d = workspaces[0]->gp->model.target.dimension;
    struct bending bending = {workspaces, arena_vector(arena, (d + 1) * d),
                              arena_vector(arena, (d + 1) * d)};
    for (size_t i = 0; i < (d + 1) * d; i++)
        bending.points[i] = mode[i % d] + (i / d == i % d ? step : 0);
    parallel_for(d + 1, n_workers, measure_slope, &bending);
    const double *moved = bending.gradients, *still = moved + d * d;
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++)
            bending.points[i * d + j] =
                (still[i] + still[j] - moved[i * d + j] - moved[j * d + i]) / (2 * step);
    return bending.points;
}

static double least_curvature(const struct gp *gp, const double *axis)
{
    double sum = 0;
    for (const struct gp_hyper *hyper = gp->hypers; hyper < gp->hypers + gp->n_hypers; hyper++)
        if (hyper->prior.kind != PRIOR_CONSTANT)
            sum += pow(axis[hyper->coordinate] * hyper->unit / WIDEST, 2);
    return sum;
}

void gp_shape_hill(struct arena *arena, struct gp_workspace **workspaces, size_t n_workers,
                   struct hill *hill)
{
    size_t d = workspaces[0]->gp->model.target.dimension;
    double *axes = measure_curvature(arena, workspaces, n_workers, hill->centre),
           *values = arena_vector(arena, d);
    if (!matrix_eigen(d, axes, values))
        for (size_t i = 0; i < d * d; i++)
            axes[i] = i % (d + 1) == 0;
    hill->covariance = arena_vector(arena, d * d);
    for (size_t k = 0; k < d; k++) {
        double variance =
            1 / fmax(fabs(values[k]), least_curvature(workspaces[0]->gp, axes + k * d));
        hill->log_mass += log(variance) / 2 + LOG_SQRT_2PI;
        for (size_t i = 0; i < d; i++)
            vector_axpy(d, variance * axes[k * d + i], axes + k * d, hill->covariance + i * d);
    }
}
