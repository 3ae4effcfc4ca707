#include "num/scalar.h"

#include "base/arena.h"

#include <math.h>

/* Golden sections of a bracket around a point that is no higher than its ends. */
static struct extremum descend(struct scalar_function f, double lower, double upper,
                               struct extremum best)
{
    enum { SECTIONS = 56 };
    const double section = 0.3819660112501051;
    for (int i = 0; i < SECTIONS; i++) {
        double far = upper - best.at > best.at - lower ? upper : lower;
        struct extremum trial = {.at = best.at + section * (far - best.at)};
        trial.value = f.at(trial.at, f.context);
        struct extremum worse = trial;
        if (trial.value < best.value) {
            worse = best;
            best = trial;
        }
        *(worse.at > best.at ? &upper : &lower) = worse.at;
    }
    return best;
}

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

struct extremum scalar_minimum(struct scalar_function f, size_t count, const double *points,
                               const double *values, struct extremum best)
{
    struct extremum seen = extremum_among(count, points, values);
    if (seen.value < just_below(best.value))
        best = seen;
    for (size_t i = 0; i < count; i++) {
        size_t before = i - (i > 0), after = MIN(i + 1, count - 1);
        double rise = fmax(values[before], values[after]) - values[i];
        double to_beat = just_below(best.value);
        if (values[i] > fmin(values[before], values[after]) || !(values[i] - rise < to_beat))
            continue;
        struct extremum dip =
            descend(f, points[before], points[after], (struct extremum){points[i], values[i]});
        if (dip.value < to_beat)
            best = dip;
    }
    return best;
}
