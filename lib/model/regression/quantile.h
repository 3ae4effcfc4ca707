/* Quantile regression. The asymmetric Laplace with a given quantile is only a working likelihood:
 * its mode is right whatever the errors are, but its width is not. Each row's is therefore raised
 * to the power sigma f / (p (1 - p)), where f is the density of that row's error at zero. The
 * variance of the score then equals the curvature, and the estimate is Koenker's (2005, 5.3)
 * efficient one. */
#ifndef MODEL_REGRESSION_QUANTILE_H
#define MODEL_REGRESSION_QUANTILE_H

#include "model/regression/parts.h"

/* Find the powers from a fit, and keep them in its design. False if it wants none. */
bool quantile_find_powers(const struct regression *fitted, const struct status *status);

/* Give a regression any powers that its design has for these rows. */
void quantile_apply_powers(struct regression *regression);

#endif
