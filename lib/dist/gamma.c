/* The gamma distribution, its inverse, and their special cases. */
#include "base/simd.h"
#include "dist/entry.h"
#include "dist/variate.h"

TERM(gamma_kernel)
{
    double shape = x[1], rate = x[2], log_value = x[0] > 0 ? log_x[0] : 0;
    double gap = rate * x[0] - shape, log_ratio = log_x[1] - log_x[2] - log_value;
    d[0] = quotient(shape - 1, x[0]) - rate;
    d[1] = -log_ratio;
    d[2] = -gap / rate;
    return limit_at_zero(x[0], shape - 1) - half_deviance(shape, gap, log_ratio) - log_value;
}
DEFINE_TERM(gamma_kernel, VALUE | FIRST | SECOND);

TERM(gamma_normaliser)
{
    double slope, rest = log_gamma_rest(x[1], &slope);
    d[1] = -slope;
    return -rest;
}
DEFINE_TERM(gamma_normaliser, FIRST);

static void gamma_slopes(double x, const double *a, double *slopes)
{
    slopes[1] = x / a[1];
}

static double gamma_log_cdf(double x, const double *a, enum tail tail)
{
    return pgamma(x * a[1], a[0], 1, tail == TAIL_LOWER, true);
}

static double gamma_quantile(double log_p, const double *a, enum tail tail)
{
    return qgamma(log_p, a[0], 1, tail == TAIL_LOWER, true) / a[1];
}

static struct moments gamma_moments(const double *a)
{
    return (struct moments){a[0] / a[1], a[0] / a[1] / a[1]};
}

static double gamma_draw(const double *a, struct random *random)
{
    return variate_gamma(a[0], random) / a[1];
}

static double gamma_stein_kernel(double x, const double *a)
{
    return x / a[1];
}

static const struct dist_law gamma_law = {gamma_log_cdf, gamma_quantile, gamma_moments, gamma_draw,
                                          gamma_stein_kernel};

