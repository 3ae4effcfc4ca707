/* Models given by formulas. */
#ifndef MODEL_REGRESSION_REGRESSION_H
#define MODEL_REGRESSION_REGRESSION_H

#include "model/request.h"

struct model *regression_new(struct arena *arena, const struct model_request *request,
                             struct status *status);

#endif
