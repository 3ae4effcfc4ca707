/* A test for structure that a fit has left in its residuals. */
#ifndef MODEL_REGRESSION_PATTERN_H
#define MODEL_REGRESSION_PATTERN_H

#include "model/regression/parts.h"

/* Whether, at the mode, rows with neighbouring x pull one linear predictor the same way more than
 * chance would have them. Rows where x is NaN do not count. The pulls are
 * multiplied by `by`, unless that is NULL. */
bool leaves_pattern(const struct regression *regression, size_t operand, const double *x,
                    const double *by);

#endif
