/* The mass of a target from its draws, by bridge sampling (Meng and Wong 1996). */
#ifndef INFER_SMC_BRIDGE_H
#define INFER_SMC_BRIDGE_H

#include "infer/target.h"

struct bridge {
    double log_mass; /* NaN if the iteration does not settle */
    double error;    /* its standard error */
};

/* The points are rows: n_chains equal runs, one after another, each of even length. */
struct bridge bridge_estimate(const struct target *target, size_t n_chains, size_t n_points,
                              const double *points, uint64_t key, size_t threads);

/* The same from the logs of target / proposal, at n draws of each. The target's are n_chains equal
 * runs. */
struct bridge bridge_from_ratios(struct arena *arena, size_t n_chains, size_t n,
                                 const double *sampled, const double *proposed);

#endif
