/* The parts of a regression that are written out: priors whose arguments are parameters, the
 * parameters that only they have, and 'target +='. */
#ifndef MODEL_REGRESSION_DEPENDENT_H
#define MODEL_REGRESSION_DEPENDENT_H

#include "model/regression/parts.h"

/* A value whose prior waits until every variable exists. It is a hyperparameter; or else it is
 * pooled, as a coefficient whose prior has a location and a scale. */
struct dependent {
    const char *name;
    size_t value;
    const struct prior *prior;
    struct interval range;
    bool is_pooled;
    enum { DEPENDENT_WAITING, DEPENDENT_OPEN, DEPENDENT_DONE } progress;
};

void defer_prior(struct regression *regression, struct dependent dependent);

/* Make a term of pooled coefficients an effect. */
void pool_term(struct regression *regression, struct term *term);

bool add_dependents(struct regression *regression, const struct model_request *request,
                    struct status *status);

#endif
