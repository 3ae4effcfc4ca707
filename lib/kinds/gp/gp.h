/* Gaussian processes for regression and for binary outcomes.
 *
 * Settings: kernel (see kinds/gp/kernel.h), method, latent and inducing, as in bdagp(1). */
#ifndef KINDS_GP_GP_H
#define KINDS_GP_GP_H

#include "model/request.h"

enum {
    GP_MOST_EXACT = 10000, /* rows; and new rows that are drawn together */
    GP_MOST_INDUCING = 5000,
    GP_MOST_CELLS = 200000000, /* rows times inducing points: 3.2 GB a thread */
    GP_MOST_INPUTS = 1000
};

struct model *gp_new(struct arena *arena, const struct model_request *request,
                     struct status *status);

#endif
