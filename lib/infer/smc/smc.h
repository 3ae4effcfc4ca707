/* Populations of points that climb a tempering path from its origin to its target: sequential Monte
 * Carlo (Del Moral, Doucet and Jasra 2006) and annealed importance sampling (Neal 2001).
 *
 * A pilot population chooses the temperatures and tunes the moves. The others then follow a fixed
 * plan, so their estimates of the target's mass are unbiased. */
#ifndef INFER_SMC_SMC_H
#define INFER_SMC_SMC_H

#include "base/status.h"
#include "infer/mcmc/kernel.h"
#include "infer/smc/tempering-path.h"

enum { SMC_MOST_TEMPERATURES = 2000 };

struct temperature {
    double power, step;
    struct metric metric;
    size_t n_moves;
};

/* Start with the first three members. Left without any, it is plain importance sampling. */
struct smc_plan {
    const struct origin *origin;
    const struct kernel_type *kernel;
    size_t n_moves; /* at each temperature; or 0 for as many as it takes */

    size_t n_temperatures;
    struct temperature *temperatures;
};

/* Space the temperatures so that each costs the same share of the effective sample size. */
bool smc_plan(struct arena *arena, struct smc_plan *plan, size_t n_particles, struct random *random,
              struct status *status);

/* Put count - 1 more temperatures before each. Being closer, they get fewer moves, unless those
 * were given. */
void smc_refine(struct arena *arena, struct smc_plan *plan, size_t count);

/* The target's mass, and the variance of its log. */
struct mass {
    double log, variance;
};

/* Resample at each temperature, and leave n equally weighted points as rows. The log mass is minus
 * infinity if all were lost. */
struct mass smc_resampling(const struct smc_plan *plan, size_t n, struct random *random,
                           double *points);

/* Take n points up the tempering path independently. The weights have the target's mass as their
 * mean. */
void smc_weighing(const struct smc_plan *plan, size_t n, struct random *random, double *points,
                  double *log_weights);

#endif
