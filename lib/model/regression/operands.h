/* Where each of the likelihood's operands comes from. */
#ifndef MODEL_REGRESSION_OPERANDS_H
#define MODEL_REGRESSION_OPERANDS_H

#include "model/formulas.h"
#include "model/regression/parts.h"

/* Give each its formula, or else make it a parameter. Ordinal cut points are left for later. */
bool add_operands(struct regression *regression, struct status *status);

#endif
