/* Frechet's distribution of maxima: the reciprocal of a Weibull. */
#include "dist/entry.h"

TERM(frechet_kernel)
{
    double shape = x[1], log_ratio = x[0] > 0 ? log_x[2] - log_x[0] : 0;
    double hazard = exp_bounded(shape * log_ratio);
    d[0] = x[0] > 0 ? (shape * hazard - shape - 1) / x[0] : 0;
    d[1] = 1 / shape + log_ratio * (1 - hazard);
    d[2] = shape * (1 - hazard) / x[2];
    return (x[0] > 0 ? 0 : -INFINITY) + log_x[1] - log_x[2] + (shape + 1) * log_ratio - hazard;
}
DEFINE_TERM(frechet_kernel, VALUE | FIRST | SECOND);

static double frechet_log_cdf(double x, const double *a, enum tail tail)
{
    return hazard_log_tail(a[0] * log(a[1] / x), tail == TAIL_LOWER);
}

static double frechet_quantile(double log_p, const double *a, enum tail tail)
{
    return a[1] * exp(-hazard_log_quantile(log_p, tail == TAIL_LOWER) / a[0]);
}

static struct moments frechet_moments(const double *a)
{
    if (a[0] <= 1)
        return (struct moments){INFINITY, INFINITY};
    double first = lgamma1p(-1 / a[0]), mean = a[1] * exp(first);
    return (struct moments){mean, a[0] > 2 ? mean * mean * expm1(lgamma1p(-2 / a[0]) - 2 * first)
                                           : INFINITY};
}

static const struct dist_law frechet_law = {
    .log_cdf = frechet_log_cdf, .quantile = frechet_quantile, .moments = frechet_moments};

const struct dist dist_frechet = {
    .name = "frechet",
    .n_arguments = 2,
    .arguments = {{"shape", DOMAIN_POSITIVE}, {"scale", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | FIRST | SECOND,
    .kernel = &frechet_kernel_term,
    .law = &frechet_law,
};
