#include "infer/transform/subtarget.h"

#include "infer/mcmc/slice.h"
#include "num/vector.h"

#include <math.h>

static double log_density(void *workspace, const double *x, double *gradient)
{
    struct subtarget *subtarget = workspace;
    if (subtarget->target.dimension == subtarget->whole->dimension)
        return subtarget->whole->log_density(subtarget->workspace, x, gradient);
    vector_copy(subtarget->target.dimension, x, subtarget->point);
    double value =
        subtarget->whole->log_density(subtarget->workspace, subtarget->point, subtarget->gradient);
    vector_copy(subtarget->target.dimension, subtarget->gradient, gradient);
    return value;
}

static double batch_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    struct subtarget *subtarget = workspace;
    return subtarget->whole->batch_density(subtarget->workspace, batch, x, gradient);
}

struct subtarget *subtarget_new(struct arena *arena, const struct target *whole)
{
    struct subtarget *subtarget = NEW(arena, struct subtarget, 1);
    size_t n_hidden = whole->n_jumped + whole->n_stepped;
    *subtarget =
        (struct subtarget){target_like(whole), whole, whole->workspace_new(whole->model, arena),
                           .point = arena_vector(arena, whole->dimension),
                           .gradient = arena_vector(arena, whole->dimension)};
    subtarget->target.dimension -= n_hidden;
    subtarget->target.n_stepped = 0;
    subtarget->target.log_density = log_density;
    subtarget->target.batch_density = whole->batch_density && !n_hidden ? batch_density : NULL;
    if (whole->n_stepped)
        subtarget->slicer = kernel_new(arena, &kernel_slice, whole, subtarget->workspace,
                                       &(struct kernel_options){0});
    return subtarget;
}

/* A slice starts as wide as the prior, so that it can reach any place that is likely. */
void subtarget_jump(struct subtarget *subtarget, struct random *random)
{
    const struct target *whole = subtarget->whole;
    struct kernel *slicer = subtarget->slicer;
    if (!slicer) {
        whole->jump(subtarget->workspace, subtarget->point, random);
        return;
    }
    struct position position = {subtarget->point, subtarget->gradient, .log_density = NAN};
    kernel_evaluate(slicer, &position);
    for (size_t i = subtarget->target.dimension; i < whole->dimension; i++) {
        slicer->velocity[i] = whole->spread[i];
        slice_line(slicer, &position, random, &(struct slicing){0});
        slicer->velocity[i] = 0;
    }
}
