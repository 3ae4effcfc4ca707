#include "bdadecide/span.h"

#include "base/simd.h"
#include "bdadecide/law.h"
#include "num/vector.h"

#include <stdlib.h>

static void to_losses(size_t n, double sense, double *values)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        values[i] = isnan(values[i]) ? INFINITY : -sense * values[i];
}

static void evaluate(const struct span *span, size_t count, bool by_scenario, double *losses)
{
    const struct loss_formula *formula = &span->search->formula;
    for (size_t k = 0; k < span->n_sources; k++)
        feed_point(&formula->sources[k], span->sources[k] + span->first, by_scenario);
    batch_run(formula->batch, count, losses);
    to_losses(count, span->search->sense, losses);
}

void span_try(const struct span *span, size_t count, const double *actions, bool by_scenario,
              double *losses)
{
    feed_point(span->search->formula.input, actions, true);
    evaluate(span, count, by_scenario, losses);
}

void span_take_all(struct span *span)
{
    const struct search *search = span->search;
    for (size_t k = 0; k < span->n_sources; k++)
        span->sources[k] = formula_source(&search->formula, k);
    span->weights = search->scenarios.weights;
    span->first = 0;
    span->count = search->scenarios.count;
}

double span_loss(double action, void *context)
{
    struct span *span = context;
    struct search *search = span->search;
    search->action = action;
    if (search->scenarios.quadrature) {
        scenarios_cut(&search->scenarios, 1, &search->formula);
        span_take_all(span);
    }
    const double *weights = span->weights + span->first;
    double *losses = search->values;
    feed_point(search->formula.input, &search->action, false);
    evaluate(span, span->count, true, losses);
    double total = vector_dot(span->count, weights, losses);
    if (isnan(total)) { /* a scenario of no weight may be to blame */
        for (size_t i = 0; i < span->count; i++)
            losses[i] = weights[i] > 0 ? losses[i] : 0;
        total = vector_dot(span->count, weights, losses);
    }
    return isnan(total) ? INFINITY : total;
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
        vector_insert(&scan->count, scan->points, landmarks[i]);
    }
}

void scan_add_breaks(struct scan *scan, const struct span *span, size_t scenario)
{
    const struct loss_formula *formula = &span->search->formula;
    const double **held = formula->held;
    for (size_t k = 0; k < span->n_sources; k++)
        held[formula->sources[k].name] = span->sources[k] + scenario;
    held[formula->input->name] = NULL;
    size_t count;
    const struct break_point *found =
        breaks_find(formula->breaks, held, scan->count, scan->points, &count);
    for (size_t k = 0; k < span->n_sources; k++)
        held[formula->sources[k].name] = NULL;
    held[formula->input->name] = &span->search->action;
    double jump = NAN;
    for (size_t i = 0; i < count; i++) {
        bool is_centre = found[i].kind == BREAK_CENTRE;
        double x = is_centre ? found[i].x : jump / 2 + found[i].x / 2;
        if (!isnan(x) && i % (count / SCANNED_BREAKS + 1) == 0)
            vector_insert(&scan->count, scan->points, x);
        jump = is_centre ? jump : found[i].x;
    }
}

static double least_of(size_t n, const double *values)
{
    double least = INFINITY;
    PRAGMA(omp simd reduction(min : least))
    for (size_t i = 0; i < n; i++)
        least = MIN(least, values[i]);
    return simd_extreme(least);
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

static bool is_dip(const struct scan *scan, size_t i)
{
    const double *value = scan->values + i;
    return i == scan->lowest || (i > 0 && i + 1 < scan->count &&
                                 *value < fmin(value[-1], value[1]) - SCAN_ROUNDING * fabs(*value));
}

struct interval scan_zoom(const struct scan *scan, struct interval range)
{
    enum { BESIDE_DIPS = 2, BESIDE_LOWEST = 8, WIDENING = 4 };
    size_t first = 0, last = scan->count - 1;
    while (!is_dip(scan, first))
        first++;
    while (!is_dip(scan, last))
        last--;
    struct interval dips = {scan->points[first - MIN(first, BESIDE_DIPS)],
                            scan->points[MIN(last + BESIDE_DIPS, scan->count - 1)]};
    if (isinf(range.lower)) { /* steps that double may have passed over any number of dips */
        double reach = WIDENING * fmax(fabs(dips.lower), fabs(dips.upper));
        return (struct interval){-reach, reach};
    }
    return 2 * (dips.upper - dips.lower) < range.upper - range.lower
               ? dips
               : scan_narrow(scan, range, BESIDE_LOWEST);
}

bool scan_is_level(const struct scan *scan)
{
    double least = scan->values[scan->lowest];
    for (size_t i = 0; i < scan->count; i++)
        if (scan->values[i] > least + SCAN_ROUNDING * fabs(least))
            return false;
    return true;
}

static bool all_rise(size_t n, const double *from, const double *to, double slack)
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
