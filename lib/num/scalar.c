#include "num/scalar.h"

#include "base/arena.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_roots.h>
#include <math.h>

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

/* CQUAD steps over values that are not finite. That suits a pole, but not a whole stretch. */
struct watched {
    struct scalar_function f;
    double lower, upper;
    int n_wild;
    double wild; /* their sum */
};

static double watch(double x, void *context)
{
    struct watched *watched = context;
    double value = watched->f.at(x, watched->f.context);
    double margin = 1e-6 * (watched->upper - watched->lower);
    if (!isfinite(value) && x > watched->lower + margin && x < watched->upper - margin) {
        watched->n_wild++;
        watched->wild += value;
    }
    return value;
}

/* CQUAD looks at the ends of each piece, so that no jump can hide between its nodes. */
double scalar_integral(struct scalar_function f, size_t n_cuts, const double *cuts)
{
    enum { MOST_PIECES = 100, MOST_POLES = 3 };
    struct watched watched = {.f = f};
    gsl_function function = {watch, &watched};
    gsl_integration_cquad_workspace *work = gsl_integration_cquad_workspace_alloc(MOST_PIECES);
    double total = 0, size = 0, doubt = 0;
    for (size_t i = 1; i < n_cuts && watched.n_wild <= MOST_POLES; i++) {
        watched.lower = cuts[i - 1];
        watched.upper = cuts[i];
        double part = 0, error = 0;
        if (cuts[i] > cuts[i - 1] &&
            gsl_integration_cquad(&function, cuts[i - 1], cuts[i], 1e-11 * size, 1e-10, work, &part,
                                  &error, NULL) != GSL_SUCCESS)
            error = INFINITY;
        total += part;
        size += fabs(part);
        doubt += error;
    }
    gsl_integration_cquad_workspace_free(work);
    return watched.n_wild > MOST_POLES ? watched.wild : doubt <= 1e-6 * size ? total : NAN;
}
