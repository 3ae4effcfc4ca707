#ifndef MODEL_EXACT_ENUMERATE_H
#define MODEL_EXACT_ENUMERATE_H

#include "model/exact/algebra.h"
#include "model/exact/recognise.h"

/* Under discrete priors: one piece, from the model's likelihood at every combination of values. */
bool enumerate(const struct algebra *algebra, struct exact_solution *solution,
               struct status *status);

#endif
