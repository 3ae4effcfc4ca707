/* Particle marginal Metropolis-Hastings (Andrieu, Doucet and Holenstein 2010). It is exact for any
 * number of particles. */
#ifndef INFER_MCMC_PMMH_H
#define INFER_MCMC_PMMH_H

#include "infer/mcmc/sampler.h"
#include "infer/mvt.h"
#include "infer/smc/particle-filter.h"

enum { PMMH_MOST_STATES = 1 << 25 }; /* particles times times */

struct pmmh {
    const struct state_space *space;
    struct mvt guess; /* of the posterior of the coordinates that are not states */
    size_t n_particles, row_width;

    /* The results, with an item for each draw, chain after chain. */
    double *rows, *log_likelihoods, *accept_stats;
};

/* Enough that the log likelihood has an sd below 1 at the guess's centre (Doucet, Pitt,
 * Deligiannidis and Kohn 2015); or 0 if that takes more than `most`. */
size_t pmmh_count_particles(const struct pmmh *pmmh, size_t most, struct random *random);

/* An iteration proposes a draw from the guess, and then a step of a random walk. Fails if a chain
 * finds no start. */
bool pmmh_run(struct arena *arena, struct pmmh *pmmh, const struct sampler_options *options,
              struct status *status);

#endif
