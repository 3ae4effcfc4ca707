/* A normal likelihood whose sigma has a formula, beside effects that could interpolate the rows.
 * Any row's noise may then vanish and pin its effects, so the latent Gaussian must follow each
 * row's own precision. It is then exact, and integrates the effects out. */
#ifndef MODEL_REGRESSION_HETEROSCEDASTIC_H
#define MODEL_REGRESSION_HETEROSCEDASTIC_H

#include "model/regression/parts.h"

/* Whether the likelihood is of that kind, sigma has no effects, and the cost is bearable. */
bool noise_can_be_followed(const struct regression *regression);

/* Make sigma's coefficients hyperparameters, and give each row a slot. Rows must be packed anew. */
void noise_follow(struct regression *regression);

#endif
