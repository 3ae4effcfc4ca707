/* Where effects could nearly interpolate a continuous response, the joint mode has no noise at all:
 * a spike with no mass. The field allows for that in most sigmas (see noise.h), but not in any
 * other parameter of dispersion. Those are fitted as EM would, to residuals about a draw of the
 * effects. */
#ifndef MODEL_REGRESSION_SATURATED_H
#define MODEL_REGRESSION_SATURATED_H

#include "model/regression/parts.h"

bool is_saturated(const struct regression *regression);

/* Take x one such step, and return the log density there. */
double saturated_climb(struct workspace *work, double *x);

#endif
