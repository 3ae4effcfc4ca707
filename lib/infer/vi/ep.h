/* Expectation propagation for binary outcomes of normal latent values (Minka 2001; Rasmussen and
 * Williams 2006, section 3.6), with all sites updated at once. */
#ifndef INFER_VI_EP_H
#define INFER_VI_EP_H

#include "infer/mvt.h"

/* Row i has successes[i] of trials[i], which may be fractions, with a chance that is the logistic
 * or the normal CDF of its latent value. */
struct binary_outcomes {
    size_t n_rows;
    const double *successes, *trials;
    bool probit;
};

/* Each row's stand-in for its likelihood is exp(shift f - precision f^2 / 2), precision >= 0. */
struct ep_sites {
    double *precisions, *shifts;
};

/* Set the mean and the variance of each latent value under the prior times the sites, and return
 * the log of the integral of that product; NaN if there is none. */
typedef double ep_marginals(void *context, const struct ep_sites *sites, double *means,
                            double *variances);

/* Refine sites, which start with a precision and a shift for each row: zeros, or any better guess.
 * Returns the log evidence, without binomial coefficients, or NaN if the sites do not settle. The
 * last call of `marginals` is with the final sites, and each marginal is then within `tolerance`
 * sds of its tilted distribution. The evidence errs by about the square of that. */
double ep_settle(const struct binary_outcomes *outcomes, ep_marginals *marginals, void *context,
                 double tolerance, struct ep_sites *sites);

/* The log chance of a success whose latent value is normal. The variance may be zero. */
double ep_log_chance(bool probit, double mean, double variance);

/* A regression: the latent values are the offsets plus the columns weighted by a target's x. */
struct binary_rows {
    struct binary_outcomes outcomes;
    const double *offsets, *columns; /* column k starts at columns + k * n_rows */
};

/* The normal approximation to a target that has binary_rows, starting from its peak. Returns the
 * log evidence, or NaN. */
double ep_fit(struct arena *arena, const struct target *target, const struct mvt *peak,
              struct mvt *mvt);

#endif
