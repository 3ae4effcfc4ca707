#include "base/simd.h"
#include "num/vector.h"
#include "stats/mixing.h"
#include "stats/series-private.h"

static double *new_weights(struct arena *arena, size_t n, const double *log_weights)
{
    double top = -INFINITY, *weights = NEW(arena, double, n);
    for (size_t i = 0; i < n; i++)
        top = MAX(top, log_weights[i]);
    for (size_t i = 0; i < n; i++)
        weights[i] = exp(log_weights[i] - top);
    return weights;
}

static struct ranking new_ranking(struct arena *arena, size_t n)
{
    return (struct ranking){.values = NEW(arena, double, n), .draws = NEW(arena, uint32_t, n)};
}

struct series *series_new(struct arena *arena, size_t n_draws, size_t n_chains,
                          const double *log_weights)
{
    size_t length = n_chains ? n_draws / n_chains : 0;
    struct series *series = NEW(arena, struct series, 1);
    *series = (struct series){
        .n_draws = n_draws,
        .n_chains = n_chains,
        .all_weights = log_weights ? new_weights(arena, n_draws, log_weights) : NULL,
        .sorter = sorter_new(arena, n_draws),
        .selector = n_chains || log_weights ? NULL : selector_new(arena, n_draws),
        .mixing = length >= SHORTEST_CHAIN ? mixing_new(arena, n_chains, length) : NULL,
        .scores = NEW(arena, double, n_draws + 1),
        .sorted = new_ranking(arena, n_draws),
        .folded = new_ranking(arena, n_draws),
        .scaled = arena_vector(arena, n_draws),
        .work = arena_vector(arena, n_draws),
        .kept = NEW(arena, double, n_draws),
        .kept_weights = NEW(arena, double, log_weights ? n_draws : 0),
    };
    series->scores[0] = NAN;
    return series;
}

/* A draw of no weight goes too, lest an infinite one spoil the sums. */
static void drop_missing(struct series *series)
{
    const double *weights = series->weights;
    size_t n = 0;
    for (size_t i = 0; i < series->n_draws; i++) {
        if (isnan(series->x[i]) || (weights && weights[i] == 0))
            continue;
        if (weights)
            series->kept_weights[n] = weights[i];
        series->kept[n++] = series->x[i];
    }
    series->n = n;
    series->x = series->kept;
    series->weights = weights ? series->kept_weights : NULL;
}

static bool all_equal(size_t n, const double *x)
{
    for (size_t i = 1; i < n; i++)
        if (x[i] != x[0])
            return false;
    return true;
}

enum series_state series_load(struct series *series, const double *draws)
{
    series->n = series->n_draws;
    series->x = draws;
    series->weights = series->all_weights;
    series->memo = (struct memo){0};
    if (vector_finite(series->n, draws)) {
        series->state = all_equal(series->n, draws) ? SERIES_CONSTANT : SERIES_VARIES;
    } else {
        drop_missing(series);
        series->state = series->n ? SERIES_NOT_FINITE : SERIES_MISSING;
    }
    const double *weights = series->weights;
    double total = weights ? vector_sum(series->n, weights) : (double)series->n;
    series->total_weight = total;
    series->n_effective = weights ? total * total / vector_dot(series->n, weights, weights) : total;
    return series->state;
}

enum series_state series_state(const struct series *series)
{
    return series->state;
}

static double weight_of(const struct series *series, size_t draw)
{
    return series->weights ? series->weights[draw] : 1;
}

static double average(const struct series *series, const double *x)
{
    if (!series->weights)
        return vector_mean(series->n, x);
    double rough = vector_dot(series->n, series->weights, x) / series->total_weight, rest = 0;
    for (size_t i = 0; i < series->n; i++)
        rest += series->weights[i] * (x[i] - rough);
    return isfinite(rough) ? rough + rest / series->total_weight : rough;
}

double series_mean(struct series *series)
{
    struct memo *memo = &series->memo;
    if (!memo->centred) {
        memo->centred = true;
        memo->mean = series->state == SERIES_CONSTANT ? series->x[0] : average(series, series->x);
    }
    return memo->mean;
}

static double rescale(size_t n, const double *x, double mean, double *scaled)
{
    double range = 0;
    PRAGMA(omp simd reduction(max : range))
    for (size_t i = 0; i < n; i++)
        range = MAX(range, fabs(x[i] - mean));
    SIMD
    for (size_t i = 0; i < n; i++)
        scaled[i] = (x[i] - mean) / range;
    return range;
}

const double *series_scaled(struct series *series)
{
    struct memo *memo = &series->memo;
    if (!memo->scaled) {
        memo->scaled = true;
        memo->range = rescale(series->n, series->x, series_mean(series), series->scaled);
        vector_multiply(series->n, series->scaled, series->scaled, series->work);
        memo->variance = average(series, series->work);
    }
    return series->scaled;
}

