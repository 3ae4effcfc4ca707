/* Tests default priors for conflict with the data, and finds how much wider they must be. */
#ifndef MODEL_REGRESSION_CONFLICT_H
#define MODEL_REGRESSION_CONFLICT_H

#include "model/regression/parts.h"

/* For a fitted regression: a widening for each of its prior statements, or NULL if all may stay. */
const struct widening *conflict_widenings(const struct regression *regression);

#endif
