#include "model/regression/reweigh.h"

#include "model/regression/rows.h"

bool regression_is_single_level(const struct model *model)
{
    const struct regression *regression = (const struct regression *)model;
    return !regression->n_slots && !regression->residuals;
}

void regression_reweigh(struct arena *arena, const struct model *model, const double *weights,
                        void *workspace)
{
    struct regression *copy = COPY(arena, struct regression, model, 1);
    copy->rows = COPY(arena, struct rows, copy->rows, 1);
    copy->rows->likelihood.weights = weights;
    likelihood_prepare(arena, &copy->rows->likelihood, &(struct status){0});
    ((struct workspace *)workspace)->regression = copy;
}
