/* CDFs, quantiles, moments and draws: the edge cases that every distribution shares. */
#include "dist/entry.h"

#include <float.h>

const double *dist_law_arguments(const struct dist *dist, const double *arguments, double *room)
{
    if (!dist->law_arguments)
        return arguments;
    dist->law_arguments(arguments, room);
    return room;
}

double dist_log_cdf(const struct dist *dist, double x, const double *arguments, enum tail tail)
{
    if (isnan(x) || !dist_accepts(dist, arguments))
        return NAN;
    struct interval support = dist_support(dist, arguments);
    if (x >= support.upper)
        return tail == TAIL_LOWER ? 0 : -INFINITY;
    if (dist->discrete ? x < support.lower : x <= support.lower)
        return tail == TAIL_LOWER ? -INFINITY : 0;
    double room[DIST_ARGUMENTS];
    return dist->law->log_cdf(dist->discrete ? floor(x) : x,
                              dist_law_arguments(dist, arguments, room), tail);
}

/* Whether k is at or past the quantile. A p that is on a step of the CDF, up to rounding, counts.
 */
static bool reaches(const struct dist *dist, double k, double log_p, const double *arguments,
                    enum tail tail)
{
    double rounding = dist->discrete ? 1e-13 : 0;
    double log_cdf = dist_log_cdf(dist, k, arguments, tail);
    return tail == TAIL_LOWER ? log_cdf >= log_p * (1 + rounding)
                              : log_cdf <= log_p * (1 - rounding);
}

/* A point between two others: midway, or if their sizes differ greatly, midway in size. */
static double between(double low, double high)
{
    double smaller = fmax(fmin(fabs(low), fabs(high)), DBL_MIN),
           larger = fmax(fabs(low), fabs(high));
    if (low < 0 && high > 0)
        return 0;
    return larger > 4 * smaller ? copysign(sqrt(smaller) * sqrt(larger), low + high)
                                : low / 2 + high / 2;
}

/* The quantile, given that it is in (below, above]. */
static double bisect(const struct dist *dist, double below, double above, double log_p,
                     const double *arguments, enum tail tail)
{
    for (;;) {
        double middle = dist->discrete ? floor(below / 2 + above / 2) : between(below, above);
        if (!(middle > below && middle < above))
            return above;
        if (reaches(dist, middle, log_p, arguments, tail))
            above = middle;
        else
            below = middle;
    }
}

/* Gallop out from the mean until the quantile is bracketed. */
static double discrete_quantile(const struct dist *dist, double log_p, const double *arguments,
                                enum tail tail)
{
    struct moments moments = dist_moments(dist, arguments);
    double near = floor(moments.mean), step = 1 + floor(fmin(sqrt(moments.variance), moments.mean));
    bool down = reaches(dist, near, log_p, arguments, tail);
    for (;;) {
        double far = down ? fmax(near - step, -1) : near + step;
        if (far < 0 || !isfinite(far) || reaches(dist, far, log_p, arguments, tail) != down)
            return bisect(dist, fmin(near, far), fmax(near, far), log_p, arguments, tail);
        near = far;
        step *= 2;
    }
}

/* Far in a tail or at tiny shapes, libRmath's quantiles can be NaN or wrong; the CDFs are not. */
static double continuous_quantile(const struct dist *dist, double log_p, const double *arguments,
                                  enum tail tail)
{
    double tolerance = log_p < -30 ? 1e-12 : 1e-8;
    double room[DIST_ARGUMENTS];
    double x = dist->law->quantile
                   ? dist->law->quantile(log_p, dist_law_arguments(dist, arguments, room), tail)
                   : NAN;
    if (fabs(dist_log_cdf(dist, x, arguments, tail) / log_p - 1) < tolerance)
        return x;
    struct interval support = dist_support(dist, arguments);
    double lowest = fmax(support.lower, -DBL_MAX), highest = fmin(support.upper, DBL_MAX);
    if (reaches(dist, lowest, log_p, arguments, tail))
        return support.lower;
    if (!reaches(dist, highest, log_p, arguments, tail))
        return support.upper;
    return bisect(dist, lowest, highest, log_p, arguments, tail);
}

double dist_quantile(const struct dist *dist, double log_p, const double *arguments, enum tail tail)
{
    if (!(log_p <= 0) || !dist_accepts(dist, arguments))
        return NAN;
    if (log_p == 0 || log_p == -INFINITY) {
        struct interval support = dist_support(dist, arguments);
        return (log_p == 0) == (tail == TAIL_LOWER) ? support.upper : support.lower;
    }
    return (dist->discrete ? discrete_quantile : continuous_quantile)(dist, log_p, arguments, tail);
}

struct moments dist_moments(const struct dist *dist, const double *arguments)
{
    if (!dist_accepts(dist, arguments))
        return (struct moments){NAN, NAN};
    double room[DIST_ARGUMENTS];
    return dist->law->moments(dist_law_arguments(dist, arguments, room));
}

double dist_draw(const struct dist *dist, const double *arguments, struct random *random)
{
    if (!dist_accepts(dist, arguments))
        return NAN;
    double room[DIST_ARGUMENTS];
    const double *a = dist_law_arguments(dist, arguments, room);
    if (dist->law->draw)
        return dist->law->draw(a, random);
    return dist->law->quantile(log(random_uniform(random)), a, TAIL_UPPER);
}
