/* The default prior of many ordered thresholds. */
#ifndef MODEL_REGRESSION_THRESHOLDS_H
#define MODEL_REGRESSION_THRESHOLDS_H

#include "model/regression/parts.h"

/* As conflict_widenings, but they narrow such priors. */
const struct widening *thresholds_narrowings(const struct regression *regression);

#endif
