#include "num/scalar.h"

#include "base/arena.h"

#include <float.h>
#include <math.h>

/* What a value must be below, to be less by more than rounding. */
static double just_below(double value)
{
    return value * (value > 0 ? 1 - 1e-12 : 1 + 1e-12);
}

struct extremum extremum_among(size_t count, const double *points, const double *values)
{
    struct extremum best = {NAN, INFINITY};
    for (size_t i = 0; i < count; i++)
        if (values[i] < just_below(best.value))
            best = (struct extremum){points[i], values[i]};
    return best;
}

bool descent_find(struct descent *descent, size_t count, const double *points, const double *values,
                  size_t *next, double best)
{
    double to_beat = just_below(best);
    for (size_t i = *next; i < count; i++) {
        size_t before = i - (i > 0), after = MIN(i + 1, count - 1);
        if (values[i] > values[before] || values[i] > values[after] ||
            !(values[i] - (MAX(values[before], values[after]) - values[i]) < to_beat))
            continue;
        struct extremum lower = {points[before], values[before]};
        struct extremum upper = {points[after], values[after]};
        double width = upper.at - lower.at;
        *descent = (struct descent){
            .best = {points[i], values[i]},
            .second = lower.value < upper.value ? lower : upper,
            .third = lower.value < upper.value ? upper : lower,
            .lower = lower,
            .upper = upper,
            .step = width,
            .step_before = width,
            .resolution = 5e-13 * width + DBL_EPSILON * MAX(fabs(lower.at), fabs(upper.at))};
        *next = i + 1;
        return true;
    }
    return false;
}

/* Brent (1973), chapter 5: the vertex of a parabola while the steps shrink fast, and else a golden
 * section. His fixed tolerance suits either a smooth dip or a kink, so here the shortest step is
 * the one over which the parabola rises by more than rounding. */
double descent_propose(struct descent *descent)
{
    const double section = 0.3819660112501051;
    struct extremum best = descent->best, second = descent->second, third = descent->third;
    double left = descent->lower.at - best.at, right = descent->upper.at - best.at;
    double far = right > -left ? right : left, rounding = 4 * DBL_EPSILON * fabs(best.value);
    double level = best.value + 16 * rounding;
    if (!(fabs(far) > 2 * descent->resolution) ||
        (descent->lower.value <= level && descent->upper.value <= level))
        return NAN;
    double slope = (second.value - best.value) / (second.at - best.at);
    double bend =
        ((third.value - best.value) / (third.at - best.at) - slope) / (third.at - second.at);
    double step = (second.at - best.at - slope / bend) / 2, least = descent->resolution;
    if (bend > 0 && fabs(step) < fabs(descent->step_before) / 2 && step > left && step < right) {
        descent->step_before = descent->step;
        least = MAX(least, MIN(sqrt(rounding / bend), fabs(far) / 2));
    } else {
        descent->step_before = far;
        step = section * far;
    }
    descent->step = fabs(step) < least ? copysign(least, far) : step;
    return best.at + descent->step;
}

void descent_take(struct descent *descent, struct extremum trial)
{
    struct extremum worse = trial;
    if (trial.value < descent->best.value) {
        worse = descent->best;
        descent->best = trial;
    }
    *(worse.at > descent->best.at ? &descent->upper : &descent->lower) = worse;
    if (worse.value <= descent->second.value) {
        descent->third = descent->second;
        descent->second = worse;
    } else if (!(worse.value > descent->third.value)) {
        descent->third = worse;
    }
}

struct extremum scalar_minimum(struct scalar_function f, size_t count, const double *points,
                               const double *values, struct extremum best)
{
    struct extremum seen = extremum_among(count, points, values);
    if (seen.value < just_below(best.value))
        best = seen;
    struct descent descent;
    for (size_t next = 0; descent_find(&descent, count, points, values, &next, best.value);) {
        for (double x; !isnan(x = descent_propose(&descent));)
            descent_take(&descent, (struct extremum){x, f.at(x, f.context)});
        if (descent.best.value < just_below(best.value))
            best = descent.best;
    }
    return best;
}
