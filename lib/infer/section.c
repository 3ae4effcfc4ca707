#include "infer/section.h"

#include "num/vector.h"

static double log_density(void *workspace, const double *x, double *gradient)
{
    struct section *section = workspace;
    if (!section->whole->n_jumped)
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
    *section = (struct section){.target = {.dimension = whole->dimension - whole->n_jumped,
                                           .n_unscaled = whole->n_unscaled,
                                           .n_coupled = whole->n_coupled,
                                           .n_strands = whole->n_strands,
                                           .strands = whole->strands,
                                           .centre = whole->centre,
                                           .spread = whole->spread,
                                           .has_false_mode = whole->has_false_mode,
                                           .log_density = log_density},
                                .whole = whole,
                                .workspace = whole->workspace_new(whole->model, arena),
                                .point = arena_vector(arena, whole->dimension),
                                .gradient = arena_vector(arena, whole->dimension)};
    if (whole->batch_density && !whole->n_jumped) {
        section->target.batch_density = batch_density;
        section->target.n_rows = whole->n_rows;
    }
    return section;
}