double series_bessel(const struct series *series)
{
    double n = fmax(series->n_effective, 2);
    return n / (n - 1);
}

double series_sd(struct series *series)
{
    if (series->n < 2 || !vector_finite(series->n, series->x))
        return NAN;
    if (all_equal(series->n, series->x))
        return 0;
    series_scaled(series);
    return series->memo.range * sqrt(series->memo.variance * series_bessel(series));
}

const struct ranking *series_sorted(struct series *series)
{
    struct ranking *sorted = &series->sorted;
    if (!series->memo.sorted) {
        series->memo.sorted = true;
        sorted->count = series->n;
        sorter_run(series->sorter, series->n, series->x, sorted->values, sorted->draws);
    }
    return sorted;
}

/* The mean of the quantile function over a window one effective draw wide (Akinshin 2023), which
 * for equal weights is the usual interpolation. */
static double weighted_quantile(const struct series *series, const struct ranking *ranking,
                                double p)
{
    double width = series->total_weight / series->n_effective;
    double from = p * (series->total_weight - width), to = from + width;
    double below = 0, mass = 0, sum = 0, first = NAN;
    for (size_t i = 0; i < ranking->count && below < to; i++) {
        double above = below + series->weights[ranking->draws[i]];
        double overlap = MIN(above, to) - MAX(below, from);
        below = above;
        if (overlap <= 0)
            continue;
        if (mass == 0)
            first = ranking->values[i];
        mass += overlap;
        sum += ranking->values[i] == first ? 0 : overlap * (ranking->values[i] - first);
    }
    return isinf(first) ? first : first + sum / mass;
}

double series_quantile_of(const struct series *series, const struct ranking *ranking, double p)
{
    if (!ranking->count)
        return NAN;
    return series->weights ? weighted_quantile(series, ranking, p)
                           : sorted_quantile(ranking->count, ranking->values, p);
}

double series_quantile(struct series *series, double p)
{
    struct memo *memo = &series->memo;
    if (series->selector && series->state == SERIES_VARIES && !memo->sorted && !memo->binned)
        memo->binned = selector_load(series->selector, series->n, series->x);
    return memo->binned && !memo->sorted ? selector_quantile(series->selector, p)
                                         : series_quantile_of(series, series_sorted(series), p);
}

/* The distances fall towards the median from both ends, so a merge sorts them. */
const struct ranking *series_folded(struct series *series)
{
    struct ranking *folded = &series->folded;
    if (series->memo.folded)
        return folded;
    series->memo.folded = true;
    const double *values = series_sorted(series)->values;
    double median = series_quantile(series, 0.5);
    folded->count = isfinite(median) ? series->n : 0;
    for (size_t left = folded->count, low = 0; left--;) {
        size_t high = low + left;
        bool take_low = median - values[low] > values[high] - median;
        size_t taken = high - (left & -(size_t)take_low); /* a branch would be a coin toss */
        folded->values[left] = fabs(values[taken] - median);
        folded->draws[left] = series->sorted.draws[taken];
        low += take_low;
    }
    return folded;
}

double series_mad(struct series *series)
{
    const double normal_consistency = 1.4826;
    return normal_consistency * series_quantile_of(series, series_folded(series), 0.5);
}

double series_share_positive(struct series *series)
{
    double positive = 0;
    for (size_t i = 0; i < series->n; i++)
        positive += series->x[i] > 0 ? weight_of(series, i) : 0;
    return positive / series->total_weight;
}

void series_hdi(struct series *series, double mass, double ends[2])
{
    const struct ranking *sorted = series_sorted(series);
    double wanted = mass * series->total_weight, held = 0;
    ends[0] = ends[1] = NAN;
    for (size_t low = 0, high = 0; high < sorted->count; high++) {
        held += weight_of(series, sorted->draws[high]);
        for (; low <= high && held > wanted; low++) {
            if (!(ends[1] - ends[0] <= sorted->values[high] - sorted->values[low])) {
                ends[0] = sorted->values[low];
                ends[1] = sorted->values[high];
            }
            held -= weight_of(series, sorted->draws[low]);
        }
    }
}

bool series_is_stuck(const struct series *series)
{
    if (!series->mixing || series->state != SERIES_VARIES)
        return false;
    size_t length = series->n / series->n_chains;
    for (const double *chain = series->x; chain < series->x + series->n; chain += length) {
        if (!all_equal(length, chain))
            continue;
        /* The indicator of a rare event may rightly be 0 throughout one chain. */
        size_t shared = 0;
        for (size_t i = 0; i < series->n; i++)
            shared += series->x[i] == *chain;
        if (2 * (shared - length) < series->n - length)
            return true;
    }
    return false;
}
