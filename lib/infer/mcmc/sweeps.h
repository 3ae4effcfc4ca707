/* Collapsed Gibbs sweeps over a target's blocks (Papaspiliopoulos, Roberts and Zanella 2020). Each
 * block has a chain of its own, which makes one iteration in each sweep. */
#ifndef INFER_MCMC_SWEEPS_H
#define INFER_MCMC_SWEEPS_H

#include "infer/mcmc/scout.h"

struct sweeps;

/* Send a scout through each block. NULL if the target has none, or one of those fails. */
const struct sweeps *sweeps_fit(struct arena *arena, const struct target *target,
                                const struct kernel_options *options, struct random *random);

/* Start a chain that has only its random stream, and burn it in by so many sweeps. False if it
 * finds no density. */
bool sweeps_start(struct arena *arena, const struct sweeps *sweeps, struct outset outset,
                  size_t burn_in, struct chain *chain);

#endif
