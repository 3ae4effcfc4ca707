#include "infer/transform/subtarget.h"

#include "infer/mcmc/slice.h"
#include "num/vector.h"

#include <math.h>

static double log_density(void *workspace, const double *x, double *gradient)
{
    struct section *section = workspace;
    if (section->target.dimension == section->whole->dimension)
        return section->whole->log_density(section->workspace, x, gradient);
    vector_copy(section->target.dimension, x, section->point);
    double value =
        section->whole->log_density(section->workspace, section->point, section->gradient);
    vector_copy(section->target.dimension, section->gradient, gradient);
    return value;
}

static double batch_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    struct section *section = workspace;
    return section->whole->batch_density(section->workspace, batch, x, gradient);
}

struct section *section_new(struct arena *arena, const struct target *whole)
{
    struct section *section = NEW(arena, struct section, 1);
    size_t n_hidden = whole->n_jumped + whole->n_stepped;
    *section =
        (struct section){target_like(whole), whole, whole->workspace_new(whole->model, arena),
                         .point = arena_vector(arena, whole->dimension),
                         .gradient = arena_vector(arena, whole->dimension)};
    section->target.dimension -= n_hidden;
    section->target.n_stepped = 0;
    section->target.log_density = log_density;
    section->target.batch_density = whole->batch_density && !n_hidden ? batch_density : NULL;
    if (whole->n_stepped)
        section->slicer = kernel_new(arena, &kernel_slice, whole, section->workspace,
                                     &(struct kernel_options){0});
    return section;
}

/* A slice starts as wide as the prior, so that it can reach any place that is likely. */
void section_jump(struct section *section, struct random *random)
{
    const struct target *whole = section->whole;
    struct kernel *slicer = section->slicer;
    if (!slicer) {
        whole->jump(section->workspace, section->point, random);
        return;
    }
    struct position position = {section->point, section->gradient, NAN};
    kernel_evaluate(slicer, &position);
    for (size_t i = section->target.dimension; i < whole->dimension; i++) {
        slicer->velocity[i] = whole->spread[i];
        slice_line(slicer, &position, random, &(struct slicing){0});
        slicer->velocity[i] = 0;
    }
}
