/* Importance weights: Pareto smoothing (Vehtari, Simpson, Gelman, Yao and Gabry 2024), their
 * effective number, and resampling. */
#ifndef STATS_PSIS_H
#define STATS_PSIS_H

#include "base/arena.h"
#include "base/random.h"

/* Work space for the ratios of n draws, 0 < n < 2^32. It belongs to one thread. */
struct psis;

struct psis *psis_new(struct arena *arena, size_t n);

/* Replace n log ratios, at any offset, by the logs of smoothed weights that add up to 1, and return
 * the Pareto k. r_eff is the relative efficiency of the draws; NaN counts as 1. Allocates nothing.
 *
 * Where no tail can be fitted the weights are only normalised. Then k is NaN if the tail is
 * constant, which does no harm, and infinite if it is too short or too steep, which does: so test
 * `k > psis_threshold(n)`. If a ratio is NaN or +Inf, or all are -Inf, k is infinite and every
 * weight is NaN. */
double psis_smooth(struct psis *psis, double *log_weights, double r_eff);

/* The same for ratios themselves, all positive and finite. They are not normalised. */
double psis_smooth_ratios(struct psis *psis, double *ratios, double r_eff);

/* The weights of the last psis_smooth, not as logs. */
const double *psis_weights(const struct psis *psis);

/* The largest k at which n draws give a reliable estimate. */
double psis_threshold(size_t n);

/* Weights that add up to 1, from their logs, which may be the same array. Returns the log of the
 * sum that they had; if that is not finite, the weights are NaN. */
double weights_from_logs(size_t n, const double *log_weights, double *weights);

/* How many equal weights these are worth (Kish 1965). They may have any positive sum. */
double weights_ess(size_t n, const double *weights);

/* Choose n_picks of the n draws by systematic resampling, so that each is taken within 1 of its
 * expected number of times. The picks are in increasing order, which keeps repeats side by side,
 * where an effective sample size can see them. */
void weights_resample(size_t n, const double *weights, size_t n_picks, size_t *picks,
                      struct random *random);

#endif
