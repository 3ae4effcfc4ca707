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
    struct regression *copy = COPY(arena, struct regression, model, 1);
    copy->graph.rows = COPY(arena, struct rows, copy->graph.rows, 1);
    copy->graph.rows->likelihood.weights = weights;
    likelihood_prepare(arena, &copy->graph.rows->likelihood, &(struct status){0});
    workspace_serve(workspace, copy);
}
