/* A scan over all scales finds the dips of the expected loss, and Brent's method descends them.
 * Many scenarios are first scanned in a sketch. If that shows one smooth valley, their own loss is
 * needed only near its bottom. */
#include "bdadecide/search.h"

#include "bdadecide/law.h"
#include "bdadecide/sketch.h"
#include "bdadecide/span.h"
#include "num/scalar.h"
#include "num/vector.h"

#include <math.h>

enum { FINE_STEPS = 32, BATCHES = 16 };

static void scan_span(struct scan *scan, struct span *span, struct interval range, int n_steps)
{
    scan_lay(scan, range, n_steps);
    scan_add_landmarks(scan, range, span);
    scan_add_breaks(scan, span, span->first + span->count / 2);
    for (size_t i = 0; i < scan->count; i++)
        scan->values[i] = span_loss(scan->points[i], span);
    scan_finish(scan);
}

/* At NaN if the loss is nowhere finite, is level, or falls without end. Even one valley gets a
 * closer look, since a loss with steps is ragged over draws. */
static struct extremum scan_all(struct span *span, struct interval range)
{
    struct extremum best = {NAN, INFINITY};
    bool is_valley = false;
    for (int zoom = 0; zoom <= MOST_ZOOMS; zoom++) {
        struct scan scan;
        scan_span(&scan, span, range, is_valley && zoom > 1 ? FINE_STEPS : MOST_STEPS);
        best = scalar_minimum((struct scalar_function){span_loss, span}, scan.count, scan.points,
                              scan.values, best);
        if (!isfinite(best.value) || isinf(scan_narrow(&scan, range, 1).lower) ||
            (!zoom && isinf(range.lower) && scan_is_level(&scan)))
            return (struct extremum){NAN, NAN};
        is_valley = scan_is_valley(&scan, SCAN_ROUNDING);
        if (zoom > 1 && is_valley)
            break;
        range = scan_zoom(&scan, range);
    }
    return best;
}

static struct span sketch_span(struct arena *arena, const struct span *all, const double *regrets)
{
    const struct sketch *sketch = sketch_new(arena, &all->search->scenarios, regrets);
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

static struct span whole_span(struct arena *arena, struct search *search)
{
    size_t n_sources = search->formula.n_sources;
    struct span span = {search, NEW(arena, const double *, n_sources), .n_sources = n_sources};
    span_take_all(&span);
    search->values = NEW(arena, double, search->scenarios.quadrature ? MOST_NODES : span.count);
    return span;
}

/* NaN if some scenario has no least loss. */
static double mean_floor(const struct span *all, struct interval range, double scale,
                         double *floors)
{
    return span_floors(all, range, scale, floors) ? vector_dot(all->count, all->weights, floors)
                                                  : NAN;
}

/* Each of these leaves the action NaN if none is best. */
static struct solution solve_draws(struct arena *arena, struct search *search,
                                   struct interval range)
{
    struct span all = whole_span(arena, search);
    double *floors = NEW(arena, double, all.count), floor = mean_floor(&all, range, 0, floors);
    const struct scan *valley = !isnan(floor) && sketch_pays(&search->scenarios)
                                    ? find_valley(arena, &all, range, floors)
                                    : NULL;
    struct extremum best = span_best(&all, range, valley);
    double error = !isnan(best.at) && all.count >= BATCHES ? batch_error(all, range, valley) : NAN;
    span_loss(best.at, &all);
    return (struct solution){
        {best.at, error}, scenarios_mean(&search->scenarios, search->values), best.value - floor};
}

/* How far into the tails the scenarios must go depends on the action, so the two are found in turn.
 */
static struct solution solve_law(struct arena *arena, struct search *search, struct interval range,
                                 enum reach *reach)
{
    struct span all;
    struct extremum best;
    do {
        all = whole_span(arena, search);
        best = scan_all(&all, range);
        if (isnan(best.at))
            return (struct solution){.action.value = NAN};
        span_loss(best.at, &all);
    } while ((*reach = scenarios_extend(&search->scenarios, &search->formula)) == REACH_EXTENDED);
    double floor = mean_floor(&all, range, best.value, NEW(arena, double, all.count));
    return (struct solution){{best.at, NAN}, {best.value, NAN}, best.value - floor};
}

static bool solve(struct search *search, struct solution *out, struct status *status)
{
    struct scenarios *scenarios = &search->scenarios;
    struct interval range = search->range.lower < search->range.upper ? search->range : WHOLE_LINE;
    search->names.value = &search->action;
    if (!formula_compile(&search->formula, scenarios, search->text, &search->names, status))
        return false;
    enum reach reach = REACH_ENOUGH;
    *out = scenarios->sampled ? solve_draws(scenarios->arena, search, range)
                              : solve_law(scenarios->arena, search, range, &reach);
    if (isnan(out->action.value))
        return FAIL(status,
                    "no action is best: the loss is undefined in some draw, is level, or goes on "
                    "falling\nlimit the action with --range LO:HI");
    if (scenarios_smooth(scenarios, 1, &search->formula, status)) {
        search->names.column = 0;
        return solve(search, out, status);
    }
    return (reach == REACH_ENOUGH && scenarios_have_mean(scenarios, search->values)) ||
           FAIL(status, "the loss " UNREACHED);
}

bool search_solve(struct search search, struct solution *out, struct status *status)
{
    search.scenarios.arena = arena_new();
    bool solved = solve(&search, out, status);
    arena_free(search.scenarios.arena);
    return solved;
}
