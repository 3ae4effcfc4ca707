/* Populations of points that climb a ladder from its origin to its target: sequential Monte Carlo
 * (Del Moral, Doucet and Jasra 2006) and annealed importance sampling (Neal 2001).
 *
 * A pilot population chooses the rungs and tunes the moves. The others then follow a fixed plan, so
 * their estimates of the target's mass are unbiased. */
#ifndef INFER_SMC_SMC_H
#define INFER_SMC_SMC_H

#include "base/status.h"
#include "infer/mcmc/kernel.h"
#include "infer/smc/tempering-path.h"

enum { ANNEAL_MOST_RUNGS = 2000 };

struct rung {
    double power, step;
    struct metric metric;
    size_t n_moves;
};

/* Start with the first three members. Left without rungs, it is plain importance sampling. */
struct plan {
    const struct origin *origin;
    const struct kernel_type *kernel;
    size_t n_moves; /* on each rung; or 0 for as many as it takes */

    size_t n_rungs;
    struct rung *rungs;
};

/* Space the rungs so that each costs the same share of the effective sample size. */
bool anneal_plan(struct arena *arena, struct plan *plan, size_t n_particles, struct random *random,
                 struct status *status);

/* Put count - 1 more rungs before each. Being closer, they get fewer moves, unless those were
 * given. */
void anneal_refine(struct arena *arena, struct plan *plan, size_t count);

/* The target's mass, and the variance of its log. */
struct mass {
    double log, variance;
};

/* Resample on each rung, and leave n equally weighted points as rows. The log mass is minus
 * infinity if all were lost. */
struct mass anneal_resampling(const struct plan *plan, size_t n, struct random *random,
                              double *points);

/* Take n points up the ladder independently. The weights have the target's mass as their mean. */
void anneal_weighing(const struct plan *plan, size_t n, struct random *random, double *points,
                     double *log_weights);

#endif
