/* Moves that a path cannot make, for coefficients under a shrinkage prior. Each is either large or
 * near zero, so the posterior has a mode for every choice of which are large. */
#ifndef MODEL_REGRESSION_SWAP_MOVES_H
#define MODEL_REGRESSION_SWAP_MOVES_H

#include "model/regression/parts.h"

/* Give the target of a fitted regression its `jump`, if any of these moves applies. */
void jumps_offer(struct regression *regression);

/* Where coefficients are swept, the mode is one of very many and says little. Start them at their
 * mean over some sweeps instead. */
void jumps_improve_start(struct regression *regression);

#endif
