/* Automatic differentiation variational inference (ADVI): the normal that maximises the evidence
 * lower bound (ELBO).
 *
 * Each round fixes its draws, so that the bound is a smooth function which L-BFGS can maximise
 * (Burroni, Domke and Sheldon 2023). The next takes four times as many, all fresh. The fit has
 * converged when a round finds nothing left to gain. */
#ifndef INFER_VI_ADVI_H
#define INFER_VI_ADVI_H

#include "base/status.h"
#include "infer/mvt.h"

enum { VARIATIONAL_MOST_FULL = 200 }; /* dimensions */

struct advi_options {
    bool full;        /* a full covariance; else the coordinates are independent */
    bool by_score;    /* use no gradients of the target, and ascend stochastically */
    size_t n_batches; /* each draw sees one of this many shares of the rows; 1 if by_score */
};

/* Improve a normal mvt, which is of rank 0 unless `full`. Fails unless the rounds converge. */
bool advi_fit(const struct target *target, const struct advi_options *options,
              struct random *random, struct mvt *mvt, double *elbo, struct status *status);

#endif
