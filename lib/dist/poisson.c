/* Counts without a limit. The densities are in Loader's saddle-point form, whose terms stay small.
 */
#include "base/simd.h"
#include "dist/entry.h"
#include "dist/incomplete.h"
#include "dist/variate.h"

TERM(count_base)
{
    return -log_factorial_rest(x[0]);
}
DEFINE_TERM(count_base, VALUE);

TERM(poisson_kernel)
{
    d[1] = quotient(x[0], x[1]) - 1;
    return -half_deviance(x[0], x[1] - x[0], log_x[0] - log_x[1]);
}
DEFINE_TERM(poisson_kernel, VALUE | FIRST);

TERM(poisson_log_kernel)
{
    double mean = exp_bounded(x[1]);
    double density =
        poisson_kernel((double[]){x[0], mean}, (double[]){log_x[0], exp_capped_argument(x[1])}, d);
    d[1] = x[0] - mean;
    return density;
}
DEFINE_TERM(poisson_log_kernel, VALUE | FIRST);

static double poisson_log_cdf(double k, const double *a, enum tail tail)
{
    return ppois(k, a[0], tail == TAIL_LOWER, true);
}

static struct moments poisson_moments(const double *a)
{
    return (struct moments){a[0], a[0]};
}

static double poisson_draw(const double *a, struct random *random)
{
    return variate_poisson(a[0], random);
}

static double poisson_stein_kernel(UNUSED double k, const double *a)
{
    return a[0];
}

static const struct dist_law poisson_law = {poisson_log_cdf, NULL, poisson_moments, poisson_draw,
                                            poisson_stein_kernel};

static void poisson_slopes(UNUSED double k, UNUSED const double *a, double *slopes)
{
    slopes[0] = -1;
}

static void poisson_log_slopes(UNUSED double k, const double *a, double *slopes)
{
    slopes[0] = -exp_bounded(a[0]);
}

static void from_poisson_log(const double *a, double *converted)
{
    converted[0] = exp_bounded(a[0]);
}

const struct dist dist_poisson = {
    .name = "poisson",
    .n_arguments = 1,
    .arguments = {{"lambda", DOMAIN_NONNEGATIVE}},
    .discrete = true,
    .support = {0, INFINITY},
    .logs = VALUE | FIRST,
    .kernel = &poisson_kernel_term,
    .base = &count_base_term,
    .cdf_slopes = poisson_slopes,
    .law = &poisson_law,
};

const struct dist dist_poisson_log = {
    .name = "poisson_log",
    .n_arguments = 1,
    .arguments = {{"log_lambda", DOMAIN_REAL}},
    .discrete = true,
    .support = {0, INFINITY},
    .logs = VALUE,
    .kernel = &poisson_log_kernel_term,
    .base = &count_base_term,
    .cdf_slopes = poisson_log_slopes,
    .law = &poisson_law,
    .law_arguments = from_poisson_log,
};

/* A binomial of y successes and phi failures, at the chance mu / (mu + phi). */
TERM(neg_binomial_2_kernel)
{
    double y = x[0], mu = x[1], phi = x[2], total = mu + phi;
    double gap = (mu - y) * (phi / total), log_ratio = log(total / (y + phi));
    double slope, rest = log_gamma_rest(y + phi, &slope);
    double failures = half_deviance(phi, -gap, log_ratio);
    d[1] = -gap / mu;
    d[2] = slope - failures / phi;
    return rest - failures - half_deviance(y, gap, log_x[0] - log_x[1] + log_ratio);
}
DEFINE_TERM(neg_binomial_2_kernel, VALUE | FIRST | SECOND);

TERM(neg_binomial_2_normaliser)
{
    double slope, rest = log_gamma_rest(x[2], &slope);
    d[2] = -slope;
    return -rest;
}
DEFINE_TERM(neg_binomial_2_normaliser, SECOND);

TERM(neg_binomial_2_log_kernel)
{
    double mean = exp_bounded(x[1]);
    double density = neg_binomial_2_kernel((double[]){x[0], mean, x[2]},
                                           (double[]){log_x[0], exp_capped_argument(x[1])}, d);
    d[1] *= mean;
    return density - x[2] * (x[1] - exp_capped_argument(x[1]));
}
DEFINE_TERM(neg_binomial_2_log_kernel, VALUE | FIRST | SECOND);

