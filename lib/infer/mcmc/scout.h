/* One chain that goes ahead of a run, on a target with slow coordinates. It fits the proposals of
 * independence.h and tunes its paths, and the run's chains take over both. */
#ifndef INFER_MCMC_SCOUT_H
#define INFER_MCMC_SCOUT_H

#include "infer/mcmc/warmup.h"

/* From a mode of the target. NULL if too few proposals would be accepted. */
const struct chain *scout_run(struct arena *arena, const struct target *target, const double *mode,
                              const struct kernel_options *options, struct random *random);

/* Give a chain that has only its random stream the scout's coordinates, and a start in the slow
 * ones. Once it has been started, the second gives it the scout's tuning, and lets it settle. */
void scout_equip(struct arena *arena, const struct chain *scout, double spread,
                 struct chain *chain);
void scout_hand_over(const struct chain *scout, struct chain *chain);

#endif
