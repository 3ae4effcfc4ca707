/* A scan over all scales finds the dips of the expected loss, and Brent's method descends them.
 * Many worlds are first scanned in a sketch. If that shows one smooth valley, their own loss is
 * needed only near its bottom. */
#include "post/decide/search.h"

#include "num/scalar.h"
#include "num/vector.h"
#include "post/decide/sketch.h"
#include "post/decide/span.h"

#include <math.h>

enum { FINE_STEPS = 32, BATCHES = 16 };

static void scan_span(struct scan *scan, struct span *span, struct interval range, int n_steps)
{
    scan_lay(scan, range, n_steps);
    scan_add_landmarks(scan, range, span);
    for (size_t i = 0; i < scan->count; i++)
        scan->values[i] = span_loss(scan->points[i], span);
    scan_finish(scan);
}

/* At NaN if the loss is nowhere finite, or falls without end. The second round is because a loss
 * with steps is ragged over draws. */
static struct extremum scan_all(struct span *span, struct interval range)
{
    struct extremum best = {NAN, INFINITY};
    for (int round = 0; round < 2; round++) {
        struct scan scan;
        scan_span(&scan, span, range, round ? FINE_STEPS : MOST_STEPS);
        best = scalar_minimum((struct scalar_function){span_loss, span}, scan.count, scan.points,
                              scan.values, best);
        range = scan_narrow(&scan, range, 1);
        if (!isfinite(best.value) || isinf(range.lower))
            return (struct extremum){NAN, NAN};
    }
    return best;
}

static struct span sketch_span(struct arena *arena, const struct span *all, const double *regrets)
{
    const struct sketch *sketch = sketch_new(arena, all->search->formula.worlds, regrets);
    const double **sources = NEW(arena, const double *, all->n_sources);
    for (size_t k = 0; k < all->n_sources; k++) {
        double *picked = NEW(arena, double, SKETCH_SIZE);
        sketch_gather(sketch, all->sources[k], picked);
        sources[k] = picked;
    }
    return (struct span){all->search, sources, all->n_sources, sketch->weights, 0, SKETCH_SIZE};
}

/* The scan of a sketch, if it shows one valley with no steps at the bottom; or else NULL.
 * Whatever an action gains on a first guess comes out of its regret, so that is what is at stake.
 */
static const struct scan *find_valley(struct arena *arena, struct span *all, struct interval range,
                                      const double *floors)
{
    struct scan *coarse = NEW(arena, struct scan, 1), fine;
    struct span sketch = sketch_span(arena, all, NULL);
    scan_span(coarse, &sketch, range, MOST_STEPS);
    if (!isfinite(span_loss(coarse->points[coarse->lowest], all)))
        return NULL;
    double *regrets = all->search->values;
    for (size_t i = 0; i < all->count; i++)
        regrets[i] = all->weights[i] > 0 ? MAX(regrets[i] - floors[i], 0) : 0;
    sketch = sketch_span(arena, all, regrets);
    scan_span(coarse, &sketch, range, MOST_STEPS);
    range = scan_narrow(coarse, range, 1);
    if (isinf(range.lower) || !scan_is_valley(coarse, SCAN_ROUNDING))
        return NULL;
    scan_span(&fine, &sketch, range, FINE_STEPS);
    return scan_is_valley(&fine, 0) ? coarse : NULL;
}

/* Go downhill from the bottom of the sketch's valley. At NaN if that leads to no clear dip. */
static struct extremum follow_valley(struct span *span, const struct scan *valley)
{
    struct scan own = *valley;
    vector_fill(own.count, NAN, own.values);
    for (size_t i = valley->lowest; i > 0 && i + 1 < own.count;) {
        double *points = own.points + i - 1, *values = own.values + i - 1;
        for (int k = 0; k < 3; k++)
            values[k] = isnan(values[k]) ? span_loss(points[k], span) : values[k];
        double side = fmin(values[0], values[2]);
        if (!isfinite(values[1]) || side == values[1])
            break;
        if (side > values[1])
            return scalar_minimum((struct scalar_function){span_loss, span}, 3, points, values,
                                  (struct extremum){NAN, INFINITY});
        i = side == values[0] ? i - 1 : i + 1;
    }
    return (struct extremum){NAN, NAN};
}

static struct extremum span_best(struct span *span, struct interval range,
                                 const struct scan *valley)
{
    struct extremum best = valley ? follow_valley(span, valley) : (struct extremum){NAN, NAN};
    return isnan(best.at) ? scan_all(span, range) : best;
}

static double batch_error(struct span span, struct interval range, const struct scan *valley)
{
    double actions[BATCHES];
    size_t count = span.count;
    for (size_t b = 0; b < BATCHES; b++) {
        span.first = b * count / BATCHES;
        span.count = (b + 1) * count / BATCHES - span.first;
        actions[b] = span_best(&span, range, valley).at;
    }
    return sqrt(vector_variance(BATCHES, actions) / BATCHES);
}

static struct span whole_span(struct arena *arena, const struct search *search)
{
    const struct formula *formula = &search->formula;
    const struct worlds *worlds = formula->worlds;
    size_t n_sources = formula->n_variables + (search->theta != NULL);
    const double **sources = NEW(arena, const double *, n_sources);
    for (size_t k = 0; k < n_sources; k++)
        sources[k] = k < formula->n_variables ? worlds_column(worlds, formula->variables[k].name)
                                              : search->theta;
    return (struct span){search, sources, n_sources, worlds->weights, 0, worlds->count};
}

static bool solve(struct arena *scratch, const struct search *search, struct solution *out,
                  struct status *status)
{
    const struct worlds *worlds = search->formula.worlds;
    struct interval range = search->range.lower < search->range.upper ? search->range : WHOLE_LINE;
    struct span all = whole_span(scratch, search);
    double *floors = NEW(scratch, double, all.count);
    bool floored = span_floors(&all, range, floors);
    const struct scan *valley =
        floored && sketch_pays(worlds) ? find_valley(scratch, &all, range, floors) : NULL;
    struct extremum best = span_best(&all, range, valley);
    if (isnan(best.at))
        return FAIL(status, "no action is best: the loss is undefined in some draw, or goes on "
                            "falling\nlimit the action with --range LO:HI");
    span_loss(best.at, &all);
    if (!worlds_reach(worlds, search->values))
        return FAIL(status, "the loss " UNREACHED);
    double evpi = floored ? best.value - vector_dot(all.count, all.weights, floors) : NAN;
    *out = (struct solution){{best.at, NAN}, worlds_mean(worlds, search->values), evpi};
    if (worlds->sampled && all.count >= BATCHES)
        out->action.error = batch_error(all, range, valley);
    return true;
}

bool search_solve(const struct search *search, struct solution *out, struct status *status)
{
    struct arena *scratch = arena_new();
    bool solved = solve(scratch, search, out, status);
    arena_free(scratch);
    return solved;
}