const struct dist dist_gamma = {
    .name = "gamma",
    .n_arguments = 2,
    .arguments = {{"shape", DOMAIN_POSITIVE}, {"rate", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | FIRST | SECOND,
    .kernel = &gamma_kernel_term,
    .normaliser = &gamma_normaliser_term,
    .cdf_slopes = gamma_slopes,
    .law = &gamma_law,
};

TERM(exponential_kernel)
{
    d[0] = -x[1];
    d[1] = 1 / x[1] - x[0];
    return log_x[1] - x[1] * x[0];
}
DEFINE_TERM(exponential_kernel, VALUE | FIRST);

static void exponential_slopes(double x, const double *a, double *slopes)
{
    slopes[0] = x / a[0];
}

static double exponential_log_cdf(double x, const double *a, enum tail tail)
{
    return log_in_tail(-x * a[1], TAIL_UPPER, tail);
}

static double exponential_quantile(double log_p, const double *a, enum tail tail)
{
    return -log_in_tail(log_p, tail, TAIL_UPPER) / a[1];
}

static void exponential_as_gamma(const double *a, double *converted)
{
    converted[0] = 1;
    converted[1] = a[0];
}

static const struct dist_law exponential_law = {exponential_log_cdf, exponential_quantile,
                                                gamma_moments, NULL, gamma_stein_kernel};

const struct dist dist_exponential = {
    .name = "exponential",
    .n_arguments = 1,
    .arguments = {{"rate", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = FIRST,
    .kernel = &exponential_kernel_term,
    .cdf_slopes = exponential_slopes,
    .law = &exponential_law,
    .law_arguments = exponential_as_gamma,
};

TERM(inv_gamma_kernel)
{
    double inverse = 1 / x[0];
    double density =
        gamma_kernel((double[]){inverse, x[1], x[2]}, (double[]){-log_x[0], log_x[1], log_x[2]}, d);
    d[0] = (x[2] * inverse - x[1] - 1) * inverse;
    return x[0] > 0 ? density - 2 * log_x[0] : -INFINITY;
}
DEFINE_TERM(inv_gamma_kernel, VALUE | FIRST | SECOND);

static void inv_gamma_slopes(double x, const double *a, double *slopes)
{
    slopes[1] = -x / a[1];
}

static double inv_gamma_log_cdf(double x, const double *a, enum tail tail)
{
    return pgamma(a[1] / x, a[0], 1, tail == TAIL_UPPER, true);
}

static double inv_gamma_quantile(double log_p, const double *a, enum tail tail)
{
    return a[1] / qgamma(log_p, a[0], 1, tail == TAIL_UPPER, true);
}

static struct moments inv_gamma_moments(const double *a)
{
    double mean = a[0] > 1 ? a[1] / (a[0] - 1) : INFINITY;
    return (struct moments){mean, a[0] > 2 ? mean * mean / (a[0] - 2) : INFINITY};
}

static double inv_gamma_draw(const double *a, struct random *random)
{
    return a[1] / variate_gamma(a[0], random);
}

static double inv_gamma_stein_kernel(double x, const double *a)
{
    return x * x / (a[0] - 1);
}

static const struct dist_law inv_gamma_law = {inv_gamma_log_cdf, inv_gamma_quantile,
                                              inv_gamma_moments, inv_gamma_draw,
                                              inv_gamma_stein_kernel};

const struct dist dist_inv_gamma = {
    .name = "inv_gamma",
    .n_arguments = 2,
    .arguments = {{"shape", DOMAIN_POSITIVE}, {"scale", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | FIRST | SECOND,
    .kernel = &inv_gamma_kernel_term,
    .normaliser = &gamma_normaliser_term,
    .cdf_slopes = inv_gamma_slopes,
    .law = &inv_gamma_law,
};

/* The square root of an inverse gamma: the conjugate prior of a normal's sd. */
TERM(sqrt_inv_gamma_kernel)
{
    double density = inv_gamma_kernel((double[]){x[0] * x[0], x[1], x[2]},
                                      (double[]){2 * log_x[0], log_x[1], log_x[2]}, d);
    d[0] = 2 * x[0] * d[0] + 1 / x[0];
    return x[0] > 0 ? density + M_LN2 + log_x[0] : -INFINITY;
}
DEFINE_TERM(sqrt_inv_gamma_kernel, VALUE | FIRST | SECOND);

static double sqrt_inv_gamma_log_cdf(double x, const double *a, enum tail tail)
{
    return inv_gamma_log_cdf(x, (double[]){a[0], a[1] / x}, tail);
}

static double sqrt_inv_gamma_quantile(double log_p, const double *a, enum tail tail)
{
    return sqrt(inv_gamma_quantile(log_p, a, tail));
}

static struct moments sqrt_inv_gamma_moments(const double *a)
{
    double k = a[0] - 1;
    if (k <= 0)
        return (struct moments){k > -0.5 ? sqrt(a[1] / M_PI) * beta(k + 0.5, 0.5) : INFINITY,
                                INFINITY};
    /* The log of the squared mean over the mean square; the series avoids cancellation. */
    double log_share =
        k > 500 ? (1 / (96 * k * k) - 0.25) / k : 2 * lbeta(k + 0.5, 0.5) + log(k / M_PI);
    return (struct moments){sqrt(a[1] / k * exp(log_share)), -a[1] / k * expm1(log_share)};
}

static double sqrt_inv_gamma_draw(const double *a, struct random *random)
{
    return sqrt(inv_gamma_draw(a, random));
}

static const struct dist_law sqrt_inv_gamma_law = {sqrt_inv_gamma_log_cdf, sqrt_inv_gamma_quantile,
                                                   sqrt_inv_gamma_moments, sqrt_inv_gamma_draw,
                                                   NULL};

const struct dist dist_sqrt_inv_gamma = {
    .name = "sqrt_inv_gamma",
    .n_arguments = 2,
    .arguments = {{"shape", DOMAIN_POSITIVE}, {"scale", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | FIRST | SECOND,
    .kernel = &sqrt_inv_gamma_kernel_term,
    .normaliser = &gamma_normaliser_term,
    .law = &sqrt_inv_gamma_law,
};

TERM(chi_square_normaliser)
{
    double value = gamma_normaliser((double[]){0, x[1] / 2}, log_x, d);
    d[1] /= 2;
    return value;
}
DEFINE_TERM(chi_square_normaliser, FIRST);

TERM(chi_square_kernel)
{
    double density = gamma_kernel((double[]){x[0], x[1] / 2, 0.5},
                                  (double[]){log_x[0], log_x[1] - M_LN2, -M_LN2}, d);
    d[1] /= 2;
    return density;
}
DEFINE_TERM(chi_square_kernel, VALUE | FIRST);

static void chi_square_as_gamma(const double *a, double *converted)
{
    converted[0] = a[0] / 2;
    converted[1] = 0.5;
}

const struct dist dist_chi_square = {
    .name = "chi_square",
    .n_arguments = 1,
    .arguments = {{"nu", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | FIRST,
    .kernel = &chi_square_kernel_term,
    .normaliser = &chi_square_normaliser_term,
    .law = &gamma_law,
    .law_arguments = chi_square_as_gamma,
};

TERM(inv_chi_square_kernel)
{
    double density = inv_gamma_kernel((double[]){x[0], x[1] / 2, 0.5},
                                      (double[]){log_x[0], log_x[1] - M_LN2, -M_LN2}, d);
    d[1] /= 2;
    return density;
}
DEFINE_TERM(inv_chi_square_kernel, VALUE | FIRST);

const struct dist dist_inv_chi_square = {
    .name = "inv_chi_square",
    .n_arguments = 1,
    .arguments = {{"nu", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | FIRST,
    .kernel = &inv_chi_square_kernel_term,
    .normaliser = &chi_square_normaliser_term,
    .law = &inv_gamma_law,
    .law_arguments = chi_square_as_gamma,
};

TERM(scaled_inv_chi_square_kernel)
{
    double shape = x[1] / 2, log_shape = log_x[1] - M_LN2, variance = x[2] * x[2];
    double density = inv_gamma_kernel((double[]){x[0], shape, shape * variance},
                                      (double[]){log_x[0], log_shape, log_shape + 2 * log_x[2]}, d);
    d[1] = (d[1] + d[2] * variance) / 2;
    d[2] *= x[1] * x[2];
    return density;
}
DEFINE_TERM(scaled_inv_chi_square_kernel, VALUE | FIRST | SECOND);

static void scaled_inv_chi_square_slopes(double x, const double *a, double *slopes)
{
    slopes[1] = -2 * x / a[1];
}

static void scaled_as_inv_gamma(const double *a, double *converted)
{
    converted[0] = a[0] / 2;
    converted[1] = a[0] * a[1] * a[1] / 2;
}

const struct dist dist_scaled_inv_chi_square = {
    .name = "scaled_inv_chi_square",
    .n_arguments = 2,
    .arguments = {{"nu", DOMAIN_POSITIVE}, {"s", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | FIRST | SECOND,
    .kernel = &scaled_inv_chi_square_kernel_term,
    .normaliser = &chi_square_normaliser_term,
    .cdf_slopes = scaled_inv_chi_square_slopes,
    .law = &inv_gamma_law,
    .law_arguments = scaled_as_inv_gamma,
};
