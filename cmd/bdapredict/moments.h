/* What a model knows of the moments of its predictions, and few draws of them could not show. */
#ifndef BDAPREDICT_MOMENTS_H
#define BDAPREDICT_MOMENTS_H

#include "flow/fitted-draws.h"
#include "stats/series.h"

/* Whether these draws of an expected response are too often undefined or infinite to have a mean,
 * as are those of a Student's t with nu <= 1. */
bool means_fail(size_t n, const double *means);

/* The first moment that each column of each observation is known to lack, or N_MOMENTS. */
enum moment *moments_lacked(struct arena *arena, const struct fitted_draws *fitted,
                            enum quantity quantity, const struct status *status);

#endif
