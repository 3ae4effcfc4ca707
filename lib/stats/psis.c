#include "stats/psis.h"

#include "base/simd.h"
#include "num/sort.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/pareto.h"

enum { PROBES = 128 };

struct psis {
    size_t n;
    struct sorter *sorter;
    double *weights, *candidates, *sorted;
    uint32_t *draws, *order; /* sorted[i] is the ratio of draw draws[order[i]] */
};

struct psis *psis_new(struct arena *arena, size_t n)
{
    struct psis psis = {.n = n,
                        .sorter = sorter_new(arena, n),
                        .weights = arena_vector(arena, n),
                        .candidates = arena_vector(arena, n),
                        .sorted = arena_vector(arena, n),
                        .draws = NEW(arena, uint32_t, n),
                        .order = NEW(arena, uint32_t, n)};
    return COPY(arena, struct psis, &psis, 1);
}

const double *psis_weights(const struct psis *psis)
{
    return psis->weights;
}

double psis_threshold(size_t n)
{
    return fmin(1 - 1 / log10((double)n), 0.7);
}

/* NaN if any is. */
static double largest(size_t n, const double *x)
{
    double top = -INFINITY, n_missing = 0;
    PRAGMA(omp simd reduction(max : top) reduction(+ : n_missing))
    for (size_t i = 0; i < n; i++) {
        top = x[i] > top ? x[i] : top;
        n_missing += isnan(x[i]) ? 1 : 0;
    }
    return n_missing > 0 ? NAN : simd_extreme(top);
}

static void subtract(size_t n, double amount, double *x)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        x[i] -= amount;
}

/* Normalise exp(x - top), and return the log of its sum. */
static double normalise(size_t n, const double *x, double top, double *weights)
{
    double sum = 0, bound = exp_bound;
    SIMD_SUM(sum)
    for (size_t i = 0; i < n; i++) {
        double gap = x[i] - top, weight = exp_bounded(gap);
        weights[i] = gap < -bound ? 0 : weight;
        sum += weights[i];
    }
    vector_scale(n, 1 / sum, weights);
    return log(sum);
}

/* A value that at least `count` of x very likely reach, judged from evenly spaced probes. */
static double likely_floor(struct psis *psis, const double *x, size_t count)
{
    double expected = (double)count / (double)psis->n * PROBES;
    size_t rank = (size_t)(expected + 2.5 * sqrt(expected)) + 1;
    if (psis->n / PROBES < 2 || rank >= PROBES)
        return -INFINITY;
    double *top = psis->sorted; /* the largest so far, in decreasing order */
    vector_fill(rank + 1, -INFINITY, top);
    for (size_t i = 0; i < PROBES; i++) {
        double probe = x[i * psis->n / PROBES];
        if (probe <= top[rank])
            continue;
        size_t place = rank;
        for (; place && top[place - 1] < probe; place--)
            top[place] = top[place - 1];
        top[place] = probe;
    }
    return top[rank];
}

static size_t gather(struct psis *psis, const double *x, double least)
{
    size_t count = 0;
    for (size_t i = 0, n = psis->n; i < n; i++) {
        psis->draws[count] = (uint32_t)i;
        count += x[i] >= least;
    }
    return count;
}

/* Sort at least the `count` largest of x, and return how many were sorted. */
static size_t sort_top(struct psis *psis, const double *x, size_t count)
{
    size_t found = gather(psis, x, likely_floor(psis, x, count));
    if (found < count)
        found = gather(psis, x, -INFINITY);
    for (size_t i = 0; i < found; i++)
        psis->candidates[i] = x[psis->draws[i]];
    sorter_run(psis->sorter, found, psis->candidates, psis->sorted, psis->order);
    return found;
}

/* The cutoff plus the quantiles at (j + 1/2) / length, but no more than `top`. */
static void quantiles(struct pareto fit, double cutoff, double top, int length, double *out)
{
    SIMD
    for (int j = 0; j < length; j++) {
        double depth = -log((length - j - 0.5) / length);
        double excess = fit.k == 0 ? depth : exp_m1(fit.k * depth) / fit.k;
        double value = cutoff + fit.sigma * excess;
        out[j] = value < top ? value : top;
    }
}

/* Smooth ratios, or logs of ratios whose largest is 0, and return k. */
static double smooth_tail(struct psis *psis, double *x, bool logs, double r_eff)
{
    size_t length = pareto_tail_length(psis->n, r_eff > 0 ? r_eff : 1);
    if (length < PARETO_SHORTEST_TAIL)
        return INFINITY;
    size_t end = sort_top(psis, x, length + 1), start = end - length;
    const double *sorted = psis->sorted;
    if (sorted[start] == sorted[end - 1])
        return NAN;
    /* Ratios with few distinct values tie with the cutoff. The tail is then what lies above it. */
    if (sorted[start + (length - 2) / 4] == sorted[start - 1])
        for (; sorted[start] == sorted[start - 1]; start++)
            length--;
    if (length < PARETO_SHORTEST_TAIL)
        return INFINITY;

    double cutoff = logs ? exp(sorted[start - 1]) : sorted[start - 1], *tail = psis->candidates;
    for (size_t j = 0; j < length; j++)
        tail[j] = (logs ? exp(sorted[start + j]) : sorted[start + j]) - cutoff;
    if (tail[0] == tail[length - 1])
        return NAN;
    struct pareto fit = pareto_fit(length, tail);
    if (!isfinite(fit.k) || !(fit.sigma > 0))
        return INFINITY;
    quantiles(fit, cutoff, logs ? 1 : sorted[end - 1], (int)length, tail);
    for (size_t j = 0; j < length; j++)
        x[psis->draws[psis->order[start + j]]] = logs ? log(tail[j]) : tail[j];
    return fit.k;
}

double psis_smooth(struct psis *psis, double *log_weights, double r_eff)
{
    size_t n = psis->n;
    double top = largest(n, log_weights);
    if (!isfinite(top)) {
        vector_fill(n, NAN, log_weights);
        vector_fill(n, NAN, psis->weights);
        return INFINITY;
    }
    subtract(n, top, log_weights);
    double k = smooth_tail(psis, log_weights, true, r_eff);
    subtract(n, weights_from_logs(n, log_weights, psis->weights), log_weights);
    return k;
}

double psis_smooth_ratios(struct psis *psis, double *ratios, double r_eff)
{
    return smooth_tail(psis, ratios, false, r_eff);
}

double weights_from_logs(size_t n, const double *log_weights, double *weights)
{
    double top = largest(n, log_weights);
    if (isfinite(top))
        return top + normalise(n, log_weights, top, weights);
    vector_fill(n, NAN, weights);
    return top;
}

double weights_ess(size_t n, const double *weights)
{
    double sum = vector_sum(n, weights);
    return sum * sum / vector_dot(n, weights, weights);
}

void weights_resample(size_t n, const double *weights, size_t n_picks, size_t *picks,
                      struct random *random)
{
    while (n > 1 && weights[n - 1] == 0) /* so that rounding cannot pick one of these */
        n--;
    double step = vector_sum(n, weights) / (double)n_picks, offset = random_uniform(random);
    double reached = weights[0];
    for (size_t pick = 0, i = 0; pick < n_picks; pick++) {
        while (i + 1 < n && reached < ((double)pick + offset) * step)
            reached += weights[++i];
        picks[pick] = i;
    }
}
