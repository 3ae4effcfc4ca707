/* One chain that goes ahead of a run, on a target with slow coordinates. It fits the proposals of
 * independence.h and tunes its paths, and the run's chains take over both. */
#ifndef INFER_MCMC_SCOUT_H
#define INFER_MCMC_SCOUT_H

#include "infer/mcmc/warmup.h"

/* What else the target depends on, if it is a block: this draws that anew, given the subtarget's
 * point, and sets the point to match. */
struct surroundings {
    void (*stir)(void *context, struct subtarget *subtarget); /* or NULL */
    void *context;
};

/* From a mode of the target. NULL if too few proposals would be accepted. */
const struct chain *scout_run(struct arena *arena, const struct target *target, const double *mode,
                              const struct kernel_options *options,
                              struct surroundings surroundings, struct random *random);

/* Where a chain starts: at a point, or with NULL at random, so many times as far out as is usual.
 */
struct outset {
    const double *point;
    double spread;
};

/* Start a chain that has only its random stream, on the scout's target or one much like it, and
 * burn it in. False if it finds no density. */
bool scout_follow(struct arena *arena, const struct chain *scout, const struct target *target,
                  struct outset outset, struct chain *chain);

#endif
