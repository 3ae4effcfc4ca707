/* Independent draws by rejection, under a bound that is found by search and checked at every
 * proposal. */
#ifndef INFER_SMC_REJECTION_H
#define INFER_SMC_REJECTION_H

#include "infer/mcmc/sampler.h"
#include "infer/smc/tempering-path.h"

enum { REJECTION_MOST_TRIES = 10000 }; /* for a draw, on average */

struct rejection {
    double *points;   /* a row for each draw, chain after chain */
    double log_bound; /* of the target over the origin */
    size_t n_proposals;
    double log_mass, error; /* of the target, from all the proposals */
};

/* If a proposal exceeds the bound, all draws are discarded and the bound is raised. Fails if that
 * keeps happening, or if too few are accepted. */
bool rejection_run(struct arena *arena, const struct origin *origin,
                   const struct sampler_options *options, struct rejection *result,
                   struct status *status);

#endif
