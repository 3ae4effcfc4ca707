/* From the draws of one row's log likelihood to its predictive density when it is left out
 * (Vehtari, Gelman and Gabry 2017). */
#ifndef BDALOO_POINTWISE_H
#define BDALOO_POINTWISE_H

#include "bdaloo/table.h"

/* Work space for one thread. */
struct loo;

/* n_chains counts runs of equal length, and is 0 if there are none. log_weights, which is borrowed,
 * makes the draws those of the posterior; it may be NULL. */
struct loo *loo_new(struct arena *arena, size_t n_draws, size_t n_chains,
                    const double *log_weights);

/* Both take log_lik as scratch. They set all but the point's count and guess, or else leave it
 * alone because a draw that has weight is not finite. The posterior has the likelihood to this
 * power. */
void loo_psis(struct loo *loo, double *log_lik, double power, struct loo_point *point);
void loo_waic(struct loo *loo, double *log_lik, struct loo_point *point);

/* After loo_psis, the mean of some draws under the posterior without that row. */
double loo_expect(const struct loo *loo, const double *x);

/* Set elpd, mcse and n_eff from the point's r_eff and normalised weights. Overwrites their logs. */
void loo_average(size_t n, const double *weights, double *log_weights, const double *log_lik,
                 struct loo_point *point);

#endif
