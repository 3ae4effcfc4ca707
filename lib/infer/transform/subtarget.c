#include "infer/transform/subtarget.h"

#include "infer/mcmc/slice.h"
#include "num/vector.h"

#include <math.h>

static double log_density(void *workspace, const double *x, double *gradient)
{
    struct subtarget *subtarget = workspace;
    const struct target *whole = subtarget->whole;
    if (subtarget->target.dimension == whole->dimension)
        return whole->log_density(subtarget->workspace, x, gradient);
    vector_copy(subtarget->target.dimension, x, subtarget->point);
    double value = whole->log_density(subtarget->workspace, subtarget->point, subtarget->gradient);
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
    *subtarget = (struct subtarget){target_like(whole),
                                    whole,
                                    0,
                                    whole->workspace_new(whole->model, arena),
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

static double slow_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    struct subtarget *subtarget = workspace;
    vector_copy(subtarget->target.dimension, x, subtarget_own(subtarget));
    double value = subtarget->whole->slow_density(subtarget->workspace, batch, subtarget->point,
                                                  subtarget->gradient);
    vector_copy(subtarget->target.dimension, subtarget->gradient + subtarget->first, gradient);
    return value;
}

static double fast_density(void *workspace, const double *x, double *gradient)
{
    return slow_density(workspace, (struct batch){.holds_slow = true}, x, gradient);
}

struct subtarget *subtarget_of_slow(struct arena *arena, const struct target *whole)
{
    struct subtarget *subtarget = subtarget_new(arena, whole);
    subtarget->target = (struct target){whole->n_slow,
                                        whole->n_slow,
                                        .centre = whole->centre,
                                        .spread = whole->spread,
                                        .log_density = log_density,
                                        .slow_density = slow_density};
    return subtarget;
}

struct subtarget *subtarget_of_fast(struct arena *arena, const struct target *whole)
{
    struct subtarget *subtarget = subtarget_new(arena, whole);
    struct target *target = &subtarget->target;
    size_t first = subtarget->first = whole->n_slow;
    struct independent_block *blocks = COPY(arena, struct independent_block,
                                            whole->independent_blocks, whole->n_independent_blocks);
    for (size_t k = 0; k < whole->n_independent_blocks; k++)
        blocks[k].first -= first;
    target->independent_blocks = blocks;
    target->dimension -= first;
    target->n_unscaled -= first;
    target->centre += first;
    target->spread += first;
    target->log_density = fast_density;
    target->batch_density = NULL;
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
