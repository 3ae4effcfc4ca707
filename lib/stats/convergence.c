/* The statistics of a series that depend on the order of its draws. */
#include "base/simd.h"
#include "num/vector.h"
#include "stats/mixing.h"
#include "stats/pareto.h"
#include "stats/series-private.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>

static bool can_judge(const struct series *series)
{
    return series->mixing && series->state == SERIES_VARIES;
}

static double ess_of(struct series *series, const double *x)
{
    mixing_load(series->mixing, x);
    return mixing_ess(series->mixing);
}

/* Blom's score, for a rank that counts from 0. */
static double normal_score(double rank, size_t n)
{
    return qnorm((rank + 0.625) / ((double)n + 0.25), 0, 1, true, false);
}

static const double *normal_scores(struct series *series, size_t n)
{
    double *scores = series->scores;
    if (isnan(scores[0])) {
        for (size_t rank = 0; 2 * rank < n; rank++) {
            scores[rank] = normal_score((double)rank, n);
            scores[n - 1 - rank] = -scores[rank];
        }
    }
    return scores;
}

/* Splitting drops the middle draw of a chain of odd length, so it takes no rank. */
static struct ranking without_middles(const struct series *series, struct ranking all,
                                      struct arena *arena)
{
    size_t length = series->n / series->n_chains;
    if (length % 2 == 0)
        return all;
    struct ranking kept = {0, NEW(arena, double, all.count), NEW(arena, uint32_t, all.count)};
    for (size_t i = 0; i < all.count; i++) {
        kept.values[kept.count] = all.values[i];
        kept.draws[kept.count] = all.draws[i];
        kept.count += all.draws[i] % length != length / 2;
    }
    return kept;
}

/* Load the normal score of each draw's rank. Ties share their mean rank. */
static void load_ranks(struct series *series, const struct ranking *all)
{
    struct arena *scratch = arena_new();
    struct ranking ranking = without_middles(series, *all, scratch);
    const double *scores = normal_scores(series, ranking.count);
    for (size_t first = 0, last; first < ranking.count; first = last + 1) {
        for (last = first;
             last + 1 < ranking.count && ranking.values[last + 1] == ranking.values[first];)
            last++;
        double score = (last - first) % 2 ? normal_score((double)(first + last) / 2, ranking.count)
                                          : scores[(first + last) / 2];
        for (size_t i = first; i <= last; i++)
            series->work[ranking.draws[i]] = score;
    }
    mixing_load(series->mixing, series->work);
    arena_free(scratch);
}

static const struct memo *rank_statistics(struct series *series)
{
    struct memo *memo = &series->memo;
    if (!memo->ranked) {
        memo->ranked = true;
        load_ranks(series, series_sorted(series));
        memo->rhat = mixing_rhat(series->mixing);
        /* Weights leave only a share of the draws (Kish 1965). */
        memo->ess_bulk = mixing_ess(series->mixing) * series->n_effective / (double)series->n;
        load_ranks(series, series_folded(series));
        memo->rhat = fmax(memo->rhat, mixing_rhat(series->mixing));
    }
    return memo;
}

double series_rhat(struct series *series)
{
    return can_judge(series) ? rank_statistics(series)->rhat : NAN;
}

double series_ess_bulk(struct series *series)
{
    return can_judge(series) ? rank_statistics(series)->ess_bulk : NAN;
}

double series_rhat_basic(struct series *series)
{
    if (!can_judge(series))
        return NAN;
    mixing_load(series->mixing, series_scaled(series));
    return mixing_rhat(series->mixing);
}

/* The Monte Carlo variance of the weighted mean of the centred values in `work`, and the number of
 * independent draws that would give the same. */
static double variance_of_mean(struct series *series, double *ess)
{
    size_t n = series->n;
    double *terms = series->work, variance = 0;
    if (series->weights) {
        for (size_t i = 0; i < n; i++) {
            variance += series->weights[i] * terms[i] * terms[i] / series->total_weight;
            terms[i] *= series->weights[i] * (double)n / series->total_weight;
        }
    }
    *ess = ess_of(series, terms);
    double error = vector_dot(n, terms, terms) / (double)n / *ess;
    /* One dominant draw sits on the mean, and so hides its own error. */
    if (series->weights && !isnan(*ess)) {
        *ess = fmin(variance / error, series->n_effective * fmax(*ess / (double)n, 1));
        error = variance / *ess;
    }
    return error;
}

