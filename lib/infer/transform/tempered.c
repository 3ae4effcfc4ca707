#include "infer/transform/tempered.h"

#include "num/vector.h"

#include <math.h>

const char *const tempering_names[] = {"likelihood", "posterior", NULL};

static void *workspace_new(const void *model, struct arena *arena)
{
    struct tempered *work = COPY(arena, struct tempered, model, 1);
    work->inner = work->target->workspace_new(work->target->model, arena);
    work->base_gradient = arena_vector(arena, work->target->dimension);
    return work;
}

double tempered_mvt_mixture(size_t dimension, double power, double base,
                            const double *base_gradient, double whole, double *gradient)
{
    vector_scale(dimension, power, gradient);
    vector_axpy(dimension, 1 - power, base_gradient, gradient);
    return isfinite(base + whole) ? base + power * (whole - base) : -INFINITY;
}

static double log_jacobian(void *workspace, const double *x, double *gradient)
{
    const struct tempered *work = workspace;
    return work->target->log_jacobian(work->inner, x, gradient);
}

/* The base is the part of the density that keeps its power of 1. */
static double temper(struct tempered *work, const double *x, double whole, double *gradient)
{
    const struct target *target = work->target;
    double base = work->tempering == TEMPER_LIKELIHOOD
                      ? target->batch_density(work->inner, NO_ROWS, x, work->base_gradient)
                  : target->log_jacobian ? log_jacobian(work, x, work->base_gradient)
                                         : 0;
    return tempered_mvt_mixture(target->dimension, work->power, base, work->base_gradient, whole,
                                gradient);
}

static double log_density(void *workspace, const double *x, double *gradient)
{
    struct tempered *work = workspace;
    return temper(work, x, work->target->log_density(work->inner, x, gradient), gradient);
}

static double batch_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    struct tempered *work = workspace;
    return temper(work, x, work->target->batch_density(work->inner, batch, x, gradient), gradient);
}

struct target target_tempered(struct arena *arena, const struct target *target,
                              enum tempering tempering, double power)
{
    struct tempered *tempered = NEW(arena, struct tempered, 1);
    *tempered = (struct tempered){target, .tempering = tempering, .power = power};
    struct target heated = target_like(target);
    heated.model = tempered;
    heated.workspace_new = workspace_new;
    heated.log_density = log_density;
    heated.log_jacobian = target->log_jacobian ? log_jacobian : NULL;
    heated.batch_density = target->batch_density ? batch_density : NULL;
    return heated;
}
