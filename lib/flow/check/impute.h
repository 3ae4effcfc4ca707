/* Censored responses, completed by a draw from the model. */
#ifndef FLOW_CHECK_IMPUTE_H
#define FLOW_CHECK_IMPUTE_H

#include "model/model.h"

/* Give each censored row of y a value from its distribution under the loaded draw, within what was
 * observed of it. */
void impute_censored(const struct model *model, void *workspace, struct random *random, double *y);

#endif