static void indicate(size_t n, const double *x, double bound, double *below)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        below[i] = x[i] <= bound ? 1.0 : 0.0;
}

double series_ess_quantile(struct series *series, double p)
{
    if (!can_judge(series))
        return NAN;
    indicate(series->n, series->x, series_quantile(series, p), series->work);
    double ess = ess_of(series, series->work);
    if (series->weights && !isnan(ess)) {
        double share = vector_dot(series->n, series->weights, series->work) / series->total_weight;
        for (size_t i = 0; i < series->n; i++)
            series->work[i] -= share;
        variance_of_mean(series, &ess);
    }
    return ess;
}

double series_ess_tail(struct series *series)
{
    struct memo *memo = &series->memo;
    if (!memo->tailed) {
        memo->tailed = true;
        double lower = series_ess_quantile(series, 0.05), upper = series_ess_quantile(series, 0.95);
        memo->ess_tail = isnan(lower + upper) ? NAN : MIN(lower, upper);
    }
    return memo->ess_tail;
}

static const struct memo *mean_statistics(struct series *series)
{
    struct memo *memo = &series->memo;
    if (!memo->averaged) {
        memo->averaged = true;
        vector_copy(series->n, series_scaled(series), series->work);
        double variance = variance_of_mean(series, &memo->ess_mean);
        memo->mcse_mean = memo->range * sqrt(variance * series_bessel(series));
    }
    return memo;
}

double series_ess_mean(struct series *series)
{
    return can_judge(series) ? mean_statistics(series)->ess_mean : NAN;
}

double series_mcse_mean(struct series *series)
{
    return can_judge(series) ? mean_statistics(series)->mcse_mean : NAN;
}

/* The delta method, applied to the mean of the squares. */
static double sd_error(struct series *series, double *ess)
{
    if (!can_judge(series))
        return *ess = NAN;
    const double *scaled = series_scaled(series);
    for (size_t i = 0; i < series->n; i++)
        series->work[i] = scaled[i] * scaled[i] - series->memo.variance;
    return series->memo.range * sqrt(variance_of_mean(series, ess) / (4 * series->memo.variance));
}

double series_ess_sd(struct series *series)
{
    double ess;
    sd_error(series, &ess);
    return ess;
}

double series_mcse_sd(struct series *series)
{
    double ess;
    return sd_error(series, &ess);
}

/* Half the distance between the draws that lie one standard error to either side, on the scale of
 * probability (section 4.4 of the paper). */
double series_mcse_quantile(struct series *series, double p)
{
    const double one_sd_below = 0.1586553;
    double ess = series_ess_quantile(series, p);
    if (isnan(ess))
        return NAN;
    double low = qbeta(one_sd_below, ess * p + 1, ess * (1 - p) + 1, true, false);
    double high = qbeta(one_sd_below, ess * p + 1, ess * (1 - p) + 1, false, false);
    if (series->weights)
        return (series_quantile(series, high) - series_quantile(series, low)) / 2;
    const double *sorted = series_sorted(series)->values;
    double n = (double)series->n;
    size_t first = (size_t)fmax(floor(low * n), 1), last = (size_t)fmax(ceil(high * n), 1);
    return (sorted[last - 1] - sorted[first - 1]) / 2;
}

double series_pareto_k(struct series *series)
{
    if (series->state != SERIES_VARIES || series->weights)
        return NAN;
    size_t n = series->n;
    double ess = series_ess_tail(series), k = NAN;
    size_t length = pareto_tail_length(n, isnan(ess) ? 1 : ess / (double)n);
    const double *sorted = series_sorted(series)->values;
    for (int side = -1; side <= 1; side += 2) {
        const double *cutoff = side < 0 ? sorted + length : sorted + n - 1 - length;
        for (size_t i = 0; i < length; i++)
            series->work[i] = fabs(cutoff[side * (ptrdiff_t)(i + 1)] - *cutoff);
        k = fmax(k, pareto_fit(length, series->work).k);
    }
    return k;
}
