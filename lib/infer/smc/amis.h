/* Adaptive multiple importance sampling (AMIS), for a density of few dimensions that is dear to
 * evaluate.
 *
 * Quasi-random points come in rounds from a mixture of Student's t, which is refitted after each
 * (Cappe, Douc, Guillin, Marin and Robert 2008) and grows where the weights are heaviest (Raftery
 * and Bao 2010). No point is wasted: all are weighed against the mixture of every round (Cornuet,
 * Marin, Mira and Robert 2012). */
#ifndef INFER_SMC_AMIS_H
#define INFER_SMC_AMIS_H

#include "base/status.h"
#include "infer/mode/search.h"
#include "infer/mvt-regression.h"

enum { AMIS_MOST_DIMENSIONS = 30 };

struct amis_job {
    const struct target *target; /* for its dimension and its workspaces */

    /* The log density, and n_kept other values that came with it. */
    double (*evaluate)(void *workspace, const double *x, double *kept);
    size_t n_kept;

    const struct mode_set *modes; /* where it starts */
    double wanted_ess;
    size_t n_stretches; /* the points are ordered so that this many equal runs are each a sample */
    size_t threads;
    double worst_ratio; /* of points to effective ones, past which it gives up */
};

struct amis_sample {
    size_t count;
    double *points, *kept; /* a row for each */
    double *log_densities;
    double *weights; /* adding up to 1 */
    double ess, pareto_k, log_mass;
};

/* False if the weights stay so uneven that Markov chains would be faster. */
bool amis_run(struct arena *arena, const struct amis_job *job, struct random *random,
              struct amis_sample *sample, const struct status *status);

/* The same for its last proposal, and what its points show of the density. */
bool amis_fit(struct arena *arena, const struct amis_job *job, struct random *random,
              struct mvt_mixture *mixture, struct mvt_evidence *evidence);

#endif
