#include "infer/mcmc/control-variates.h"

#include "base/parallel.h"
#include "base/simd.h"
#include "num/vector.h"

enum { USUAL_BLOCKS = 2, MOST_VALUES = 1 << 24 };

static const double NUDGE = 1e-3; /* in the mvt's scales, for differences of the gradient */

size_t batches_count(const struct target *target, size_t rows)
{
    size_t n_blocks = (target->n_rows + BLOCK - 1) / BLOCK;
    size_t each = rows ? 1 + (rows - 1) / BLOCK : USUAL_BLOCKS;
    return MAX(n_blocks / each, 1);
}

size_t batch_rows(const struct target *target, struct batch batch)
{
    size_t n_whole = target->n_rows / BLOCK, stride = batch.skip + 1;
    if (batch.first > n_whole)
        return 0;
    size_t after = n_whole - batch.first;
    return BLOCK * ((after + batch.skip) / stride) + (after % stride ? 0 : target->n_rows % BLOCK);
}

struct expansion {
    const struct target *target;
    const double *scales;
    struct control_variates *control_variates;
    double prior, *prior_gradient, *prior_hessian;
    struct expander {
        void *workspace;
        double *x;
    } * expanders; /* one for each worker */
};

/* The density with one batch, and its derivatives. The Hessian may be NULL. */
static double differentiate(const struct expansion *expansion, size_t worker, struct batch batch,
                            double *gradient, double *hessian)
{
    const struct target *target = expansion->target;
    const struct expander *expander = &expansion->expanders[worker];
    size_t d = target->dimension;
    double *x = expander->x;
    double value = target->batch_density(expander->workspace, batch, x, gradient);
    for (size_t i = 0; hessian && i < d; i++, hessian += d) {
        double nudge = NUDGE * expansion->scales[i];
        x[i] += nudge;
        target->batch_density(expander->workspace, batch, x, hessian);
        x[i] = expansion->control_variates->anchor[i];
        vector_axpy(d, -1, gradient, hessian);
        vector_scale(d, 1 / nudge, hessian);
    }
    return value;
}

static void expand_batch(void *context, size_t k, size_t worker)
{
    const struct expansion *expansion = context;
    struct control_variates *control_variates = expansion->control_variates;
    size_t d = control_variates->dimension;
    double *gradient = control_variates->gradients + k * d;
    double *hessian = control_variates->hessians ? control_variates->hessians + k * d * d : NULL;
    control_variates->values[k] =
        differentiate(expansion, worker, batch_of(k, control_variates->n_batches), gradient,
                      hessian) -
        expansion->prior;
    vector_axpy(d, -1, expansion->prior_gradient, gradient);
    if (hessian)
        vector_axpy(d * d, -1, expansion->prior_hessian, hessian);
}

/* Add n items of a size into the one after them, and say whether that is finite. */
static bool add_up(size_t n, size_t size, double *items)
{
    for (size_t k = 0; k < n; k++)
        vector_axpy(size, 1, items + k * size, items + n * size);
    return vector_finite(size, items + n * size);
}

struct control_variates *control_variates_new(struct arena *arena, const struct target *target,
                                              const struct mvt *mvt, size_t n_batches, int order,
                                              size_t threads)
{
    size_t d = target->dimension, curved = order > 1 ? d * d : 0;
    size_t n = MIN(n_batches, MOST_VALUES / (d + curved));
    if (!n)
        return NULL;
    struct control_variates *control_variates = NEW(arena, struct control_variates, 1);
    *control_variates =
        (struct control_variates){d,
                                  n,
                                  mvt->centre,
                                  arena_vector(arena, n + 1),
                                  arena_vector(arena, (n + 1) * d),
                                  curved ? arena_vector(arena, (n + 1) * curved) : NULL};
    struct arena *scratch = arena_new();
    size_t n_workers = parallel_workers(n, threads);
    struct expansion expansion = {target,
                                  mvt->metric.scales,
                                  control_variates,
                                  .prior_gradient = arena_vector(scratch, d),
                                  .prior_hessian = curved ? arena_vector(scratch, curved) : NULL,
                                  .expanders = NEW(scratch, struct expander, n_workers)};
    for (size_t i = 0; i < n_workers; i++)
        expansion.expanders[i] = (struct expander){target->workspace_new(target->model, scratch),
                                                   COPY(scratch, double, mvt->centre, d)};
    expansion.prior =
        differentiate(&expansion, 0, NO_ROWS, expansion.prior_gradient, expansion.prior_hessian);
    parallel_for(n, n_workers, expand_batch, &expansion);
    arena_free(scratch);
    bool finite = add_up(n, 1, control_variates->values) &&
                  add_up(n, d, control_variates->gradients) &&
                  (!curved || add_up(n, curved, control_variates->hessians));
    return finite ? control_variates : NULL;
}

double control_variates_value(const struct control_variates *control_variates, size_t index,
                              const double *offset)
{
    size_t d = control_variates->dimension;
    double value = control_variates->values[index] +
                   vector_dot(d, control_variates->gradients + index * d, offset);
    for (size_t i = 0; control_variates->hessians && i < d; i++)
        value +=
            offset[i] * vector_dot(d, control_variates->hessians + (index * d + i) * d, offset) / 2;
    return value;
}
