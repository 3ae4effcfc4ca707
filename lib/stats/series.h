/* Summaries and convergence diagnostics of one variable's draws, after Vehtari, Gelman, Simpson,
 * Carpenter and Buerkner (2021). One series serves many variables in turn, and shares the sorting
 * and the normal scores between their statistics:
 *
 *     struct series *series = series_new(arena, n_draws, n_chains, NULL);
 *     series_load(series, column);
 *     double rhat = series_rhat(series);
 *
 * A statistic that is not defined is NaN. A series belongs to one thread. */
#ifndef STATS_SERIES_H
#define STATS_SERIES_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct series;

/* The draws are n_chains equal runs, one after another. With n_chains = 0 their order means
 * nothing, and R-hat, ESS and Monte Carlo errors are NaN. log_weights may be NULL. */
struct series *series_new(struct arena *arena, size_t n_draws, size_t n_chains,
                          const double *log_weights);

enum series_state {
    SERIES_VARIES,
    SERIES_CONSTANT,
    SERIES_MISSING,   /* every draw is NaN */
    SERIES_NOT_FINITE /* some draws are NaN or infinite: summaries skip the NaNs */
};

/* Turn to another variable. The draws are borrowed until the next call. */
enum series_state series_load(struct series *series, const double *draws);
enum series_state series_state(const struct series *series);

/* Values in increasing order, and the draw that each belongs to, counting only those not NaN. */
struct ranking {
    size_t count;
    double *values;
    uint32_t *draws;
};

const struct ranking *series_sorted(struct series *series);

double series_mean(struct series *series);
double series_sd(struct series *series);
double series_quantile(struct series *series, double p);
double series_mad(struct series *series);
double series_share_positive(struct series *series);

enum moment { MOMENT_MEAN, MOMENT_VARIANCE, N_MOMENTS };

/* The first moment that the variable lacks, by its tails; or N_MOMENTS. Few draws seldom show one.
 */
enum moment series_first_lacked(struct series *series);

/* Say that the loaded variable is known to lack this moment, which may be N_MOMENTS. */
void series_deny(struct series *series, enum moment moment);

/* For what a user reads: NaN if the variable lacks the moment. */
double series_checked_mean(struct series *series);
double series_checked_sd(struct series *series);

/* The ends of the shortest interval that holds more than this share of the draws. */
void series_hdi(struct series *series, double mass, double ends[2]);

/* The larger of the rank-normalised split R-hats of the draws and of their distance from the
 * median. */
double series_rhat(struct series *series);
double series_rhat_basic(struct series *series); /* split, without ranks */

/* Under weights, R-hat is that of the unweighted chains, and these sizes allow for the weights. */
double series_ess_bulk(struct series *series);
double series_ess_tail(struct series *series);
double series_ess_mean(struct series *series);
double series_ess_sd(struct series *series);
double series_ess_quantile(struct series *series, double p);

double series_mcse_mean(struct series *series);
double series_mcse_sd(struct series *series);
double series_mcse_quantile(struct series *series, double p);

/* The Pareto shape of the heavier tail: moments of order below 1 / k exist. NaN under weights. */
double series_pareto_k(struct series *series);

/* Whether a chain never leaves a value that the other chains seldom take. */
bool series_is_stuck(const struct series *series);

#endif
