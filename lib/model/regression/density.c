/* The target: the log posterior and its gradient, in one pass forward and one back. */
#include "model/regression/jeffreys.h"

#include "num/vector.h"

void *workspace_new(const void *model, struct arena *arena)
{
    const struct regression *regression = model;
    size_t n_values = regression->graph.n_values;
    struct workspace *work = NEW(arena, struct workspace, 1);
    *work = (struct workspace){regression, graph_state_new(arena, &regression->graph),
                               .slopes = arena_vector(arena, n_values),
                               .unused_gradient = arena_vector(arena, n_values)};
    if (regression->jeffreys)
        work->information = arena_vector(arena, jeffreys_room(regression));
    correlations_forward(regression, work->state.values);
    work->planned = plan_state_new(arena, &regression->plan, &work->state);
    return work;
}

void workspace_serve(struct workspace *work, const struct regression *regression)
{
    work->regression = regression;
    work->state.graph = &regression->graph;
    work->planned.plan = &regression->plan;
}

static bool set_scales(struct workspace *work, const double *x)
{
    hypers_forward(work, x, work->unused_gradient);
    return plan_move(&work->planned);
}

void values_from_point(struct workspace *work, const double *x, struct random *random)
{
    set_scales(work, x);
    latent_gaussian_unwhiten(work->planned.latent, x + work->regression->latent_gaussian_z, random,
                             work->state.values);
}

bool point_from_values(struct workspace *work, double *x)
{
    if (hypers_locate(work->regression, work->state.values, x) || !set_scales(work, x))
        return false;
    latent_gaussian_whiten(work->planned.latent, work->state.values,
                           x + work->regression->latent_gaussian_z);
    return true;
}

double regression_log_density(void *workspace, const double *x, double *gradient)
{
    struct workspace *work = workspace;
    const struct regression *regression = work->regression;
    vector_fill(regression->graph.n_values, 0, work->state.partials);
    double sum = hypers_forward(work, x, gradient);
    if (isfinite(sum))
        sum += plan_forward(&work->planned, x + regression->latent_gaussian_z);
    if (!isfinite(sum))
        return -INFINITY;
    if (regression->jeffreys)
        sum += jeffreys_log_density(work);
    if (work->state.batch.value_only)
        return sum;
    plan_backward(&work->planned, gradient + regression->latent_gaussian_z);
    hypers_backward(work, gradient);
    return sum;
}
