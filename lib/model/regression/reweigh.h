#ifndef MODEL_REGRESSION_REWEIGH_H
#define MODEL_REGRESSION_REWEIGH_H

#include "model/model.h"

/* Both take a regression with a plain plan. */

/* Whether it has no effects or latent values, so that its rows are independent given its mode. */
bool regression_is_single_level(const struct model *model);

/* Make a workspace's density use these weights in place of the data's own. The weights and the
 * arena must last until the workspace is next reweighed. */
void regression_reweigh(struct arena *arena, const struct model *model, const double *weights,
                        void *workspace);

#endif
