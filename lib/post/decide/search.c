/* A scan over all scales finds the dips of the expected loss, and golden sections descend them. */
#include "post/decide/search.h"

#include "num/scalar.h"
#include "num/vector.h"
#include "post/lookup/points.h"

#include <math.h>

enum { SCALES = 64, LANDMARKS = 64, FINE_STEPS = 32, BATCHES = 16 };

/* For one action in many worlds, or many actions in the first. */
static void evaluate(const struct search *search, const double *actions, size_t count,
                     bool by_world, double *out)
{
    struct feed *action = search->formula.inputs[INPUT_ACTION];
    struct feed *theta = search->formula.inputs[INPUT_THETA];
    *action = (struct feed){action->name, actions, !by_world};
    if (theta)
        *theta = (struct feed){theta->name, search->theta + search->first, by_world};
    formula_run(&search->formula, search->first, count, by_world, out);
}

static double as_loss(const struct search *search, double value)
{
    return isnan(value) ? INFINITY : -search->sense * value;
}

static double span_loss(double action, void *context)
{
    struct search *search = context;
    size_t count = search->end - search->first;
    const double *weights = search->formula.worlds->weights + search->first;
    double *values = search->values + search->first;
    evaluate(search, &action, count, true, values);
    double total = vector_dot(count, weights, values);
    if (isnan(total)) { /* a world of no weight may be to blame */
        for (size_t i = 0; i < count; i++)
            values[i] = weights[i] > 0 ? values[i] : 0;
        total = vector_dot(count, weights, values);
    }
    return as_loss(search, total);
}

static void span_losses(struct search *search, struct points actions, double *losses)
{
    bool alone = search->end - search->first == 1;
    double weight = search->formula.worlds->weights[search->first];
    if (alone)
        evaluate(search, actions.values, actions.count, false, losses);
    for (size_t i = 0; i < actions.count; i++)
        losses[i] =
            alone ? as_loss(search, weight * losses[i]) : span_loss(actions.values[i], search);
}

/* The sources are the variables that the loss reads, and then any theta. */
static const double *source_of(const struct search *search, size_t source)
{
    const struct formula *formula = &search->formula;
    return source < formula->n_variables
               ? worlds_column(formula->worlds, formula->variables[source].name)
               : search->theta;
}

/* Add some of the values that the variables take inside a range, since a loss may dip at each. */
static void add_landmarks(const struct search *search, struct interval range, struct points *points)
{
    size_t n_sources = search->formula.n_variables + (search->theta != NULL);
    size_t n_inside = 0, n_seen = 0, n_taken = 0;
    for (int pass = 0; pass < 2; pass++)
        for (size_t source = 0; source < n_sources; source++)
            for (size_t i = search->first; i < search->end; i++) {
                double x = source_of(search, source)[i];
                if (!(x > range.lower && x < range.upper))
                    continue;
                if (!pass)
                    n_inside++;
                else if (n_seen++ * LANDMARKS >= n_taken * n_inside)
                    points->values[points->count + n_taken++] = x;
            }
    points->count += n_taken;
}

/* Add 0 and powers of two of both signs, out to well beyond the other points. */
static void add_scales(struct points *points)
{
    struct interval span = points_span(*points);
    double *zero = points->values + points->count + SCALES, power = 0x1p-23;
    *zero = 0;
    for (int i = 1; i <= SCALES; i++) {
        power *= 2;
        zero[i] = i < SCALES ? power : fmax(power, 0x1p20 * fmax(-span.lower, span.upper));
        zero[-i] = -zero[i];
    }
    points->count += 2 * SCALES + 1;
}

/* The places to look within a range, in order: landmarks, and every scale or else even steps. */
static struct points lay_points(const struct search *search, struct interval range, int n_steps,
                                double *room)
{
    struct points points = {0, room};
    add_landmarks(search, range, &points);
    if (isinf(range.lower))
        add_scales(&points);
    else
        for (int i = 0; i <= n_steps; i++)
            room[points.count++] = range.lower + (range.upper - range.lower) * i / n_steps;
    /* An insertion sort, since this is done for each world, and few points are out of order. */
    for (size_t i = 1; i < points.count; i++) {
        double x = room[i];
        size_t place = i;
        for (; place && room[place - 1] > x; place--)
            room[place] = room[place - 1];
        room[place] = x;
    }
    size_t n_kept = 1;
    for (size_t i = 1; i < points.count; i++)
        if (room[i] > room[n_kept - 1])
            room[n_kept++] = room[i];
    return (struct points){n_kept, room};
}

/* Improve on `best` within a range, and narrow that to the neighbours of the lowest point. On the
 * whole line, it stays if that point is an end. */
static struct extremum scan(struct search *search, struct interval *range, int n_steps,
                            struct extremum best)
{
    double room[2 * SCALES + 1 + LANDMARKS], values[LENGTH(room)];
    struct points points = lay_points(search, *range, n_steps, room);
    size_t lowest = 0, last = points.count - 1;
    span_losses(search, points, values);
    for (size_t i = 0; i < points.count; i++)
        lowest = values[i] < values[lowest] ? i : lowest;
    if (isfinite(range->lower) || (lowest > 0 && lowest < last))
        *range = (struct interval){room[lowest - (lowest > 0)], room[MIN(lowest + 1, last)]};
    return scalar_minimum((struct scalar_function){span_loss, search}, points.count, room, values,
                          best);
}

/* At NaN if the loss is nowhere finite, or falls without end. */
static struct extremum span_best(struct search *search, size_t first, size_t end)
{
    struct interval range = search->range;
    if (!(range.lower < range.upper))
        range = WHOLE_LINE;
    search->first = first;
    search->end = end;
    struct extremum best = scan(search, &range, 2 * SCALES, (struct extremum){NAN, INFINITY});
    if (!isfinite(best.value) || isinf(range.lower))
        return (struct extremum){NAN, NAN};
    /* A loss with steps is ragged over draws, so look closely around the best. */
    return end - first == 1 ? best : scan(search, &range, FINE_STEPS, best);
}

bool search_solve(struct search *search, struct solution *out, struct status *status)
{
    const struct worlds *worlds = search->formula.worlds;
    size_t count = worlds->count;
    struct extremum best = span_best(search, 0, count);
    if (isnan(best.at))
        return FAIL(status, "no action is best: the loss is undefined in some draw, or goes on "
                            "falling\nlimit the action with --range LO:HI");
    span_loss(best.at, search);
    if (!worlds_reach(worlds, search->values))
        return FAIL(status, "the loss " UNREACHED);
    *out = (struct solution){{best.at, NAN}, worlds_mean(worlds, search->values), best.value};
    out->loss.value = as_loss(search, out->loss.value);
    for (size_t i = 0; i < count && !isnan(out->evpi); i++)
        out->evpi -= worlds->weights[i] > 0 ? span_best(search, i, i + 1).value : 0;
    if (worlds->sampled && count >= BATCHES) {
        double actions[BATCHES];
        for (size_t b = 0; b < BATCHES; b++)
            actions[b] = span_best(search, b * count / BATCHES, (b + 1) * count / BATCHES).at;
        out->action.error = sqrt(vector_variance(BATCHES, actions) / BATCHES);
    }
    return true;
}
