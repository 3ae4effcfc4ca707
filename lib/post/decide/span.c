#include "post/decide/span.h"

#include "base/simd.h"
#include "num/vector.h"

#include <stdlib.h>

VECTORIZED static void to_losses(size_t n, double sense, double *values)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        values[i] = isnan(values[i]) ? INFINITY : -sense * values[i];
}

static void point_feed(struct feed *feed, const double *values, bool varies)
{
    *feed = (struct feed){feed->name, values, varies};
}

static void evaluate(const struct span *span, size_t count, bool by_world, double *losses)
{
    const struct formula *formula = &span->search->formula;
    for (size_t k = 0; k < span->n_sources; k++)
        point_feed(k < formula->n_variables ? &formula->variables[k] : formula->inputs[INPUT_THETA],
                   span->sources[k] + span->first, by_world);
    batch_run(formula->batch, count, losses);
    to_losses(count, span->search->sense, losses);
}

void span_try(const struct span *span, size_t count, const double *actions, bool by_world,
              double *losses)
{
    point_feed(span->search->formula.inputs[INPUT_ACTION], actions, true);
    evaluate(span, count, by_world, losses);
}

double span_loss(double action, void *context)
{
    const struct span *span = context;
    const double *weights = span->weights + span->first;
    double *losses = span->search->values;
    point_feed(span->search->formula.inputs[INPUT_ACTION], &action, false);
    evaluate(span, span->count, true, losses);
    double total = vector_dot(span->count, weights, losses);
    if (isnan(total)) { /* a world of no weight may be to blame */
        for (size_t i = 0; i < span->count; i++)
            losses[i] = weights[i] > 0 ? losses[i] : 0;
        total = vector_dot(span->count, weights, losses);
    }
    return isnan(total) ? INFINITY : total;
}

static void add_point(struct scan *scan, double x)
{
    size_t place = vector_count_below(scan->count, scan->points, x);
    if (place < scan->count && scan->points[place] == x)
        return;
    vector_copy(scan->count++ - place, scan->points + place, scan->points + place + 1);
    scan->points[place] = x;
}

void scan_lay(struct scan *scan, struct interval range, int n_steps)
{
    scan->count = 0;
    bool endless = isinf(range.lower);
    for (int i = 0; i <= (endless ? MOST_STEPS : n_steps); i++) {
        double x = endless ? copysign(ldexp(i == SCALES ? 0 : 0x1p-23, abs(i - SCALES)), i - SCALES)
                           : range.lower + (range.upper - range.lower) * i / n_steps;
        if (!scan->count || x > scan->points[scan->count - 1])
            scan->points[scan->count++] = x;
    }
}

void scan_add_landmarks(struct scan *scan, struct interval range, const struct span *span)
{
    size_t n_inside = 0, n_seen = 0, n_taken = 0;
    double landmarks[LANDMARKS];
    for (int pass = 0; pass < 2; pass++)
        for (size_t k = 0; k < span->n_sources; k++)
            for (size_t i = 0; i < span->count; i++) {
                double x = span->sources[k][span->first + i];
                if (!(x > range.lower && x < range.upper))
                    continue;
                if (!pass)
                    n_inside++;
                else if (n_taken < LANDMARKS && n_seen++ * LANDMARKS >= n_taken * n_inside)
                    landmarks[n_taken++] = x;
            }
    for (size_t i = 0; i < n_taken; i++) {
        double far = 0x1p20 * fabs(landmarks[i]);
        if (isinf(range.lower) && -far < scan->points[0]) {
            scan->points[0] = -far;
            scan->points[scan->count - 1] = far;
        }
        add_point(scan, landmarks[i]);
    }
}

VECTORIZED static double least_of(size_t n, const double *values)
{
    double least = INFINITY;
    PRAGMA(omp simd reduction(min : least))
    for (size_t i = 0; i < n; i++)
        least = MIN(least, values[i]);
    return least;
}

void scan_finish(struct scan *scan)
{
    double least = least_of(scan->count, scan->values);
    size_t lowest = 0;
    while (scan->values[lowest] > least)
        lowest++;
    scan->lowest = lowest;
}

struct interval scan_narrow(const struct scan *scan, struct interval range, size_t reach)
{
    size_t lowest = scan->lowest, last = scan->count - 1;
    if (isinf(range.lower) && (lowest == 0 || lowest == last))
        return range;
    return (struct interval){scan->points[lowest - MIN(lowest, reach)],
                             scan->points[MIN(lowest + reach, last)]};
}

VECTORIZED static bool all_rise(size_t n, const double *from, const double *to, double slack)
{
    size_t n_others = 0;
    SIMD_SUM(n_others)
    for (size_t i = 0; i < n; i++)
        n_others += !(to[i] > from[i] - slack * fabs(from[i])) & (to[i] < INFINITY);
    return !n_others;
}

bool scan_is_valley(const struct scan *scan, double slack)
{
    const double *bottom = scan->values + scan->lowest;
    return all_rise(scan->lowest, scan->values + 1, scan->values, slack) &&
           all_rise(scan->count - scan->lowest - 1, bottom, bottom + 1, slack);
}
