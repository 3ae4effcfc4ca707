/* A column shows that it was rounded by its ties, and by the gaps between them. */
#include "kinds/mixture/grid.h"

#include "num/sort.h"
#include "num/vector.h"

#include <math.h>

/* Values that differ by less than this share differ only by arithmetic. */
static const double SAME = 1e-13;

/* A grid may have been rounded again, as inches are in centimetres. So a gap may miss a whole
 * number of steps by this share of one, and gaps of many steps say nothing. */
static const double SLACK = 0.1, MOST_STEPS = 4.5;

/* On a grid, at least this share of the tied values have a neighbour one step away. */
static const double LEAST_CLOSE = 0.25;

/* Off one, it takes this many heaps of so many rows to show rounding. Fewer are taken at their
 * word, as exact zeros should be. */
enum { FEWEST_HEAPS = 4, LEAST_HEAP = 3 };

/* A value, and where its rows start in sorted order. */
struct heap {
    double value;
    size_t first, count;
};

static size_t find_heaps(size_t n, const double *sorted, struct heap *heaps)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        if (!i || sorted[i] - sorted[i - 1] > SAME * fabs(sorted[i]))
            heaps[count++] = (struct heap){sorted[i], i, 0};
        heaps[count - 1].count++;
    }
    return count;
}

static double nearer_gap(size_t n, const struct heap *heaps, size_t h)
{
    return fmin(h ? heaps[h].value - heaps[h - 1].value : INFINITY,
                h + 1 < n ? heaps[h + 1].value - heaps[h].value : INFINITY);
}

static double least_gap(size_t n, const struct heap *heaps)
{
    double least = INFINITY;
    for (size_t h = 1; h < n; h++)
        least = MIN(least, heaps[h].value - heaps[h - 1].value);
    return least;
}

/* Or 0 if there is none. */
static double find_step(size_t n, const struct heap *heaps)
{
    double least = least_gap(n, heaps), total = 0, n_steps = 0, n_tied = 0, n_close = 0;
    for (size_t h = 0; h < n; h++) {
        double gap = h ? heaps[h].value - heaps[h - 1].value : INFINITY;
        if (gap < 1.5 * least)
            total += gap, n_steps++;
        n_tied += heaps[h].count > 1;
        n_close += heaps[h].count > 1 && nearer_gap(n, heaps, h) < 1.5 * least;
    }
    if (!n_close || n_close < LEAST_CLOSE * n_tied)
        return 0;
    for (size_t h = 1; h < n; h++) {
        double steps = (heaps[h].value - heaps[h - 1].value) * n_steps / total;
        if (steps < MOST_STEPS && fabs(steps - round(steps)) > SLACK)
            return 0;
    }
    return total / n_steps;
}

/* Many values that are written to a few decimals tie by chance, about as often as they are one last
 * digit apart. A heap must be larger than that would make any. */
static size_t least_heap(size_t n, const struct heap *heaps)
{
    double least = least_gap(n, heaps), n_rows = (double)(heaps[n - 1].first + heaps[n - 1].count),
           rate = 0;
    for (size_t h = 0; h < n; h++)
        rate += (nearer_gap(n, heaps, h) < 1.5 * least) / n_rows;
    size_t size = 1;
    double expected = (double)n;
    while (expected > 0.5)
        expected *= rate / (double)++size;
    return MAX(size, LEAST_HEAP);
}

/* Each large heap is as wide as the way to the nearest other. */
static bool widen_heaps(size_t n, struct heap *heaps, const uint32_t *order, double *widths)
{
    size_t count = 0, least = least_heap(n, heaps);
    for (size_t h = 0; h < n; h++)
        if (heaps[h].count >= least)
            heaps[count++] = heaps[h];
    for (size_t h = 0; count >= FEWEST_HEAPS && h < count; h++)
        for (size_t i = 0; i < heaps[h].count; i++)
            widths[order[heaps[h].first + i]] = nearer_gap(count, heaps, h);
    return count >= FEWEST_HEAPS;
}

double grid_find(size_t n, const double *values, double *widths)
{
    struct arena *scratch = arena_new();
    double *sorted = arena_vector(scratch, n);
    uint32_t *order = NEW(scratch, uint32_t, n);
    struct heap *heaps = NEW(scratch, struct heap, n);
    sorter_run(sorter_new(scratch, n), n, values, sorted, order);
    size_t n_heaps = find_heaps(n, sorted, heaps);
    double step = find_step(n_heaps, heaps);
    vector_fill(n, step, widths);
    if (!step && widen_heaps(n_heaps, heaps, order, widths))
        step = GRID_UNEVEN;
    arena_free(scratch);
    return step;
}
