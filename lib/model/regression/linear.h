#ifndef MODEL_REGRESSION_LINEAR_H
#define MODEL_REGRESSION_LINEAR_H

#include "model/linear-gaussian.h"
#include "model/model.h"

/* A regression with a collapsed plan, as a Gaussian given its scales. Fails, saying what stands in
 * the way. */
const struct gaussian *regression_as_gaussian(struct arena *arena, const struct model *model,
                                              struct status *status);

#endif
