/* Independence proposals for a target's slow coordinates, between paths in the others.
 *
 * Where a few scales decide a factorisation, a path that moves them pays at every step for a new
 * factor and its derivative. A proposal pays once, for the factor alone, and can cross a long tail
 * or a funnel in one move. It is a mixture of t's, in coordinates that are warped to be nearly
 * normal. A poor fit costs time, and never changes the answer. */
#ifndef INFER_MCMC_INDEPENDENCE_H
#define INFER_MCMC_INDEPENDENCE_H

#include "infer/mcmc/kernel.h"
#include "infer/transform/subtarget.h"

struct independence;

/* Fit about a mode of the target. NULL if too few proposals would be accepted. */
struct independence *independence_fit(struct arena *arena, const struct target *target,
                                      const double *mode, struct random *random);

/* Where the slow coordinates have their centre, with the others at the mode. */
const double *independence_centre(const struct independence *independence);

/* One chain's use of a fit, on a subtarget that holds the slow coordinates. It starts by moving
 * them far out, where there is a density. */
struct proposer;

struct proposer *proposer_new(struct arena *arena, const struct independence *independence,
                              struct subtarget *subtarget, struct random *random);

/* Until this is called, a move is a single try, which is enough for tuning the paths. */
void proposer_settle(struct proposer *proposer);

/* Move the subtarget's point, where the whole has this log density. The step is 1 if it did move. */
struct move proposer_move(struct proposer *proposer, double log_density, struct random *random);

#endif
