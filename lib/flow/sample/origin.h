/* What the methods that weigh draws start from: a model's prior, or a fit to its posterior. */
#ifndef FLOW_SAMPLE_ORIGIN_H
#define FLOW_SAMPLE_ORIGIN_H

#include "flow/sample/methods.h"
#include "infer/smc/tempering-path.h"

/* The origin is in the coordinates of `model`, which need not be the request's. */
struct departure {
    struct origin origin;
    const struct model *model, *prior;
};

/* Without a proposal in the request, it is the prior if that is `preferred` and can serve, and the
 * model has no effects. The choice goes into the sample's comments. */
const struct departure *departure_new(struct arena *arena, const struct sample_request *request,
                                      bool prior_preferred, struct sample *sample,
                                      struct status *status);

/* Give the sample these points as its draws. */
void departure_deliver(struct arena *arena, const struct departure *departure,
                       const struct sample_request *request, double *points, struct sample *sample);

#endif
