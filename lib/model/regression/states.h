/* A regression with a latent rw() or ar() term, as a particle filter sees it. */
#ifndef MODEL_REGRESSION_STATES_H
#define MODEL_REGRESSION_STATES_H

#include "infer/smc/particle-filter.h"
#include "model/model.h"

/* For any model with a plain plan, which is borrowed. Fails unless it is a regression with just one
 * such term. */
const struct state_space *regression_state_space(struct arena *arena, const struct model *model,
                                                 struct status *status);

#endif
