/* Jeffreys's prior on all of a formula's coefficients: the root determinant of their Fisher
 * information. Its mode is the estimate of Firth (1993). */
#ifndef MODEL_REGRESSION_JEFFREYS_H
#define MODEL_REGRESSION_JEFFREYS_H

#include "model/regression/parts.h"

struct jeffreys {
    size_t term; /* of the mean's coefficients */
    ptrdiff_t statement;
    int variance_power; /* of the mean; negative for the binomial's variance */
};

/* Whether the information about a linear predictor is the same whatever its value. */
bool jeffreys_is_flat(const struct regression *regression, size_t operand);

/* Give the prior to the last term added, or say why it is not available. */
bool jeffreys_add(struct regression *regression, const struct prior *prior, struct status *status);

/* Append its op, which reads the coefficients. */
void jeffreys_add_op(struct regression *regression);

#endif
