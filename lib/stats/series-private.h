/* What series.c, which summarises draws, shares with convergence.c, which judges their order, and
 * with tails.c. */
#ifndef STATS_SERIES_PRIVATE_H
#define STATS_SERIES_PRIVATE_H

#include "num/select.h"
#include "num/sort.h"
#include "stats/series.h"

/* What is computed at most once for each variable. */
struct memo {
    bool sorted, binned, folded, scaled, ranked, tailed, averaged, centred, weighed;
    enum moment first_lacked;
    double mean, range, variance; /* the variance is that of `scaled`, and divides by n */
    double rhat, ess_bulk, ess_tail, ess_mean, mcse_mean;
};

struct series {
    size_t n_draws, n_chains;
    const double *all_weights; /* the largest is 1; NULL if there are none */
    struct sorter *sorter;
    struct selector *selector; /* NULL if ranks or weights will want a whole sort anyway */
    struct mixing *mixing;     /* NULL if the order of the draws says nothing */
    double *scores;            /* the normal score of each rank; NaN until they are needed */

    /* The loaded variable, without its NaNs. */
    enum series_state state;
    size_t n;
    const double *x, *weights;
    double total_weight, n_effective;
    struct memo memo;

    struct ranking sorted, folded;
    double *scaled, *work, *kept, *kept_weights;
};

/* The distances of the draws from the median. */
const struct ranking *series_folded(struct series *series);

/* Of the sorted or the folded draws, by their weights. */
double series_quantile_of(const struct series *series, const struct ranking *ranking, double p);

/* (x - mean) / range, whose powers are safe at any scale. The variable must vary. */
const double *series_scaled(struct series *series);

/* What turns the variance in the memo into an unbiased one. */
double series_bessel(const struct series *series);

#endif
