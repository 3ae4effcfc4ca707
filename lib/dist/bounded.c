/* Continuous distributions on a bounded range: the uniform and the beta. */
#include "base/simd.h"
#include "dist/entry.h"
#include "dist/incomplete.h"
#include "dist/variate.h"

TERM(uniform_kernel)
{
    double width = x[2] - x[1], density = -log(width);
    d[1] = 1 / width;
    d[2] = -d[1];
    return width > 0 ? density : -INFINITY;
}
DEFINE_TERM(uniform_kernel, VALUE | FIRST | SECOND);

static void uniform_slopes(double x, const double *a, double *slopes)
{
    slopes[0] = (x - a[1]) / (a[1] - a[0]);
    slopes[1] = (a[0] - x) / (a[1] - a[0]);
}

static double uniform_log_cdf(double x, const double *a, enum tail tail)
{
    return punif(x, a[0], a[1], tail == TAIL_LOWER, true);
}

static double uniform_quantile(double log_p, const double *a, enum tail tail)
{
    return qunif(log_p, a[0], a[1], tail == TAIL_LOWER, true);
}

static struct moments uniform_moments(const double *a)
{
    return (struct moments){a[0] / 2 + a[1] / 2, (a[1] - a[0]) * (a[1] - a[0]) / 12};
}

static const struct dist_law uniform_law = {
    .log_cdf = uniform_log_cdf, .quantile = uniform_quantile, .moments = uniform_moments};

const struct dist dist_uniform = {
    .name = "uniform",
    .n_arguments = 2,
    .arguments = {{"lower", DOMAIN_REAL}, {"upper", DOMAIN_REAL}},
    .support = {-INFINITY, INFINITY},
    .lower_operand = 1,
    .upper_operand = 2,
    .kernel = &uniform_kernel_term,
    .cdf_slopes = uniform_slopes,
    .law = &uniform_law,
};

TERM(beta_kernel)
{
    double p = x[0], q = 1 - p, a = x[1], b = x[2], gap = b * p - a * q;
    double log_p = p > 0 ? log_x[0] : 0, log_q = log(q + (q > 0 ? 0 : 1));
    double ratio_a = log(a / (a + b)) - log_p, ratio_b = log(b / (a + b)) - log_q;
    d[0] = quotient(a - 1, p) - quotient(b - 1, q);
    d[1] = -ratio_a;
    d[2] = -ratio_b;
    return limit_at_zero(p, a - 1) + limit_at_zero(q, b - 1) - half_deviance(a, gap, ratio_a) -
           half_deviance(b, -gap, ratio_b) - log_p - log_q;
}
DEFINE_TERM(beta_kernel, VALUE | FIRST | SECOND);

TERM(beta_normaliser)
{
    double by_a, by_b, rest = log_beta_rest(x[1], x[2], &by_a, &by_b);
    d[1] = -by_a;
    d[2] = -by_b;
    return -rest;
}
DEFINE_TERM(beta_normaliser, FIRST | SECOND);

static double beta_log_cdf(double x, const double *a, enum tail tail)
{
    return beta_log_tail(x, 1 - x, a[0], a[1], tail);
}

/* qbeta underflows in far tails, which are left to the search. */
static double beta_quantile(double log_p, const double *a, enum tail tail)
{
    return log_p < -100 ? NAN : qbeta(log_p, a[0], a[1], tail == TAIL_LOWER, true);
}

static struct moments beta_moments(const double *a)
{
    double sum = a[0] + a[1];
    return (struct moments){a[0] / sum, a[0] / sum * (a[1] / sum) / (sum + 1)};
}

static double beta_draw(const double *a, struct random *random)
{
    return plogis(variate_beta_logit(a[0], a[1], random), 0, 1, true, false);
}

static double beta_stein_kernel(double x, const double *a)
{
    return x * (1 - x) / (a[0] + a[1]);
}

static const struct dist_law beta_law = {beta_log_cdf, beta_quantile, beta_moments, beta_draw,
                                         beta_stein_kernel};

TERM(logit_beta_kernel)
{
    struct chance chance = chance_from_logit(x[0]);
    double a = x[1], b = x[2], gap = b * chance.p - a * chance.q;
    double ratio_a = log(a / (a + b)) - chance.log_p, ratio_b = log(b / (a + b)) - chance.log_q;
    d[0] = -gap;
    d[1] = -ratio_a;
    d[2] = -ratio_b;
    return -half_deviance(a, gap, ratio_a) - half_deviance(b, -gap, ratio_b);
}
DEFINE_TERM(logit_beta_kernel, VALUE | FIRST | SECOND);

static double logit_beta_draw(const double *a, struct random *random)
{
    return variate_beta_logit(a[0], a[1], random);
}

const struct dist dist_logit_beta = {
    .name = "beta",
    .n_arguments = 2,
    .arguments = {{"a", DOMAIN_POSITIVE}, {"b", DOMAIN_POSITIVE}},
    .support = {-INFINITY, INFINITY},
    .kernel = &logit_beta_kernel_term,
    .normaliser = &beta_normaliser_term,
    .law = &(const struct dist_law){.draw = logit_beta_draw},
};

const struct dist dist_beta = {
    .name = "beta",
    .n_arguments = 2,
    .arguments = {{"a", DOMAIN_POSITIVE}, {"b", DOMAIN_POSITIVE}},
    .support = {0, 1},
    .logs = VALUE,
    .kernel = &beta_kernel_term,
    .normaliser = &beta_normaliser_term,
    .law = &beta_law,
};
