/* The values are counted in bins of equal width, and only the bins that hold a wanted rank are
 * sorted. */
#include "num/select.h"

#include "base/simd.h"
#include "num/sort.h"

#include <math.h>
#include <string.h>

enum { BINS = 256 }; /* so that memchr can find a bin's values */

struct selector {
    struct sorter *sorter;
    size_t n;
    const double *x;
    uint8_t *bins;
    uint32_t starts[BINS + 1], *order;
    bool is_sorted[BINS];
    double *gathered, *sorted;
};

struct selector *selector_new(struct arena *arena, size_t capacity)
{
    struct selector selector = {.sorter = sorter_new(arena, capacity),
                                .bins = NEW(arena, uint8_t, capacity),
                                .order = NEW(arena, uint32_t, capacity),
                                .gathered = NEW(arena, double, capacity),
                                .sorted = NEW(arena, double, capacity)};
    return COPY(arena, struct selector, &selector, 1);
}

static bool find_bins(size_t n, const double *x, uint8_t *bins)
{
    double least = x[0], most = x[0];
    PRAGMA(omp simd reduction(min : least) reduction(max : most))
    for (size_t i = 0; i < n; i++) {
        least = MIN(least, x[i]);
        most = MAX(most, x[i]);
    }
    double scale = (BINS - 1) / (most - least);
    if (!isnormal(scale))
        return false;
    SIMD
    for (size_t i = 0; i < n; i++)
        bins[i] = (uint8_t)(int)((x[i] - least) * scale);
    return true;
}

bool selector_load(struct selector *selector, size_t n, const double *x)
{
    selector->n = n;
    selector->x = x;
    if (!find_bins(n, x, selector->bins))
        return false;
    memset(selector->starts, 0, sizeof selector->starts);
    memset(selector->is_sorted, 0, sizeof selector->is_sorted);
    for (size_t i = 0; i < n; i++)
        selector->starts[selector->bins[i] + 1]++;
    for (size_t bin = 0; bin < BINS; bin++)
        selector->starts[bin + 1] += selector->starts[bin];
    return true;
}

static void settle_rank(struct selector *selector, size_t rank)
{
    int bin = 0;
    while (selector->starts[bin + 1] <= rank)
        bin++;
    if (selector->is_sorted[bin])
        return;
    selector->is_sorted[bin] = true;
    size_t start = selector->starts[bin], count = selector->starts[bin + 1] - start;
    const uint8_t *bins = selector->bins, *next = bins;
    for (size_t k = 0; k < count; k++, next++) {
        if (*next != bin)
            next = memchr(next, bin, selector->n - (size_t)(next - bins));
        selector->gathered[k] = selector->x[next - bins];
    }
    sorter_run(selector->sorter, count, selector->gathered, selector->sorted + start,
               selector->order);
}

double selector_quantile(struct selector *selector, double p)
{
    size_t n = selector->n, below = (size_t)(p * (double)(n - 1));
    settle_rank(selector, below);
    settle_rank(selector, MIN(below + 1, n - 1));
    return sorted_quantile(n, selector->sorted, p);
}
