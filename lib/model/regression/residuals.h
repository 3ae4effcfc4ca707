/* What autoregressive residuals add to a prediction. A row at a time that the fit observed is a
 * replicate, with a fresh residual; a row at any other time is a forecast, given the fit's. */
#ifndef MODEL_REGRESSION_RESIDUALS_H
#define MODEL_REGRESSION_RESIDUALS_H

#include "graph/ops/family.h"
#include "model/regression/parts.h"
#include "model/stored-fit.h"

extern const struct dependence autoregressive_rows;

/* Set regression->fitted, if it has such residuals and its rows are new to a fit. */
bool residuals_find_fitted(struct regression *regression, struct stored_fit *new_to,
                           struct status *status);

#endif
