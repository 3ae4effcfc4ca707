#include "model/regression/reweigh.h"

#include "model/regression/parts.h"

bool regression_is_single_level(const struct model *model)
{
    const struct regression *regression = (const struct regression *)model;
    return !regression->graph.n_slots && !regression->residuals;
}

void regression_reweigh(struct arena *arena, const struct model *model, const double *weights,
                        void *workspace)
{
    struct plan *plan = COPY(arena, struct plan, model->plan, 1);
    struct graph *graph = plan->graph = COPY(arena, struct graph, plan->graph, 1);
    graph->rows = COPY(arena, struct rows, graph->rows, 1);
    graph->rows->likelihood.weights = weights;
    likelihood_prepare(arena, &graph->rows->likelihood, &(struct status){0});
    struct plan_state *work = workspace;
    work->plan = plan;
    work->state.graph = graph;
}
