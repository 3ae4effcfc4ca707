/* CDFs, quantiles, moments and draws: the edge cases that every distribution shares. */
#include "dist/entry.h"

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
    const double rounding = 1e-13;
    double log_cdf = dist_log_cdf(dist, k, arguments, tail);
    return tail == TAIL_LOWER ? log_cdf >= log_p * (1 + rounding)
                              : log_cdf <= log_p * (1 - rounding);
}

/* Gallop out from the mean until the quantile is in (below, above], then bisect. */
static double search_counts(const struct dist *dist, double log_p, const double *arguments,
                            enum tail tail)
{
    struct moments moments = dist_moments(dist, arguments);
    double above = floor(moments.mean), below = above;
    double step = 1 + floor(fmin(sqrt(moments.variance), moments.mean));
    for (; below >= 0 && isfinite(below) && reaches(dist, below, log_p, arguments, tail);
         step *= 2) {
        above = below;
        below = fmax(below - step, -1);
    }
    if (above == below)
        for (above += step; isfinite(above) && !reaches(dist, above, log_p, arguments, tail);
             above += step) {
            below = above;
            step *= 2;
        }
    for (;;) {
        double middle = floor(below / 2 + above / 2);
        if (!(middle > below && middle < above))
            return above;
        if (reaches(dist, middle, log_p, arguments, tail))
            above = middle;
        else
            below = middle;
    }
}

double dist_quantile(const struct dist *dist, double log_p, const double *arguments, enum tail tail)
{
    if (!(log_p <= 0) || !dist_accepts(dist, arguments))
        return NAN;
    if (log_p == 0 || log_p == -INFINITY) {
        struct interval support = dist_support(dist, arguments);
        return (log_p == 0) == (tail == TAIL_LOWER) ? support.upper : support.lower;
    }
    if (dist->discrete)
        return search_counts(dist, log_p, arguments, tail);
    double room[DIST_ARGUMENTS];
    return dist->law->quantile(log_p, dist_law_arguments(dist, arguments, room), tail);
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
    if (!dist->law->draw)
        return dist_quantile(dist, log(random_uniform(random)), arguments, TAIL_UPPER);
    double room[DIST_ARGUMENTS];
    return dist->law->draw(dist_law_arguments(dist, arguments, room), random);
}
