/* Gibbs sweeps for a horseshoe prior under a normal likelihood. A sweep costs about as much as one
 * gradient, and renews every local scale. */
#ifndef MODEL_REGRESSION_HORSESHOE_GIBBS_H
#define MODEL_REGRESSION_HORSESHOE_GIBBS_H

#include "model/regression/parts.h"

struct sweeps {
    const struct packed *packed;
    const double *row_precisions, *column_precisions; /* with sigma at its start */
};

/* Move the workspace's coefficients and their local scales. */
void sweep_horseshoe(struct plan_state *work, const struct sweeps *sweeps, struct random *random);

#endif
