#include "num/crossing.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

struct probe {
    double x, value;
};

static bool same_side(struct probe a, struct probe b)
{
    return isnan(a.value) == isnan(b.value) && (a.value > 0) == (b.value > 0);
}

/* If one end is NaN, this closes in on the edge of the domain, and turns to any change of sign that
 * it meets on the way. */
static double bisect(double (*function)(void *, double), void *context, struct probe a,
                     struct probe b)
{
    if (isnan(a.value))
        return isnan(b.value) ? NAN : bisect(function, context, b, a);
    if (same_side(a, b))
        return NAN;
    while (fabs(a.x - b.x) > DBL_EPSILON * fmax(fabs(a.x), DBL_EPSILON)) {
        struct probe middle = {.x = (a.x + b.x) / 2};
        middle.value = function(context, middle.x);
        if (middle.value == 0)
            return middle.x;
        *(same_side(a, middle) ? &a : &b) = middle;
    }
    return isnan(b.value) ? NAN : b.x;
}

double crossing_find(double (*function)(void *context, double x), void *context)
{
    enum { FARTHEST = 512 };
    struct probe origin = {0, function(context, 0)}, reached[2] = {origin, origin};
    if (origin.value == 0)
        return 0;
    for (int distance = 1; distance <= FARTHEST; distance *= 2)
        for (int side = 0; side < 2; side++) {
            struct probe next = {.x = side ? -distance : distance};
            next.value = function(context, next.x);
            double x = next.value == 0 ? next.x : bisect(function, context, reached[side], next);
            if (!isnan(x))
                return x;
            reached[side] = next;
        }
    return NAN;
}
