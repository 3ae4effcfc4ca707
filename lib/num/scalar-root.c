#include "num/scalar.h"

#include <float.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_roots.h>
#include <math.h>
#include <stdbool.h>

enum { MOST_STEPS = 200 };

double scalar_root(struct scalar_function f, double lower, double upper)
{
    gsl_function function = {f.at, f.context};
    gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    int failure = gsl_root_fsolver_set(solver, &function, lower, upper);
    for (int i = 0; !failure && i < MOST_STEPS; i++) {
        failure = gsl_root_fsolver_iterate(solver);
        if (gsl_root_test_interval(solver->x_lower, solver->x_upper, 0, 1e-14) == GSL_SUCCESS)
            break;
    }
    double root = failure ? NAN : gsl_root_fsolver_root(solver);
    gsl_root_fsolver_free(solver);
    return root;
}

double scalar_newton(double (*residual)(double x, void *context, double *slope), void *context,
                     double lower, double upper, double guess)
{
    double x = guess;
    for (int i = 0; i < MOST_STEPS; i++) {
        if (!(x > lower && x < upper))
            x = isinf(upper) ? 2 * lower + 1 : lower / 2 + upper / 2;
        double slope, excess = residual(x, context, &slope), next = x - excess / slope;
        if (fabs(excess) < 1e-7 || next == x)
            return isfinite(next) ? next : x;
        *(excess > 0 ? &upper : &lower) = x;
        x = next;
    }
    return lower;
}

struct probe {
    double x, value;
};

static bool same_side(struct probe a, struct probe b)
{
    return isnan(a.value) == isnan(b.value) && (a.value > 0) == (b.value > 0);
}

/* If one end is NaN, this closes in on the edge of the domain, and turns to any change of sign that
 * it meets on the way. */
static double bisect(struct scalar_function f, struct probe a, struct probe b)
{
    if (isnan(a.value))
        return isnan(b.value) ? NAN : bisect(f, b, a);
    if (same_side(a, b))
        return NAN;
    while (fabs(a.x - b.x) > DBL_EPSILON * fmax(fabs(a.x), DBL_EPSILON)) {
        struct probe middle = {.x = (a.x + b.x) / 2};
        middle.value = f.at(middle.x, f.context);
        if (middle.value == 0)
            return middle.x;
        *(same_side(a, middle) ? &a : &b) = middle;
    }
    return isnan(b.value) ? NAN : b.x;
}

double scalar_crossing(struct scalar_function f)
{
    enum { FARTHEST = 512 };
    struct probe origin = {0, f.at(0, f.context)}, reached[2] = {origin, origin};
    if (origin.value == 0)
        return 0;
    for (int distance = 1; distance <= FARTHEST; distance *= 2)
        for (int side = 0; side < 2; side++) {
            struct probe next = {.x = side ? -distance : distance};
            next.value = f.at(next.x, f.context);
            double x = next.value == 0 ? next.x : bisect(f, reached[side], next);
            if (!isnan(x))
                return x;
            reached[side] = next;
        }
    return NAN;
}