TERM(neg_binomial_kernel)
{
    double mean = x[1] / x[2];
    double density = neg_binomial_2_kernel((double[]){x[0], mean, x[1]},
                                           (double[]){log_x[0], log_x[1] - log_x[2]}, d);
    double by_mean = d[1] / x[2];
    d[1] = d[2] + by_mean;
    d[2] = -by_mean * mean;
    return density;
}
DEFINE_TERM(neg_binomial_kernel, VALUE | FIRST | SECOND);

TERM(neg_binomial_normaliser)
{
    double value = neg_binomial_2_normaliser((double[]){0, 0, x[1]}, log_x, d);
    d[1] = d[2];
    return value;
}
DEFINE_TERM(neg_binomial_normaliser, FIRST);

/* The law takes mu and phi. */

static double neg_binomial_log_cdf(double k, const double *a, enum tail tail)
{
    return beta_log_tail(a[1] / (a[0] + a[1]), a[0] / (a[0] + a[1]), a[1], k + 1, tail);
}

static struct moments neg_binomial_moments(const double *a)
{
    return (struct moments){a[0], a[0] + a[0] * (a[0] / a[1])};
}

static double neg_binomial_draw(const double *a, struct random *random)
{
    return variate_poisson(a[0] * (variate_gamma(a[1], random) / a[1]), random);
}

static double neg_binomial_stein_kernel(double k, const double *a)
{
    return a[0] * (1 + k / a[1]);
}

static const struct dist_law neg_binomial_law = {neg_binomial_log_cdf, NULL, neg_binomial_moments,
                                                 neg_binomial_draw, neg_binomial_stein_kernel};

static void neg_binomial_2_slopes(double k, const double *a, double *slopes)
{
    slopes[0] = -(k + a[1]) / (a[0] + a[1]);
}

static void neg_binomial_2_log_slopes(double k, const double *a, double *slopes)
{
    slopes[0] = -(k + a[1]) * inv_logit(a[0] - log(a[1]));
}

static void neg_binomial_slopes(double k, const double *a, double *slopes)
{
    slopes[1] = (k + a[0]) / (a[1] * (1 + a[1]));
}

static void from_neg_binomial_2_log(const double *a, double *converted)
{
    converted[0] = exp_bounded(a[0]);
    converted[1] = a[1];
}

static void from_neg_binomial(const double *a, double *converted)
{
    converted[0] = a[0] / a[1];
    converted[1] = a[0];
}

const struct dist dist_neg_binomial_2 = {
    .name = "neg_binomial_2",
    .n_arguments = 2,
    .arguments = {{"mu", DOMAIN_POSITIVE}, {"phi", DOMAIN_POSITIVE}},
    .discrete = true,
    .support = {0, INFINITY},
    .logs = VALUE | FIRST,
    .kernel = &neg_binomial_2_kernel_term,
    .normaliser = &neg_binomial_2_normaliser_term,
    .base = &count_base_term,
    .cdf_slopes = neg_binomial_2_slopes,
    .law = &neg_binomial_law,
};

const struct dist dist_neg_binomial_2_log = {
    .name = "neg_binomial_2_log",
    .n_arguments = 2,
    .arguments = {{"log_mu", DOMAIN_REAL}, {"phi", DOMAIN_POSITIVE}},
    .discrete = true,
    .support = {0, INFINITY},
    .logs = VALUE,
    .kernel = &neg_binomial_2_log_kernel_term,
    .normaliser = &neg_binomial_2_normaliser_term,
    .base = &count_base_term,
    .cdf_slopes = neg_binomial_2_log_slopes,
    .law = &neg_binomial_law,
    .law_arguments = from_neg_binomial_2_log,
};

const struct dist dist_neg_binomial = {
    .name = "neg_binomial",
    .n_arguments = 2,
    .arguments = {{"shape", DOMAIN_POSITIVE}, {"rate", DOMAIN_POSITIVE}},
    .discrete = true,
    .support = {0, INFINITY},
    .logs = VALUE | FIRST | SECOND,
    .kernel = &neg_binomial_kernel_term,
    .normaliser = &neg_binomial_normaliser_term,
    .base = &count_base_term,
    .cdf_slopes = neg_binomial_slopes,
    .law = &neg_binomial_law,
    .law_arguments = from_neg_binomial,
};
