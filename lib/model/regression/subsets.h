/* Starts for a search of a robust regression's modes. */
#ifndef MODEL_REGRESSION_SUBSETS_H
#define MODEL_REGRESSION_SUBSETS_H

#include "model/regression/parts.h"

bool has_heavy_errors(const struct regression *regression);

/* For such a regression, as a struct guesser would: fits to subsets of the rows. */
void subsets_guess(const struct regression *regression, const double *mode, size_t n,
                   struct random *random, double *points);

#endif
