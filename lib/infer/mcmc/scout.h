/* One chain that goes ahead of a run, on a target with slow coordinates. It fits the proposals of
 * independence.h and tunes its paths, and the run's chains take over both. */
#ifndef INFER_MCMC_SCOUT_H
#define INFER_MCMC_SCOUT_H

#include "infer/mcmc/warmup.h"

/* From a mode of the target. NULL if too few proposals would be accepted. */
const struct chain *scout_run(struct arena *arena, const struct target *target, const double *mode,
                              const struct kernel_options *options, struct random *random);

/* Start a chain that has only its random stream, on the scout's target or one much like it, and
 * burn it in. False if it finds no density. */
bool scout_follow(struct arena *arena, const struct chain *scout, const struct target *target,
                  double spread, struct chain *chain);

#endif
