/* Starts for a search of a robust regression's modes. */
#ifndef MODEL_REGRESSION_SUBSETS_H
#define MODEL_REGRESSION_SUBSETS_H

#include "model/regression/parts.h"

/* One that fits subsets of the rows, if the errors have heavy tails; else one that does nothing. */
struct guesser subsets_guesser(const struct regression *regression);

#endif
