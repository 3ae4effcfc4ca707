/* The Weibull and Pareto distributions, whose tails are set by a power. */
#include "base/simd.h"
#include "dist/entry.h"

TERM(weibull_kernel)
{
    double shape = x[1], log_ratio = x[0] > 0 ? log_x[0] - log_x[2] : 0;
    double power = exp_bounded(shape * log_ratio), hazard = x[0] > 0 ? power : 0;
    d[0] = x[0] > 0 ? (shape - 1 - shape * hazard) / x[0] : -1 / x[2];
    d[1] = 1 / shape + log_ratio * (1 - hazard);
    d[2] = shape * (hazard - 1) / x[2];
    return limit_at_zero(x[0], shape - 1) + log_x[1] - log_x[2] + (shape - 1) * log_ratio - hazard;
}
DEFINE_TERM(weibull_kernel, VALUE | FIRST | SECOND);

static void weibull_slopes(double x, const double *a, double *slopes)
{
    slopes[0] = x * log(x / a[1]) / a[0];
    slopes[1] = -x / a[1];
}

static double weibull_log_cdf(double x, const double *a, enum tail tail)
{
    return hazard_log_tail(a[0] * log(x / a[1]), tail == TAIL_UPPER);
}

static double weibull_quantile(double log_p, const double *a, enum tail tail)
{
    return a[1] * exp(hazard_log_quantile(log_p, tail == TAIL_UPPER) / a[0]);
}

static struct moments weibull_moments(const double *a)
{
    double first = lgamma1p(1 / a[0]), mean = a[1] * exp(first);
    return (struct moments){mean, mean * mean * expm1(lgamma1p(2 / a[0]) - 2 * first)};
}

static const struct dist_law weibull_law = {
    .log_cdf = weibull_log_cdf, .quantile = weibull_quantile, .moments = weibull_moments};

const struct dist dist_weibull = {
    .name = "weibull",
    .n_arguments = 2,
    .arguments = {{"shape", DOMAIN_POSITIVE}, {"scale", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | FIRST | SECOND,
    .kernel = &weibull_kernel_term,
    .cdf_slopes = weibull_slopes,
    .law = &weibull_law,
};

TERM(pareto_kernel)
{
    double shape = x[2], log_ratio = log_x[0] - log_x[1];
    d[0] = -(shape + 1) / x[0];
    d[1] = shape / x[1];
    d[2] = 1 / shape - log_ratio;
    return log_x[2] - log_x[0] - shape * log_ratio;
}
DEFINE_TERM(pareto_kernel, VALUE | FIRST | SECOND);

static void pareto_slopes(double x, const double *a, double *slopes)
{
    slopes[0] = -x / a[0];
    slopes[1] = x * log(x / a[0]) / a[1];
}

static double pareto_log_cdf(double x, const double *a, enum tail tail)
{
    return log_in_tail(-a[1] * log1p((x - a[0]) / a[0]), TAIL_UPPER, tail);
}

static double pareto_quantile(double log_p, const double *a, enum tail tail)
{
    return a[0] * exp(-log_in_tail(log_p, tail, TAIL_UPPER) / a[1]);
}

static struct moments pareto_moments(const double *a)
{
    double mean = a[1] > 1 ? a[0] * a[1] / (a[1] - 1) : INFINITY;
    return (struct moments){mean, a[1] > 2 ? mean * mean / (a[1] * (a[1] - 2)) : INFINITY};
}

static double pareto_stein_kernel(double x, const double *a)
{
    return x * (x - a[0]) / (a[1] - 1);
}

static const struct dist_law pareto_law = {pareto_log_cdf, pareto_quantile, pareto_moments, NULL,
                                           pareto_stein_kernel};

const struct dist dist_pareto = {
    .name = "pareto",
    .n_arguments = 2,
    .arguments = {{"y_min", DOMAIN_POSITIVE}, {"shape", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .lower_operand = 1,
    .logs = VALUE | FIRST | SECOND,
    .kernel = &pareto_kernel_term,
    .cdf_slopes = pareto_slopes,
    .law = &pareto_law,
};
