/* Counts of successes. The densities are in Loader's saddle-point form, whose terms stay small. */
#include "base/simd.h"
#include "dist/entry.h"
#include "dist/incomplete.h"
#include "dist/variate.h"

TERM(binomial_base)
{
    return log_factorial_rest(x[1]) - log_factorial_rest(x[0]) - log_factorial_rest(x[1] - x[0]);
}
DEFINE_TERM(binomial_base, VALUE | FIRST);

/* The log density less the base measure; gap is n p - y. Adding 1 to an empty count, whose log is
 * not used, keeps the vector log off its slow path. */
INLINE double binomial_fit(double y, double n, double gap, double log_p, double log_q)
{
    double failures = n - y, per_trial = 1 / (n + (n > 0 ? 0 : 1));
    return -half_deviance(y, gap, log((y + (y > 0 ? 0 : 1)) * per_trial) - log_p) -
           half_deviance(failures, -gap,
                         log((failures + (failures > 0 ? 0 : 1)) * per_trial) - log_q);
}

TERM(binomial_kernel)
{
    double y = x[0], n = x[1], p = x[2], q = 1 - p;
    d[2] = quotient(y, p) - quotient(n - y, q);
    return binomial_fit(y, n, (n - y) * p - y * q, log_x[2], log_1p(-p));
}
DEFINE_TERM(binomial_kernel, VALUE | FIRST | SECOND);

TERM(binomial_logit_kernel)
{
    struct chance success = chance_from_logit(x[2]);
    d[2] = x[0] * success.q - (x[1] - x[0]) * success.p;
    return binomial_fit(x[0], x[1], -d[2], success.log_p, success.log_q);
}
DEFINE_TERM(binomial_logit_kernel, VALUE | FIRST | SECOND);

TERM(bernoulli_kernel)
{
    double observed = x[0] * x[1] + (1 - x[0]) * (1 - x[1]);
    d[1] = (2 * x[0] - 1) / observed;
    return log(observed) + (x[0] > 0 ? 0 : quotient(1 - observed - x[1], observed));
}
DEFINE_TERM(bernoulli_kernel, VALUE | FIRST);

TERM(bernoulli_logit_kernel)
{
    struct chance success = chance_from_logit(x[1]);
    d[1] = x[0] * success.q - (1 - x[0]) * success.p;
    return x[0] * success.log_p + (1 - x[0]) * success.log_q;
}
DEFINE_TERM(bernoulli_logit_kernel, VALUE | FIRST);

/* The law takes n, p and 1 - p. */

/* P(count <= k), by Horner's rule in the odds. */
static double binomial_sum(int k, double n, double p, double q)
{
    double odds = p / q, sum = 1;
    for (int j = k; j > 0; j--)
        sum = 1 + sum * (odds * (n - j + 1) / j);
    return pow(q, n) * sum;
}

/* With few trials the sum is several times quicker than pbeta. The limits keep q^n from
 * underflowing. */
static double binomial_log_cdf(double k, const double *a, enum tail tail)
{
    const double few = 128, least_chance = 0.01;
    if (a[0] <= few && MIN(a[1], a[2]) > least_chance) {
        bool lower = k + 0.5 < a[0] * a[1];
        double sum = lower ? binomial_sum((int)k, a[0], a[1], a[2])
                           : binomial_sum((int)(a[0] - k - 1), a[0], a[2], a[1]);
        return log_in_tail(log(sum), lower ? TAIL_LOWER : TAIL_UPPER, tail);
    }
    return beta_log_tail(a[2], a[1], a[0] - k, k + 1, tail);
}

static struct moments binomial_moments(const double *a)
{
    return (struct moments){a[0] * a[1], a[0] * a[1] * a[2]};
}

static double binomial_draw(const double *a, struct random *random)
{
    return variate_binomial(a[0], a[1], a[2], random);
}

static double binomial_stein_kernel(double k, const double *a)
{
    return (a[0] - k) * a[1];
}

static const struct dist_law binomial_law = {binomial_log_cdf, NULL, binomial_moments,
                                             binomial_draw, binomial_stein_kernel};

static void from_binomial(const double *a, double *converted)
{
    converted[0] = a[0];
    converted[1] = a[1];
    converted[2] = 1 - a[1];
}

static void from_binomial_logit(const double *a, double *converted)
{
    struct chance success = chance_from_logit(a[1]);
    converted[0] = a[0];
    converted[1] = success.p;
    converted[2] = success.q;
}

static void from_bernoulli(const double *a, double *converted)
{
    from_binomial((double[]){1, a[0]}, converted);
}

static void from_bernoulli_logit(const double *a, double *converted)
{
    from_binomial_logit((double[]){1, a[0]}, converted);
}

static void binomial_slopes(double k, const double *a, double *slopes)
{
    slopes[1] = (k - a[0]) / (1 - a[1]);
}

static void binomial_logit_slopes(double k, const double *a, double *slopes)
{
    slopes[1] = (k - a[0]) * inv_logit(a[1]);
}

static void bernoulli_slopes(UNUSED double k, const double *a, double *slopes)
{
    slopes[0] = -1 / (1 - a[0]);
}

static void bernoulli_logit_slopes(UNUSED double k, const double *a, double *slopes)
{
    slopes[0] = -inv_logit(a[0]);
}

const struct dist dist_binomial = {
    .name = "binomial",
    .n_arguments = 2,
    .arguments = {{"n", DOMAIN_COUNT}, {"p", DOMAIN_PROBABILITY}},
    .discrete = true,
    .support = {0, INFINITY},
    .upper_operand = 1,
    .logs = SECOND,
    .kernel = &binomial_kernel_term,
    .base = &binomial_base_term,
    .cdf_slopes = binomial_slopes,
    .law = &binomial_law,
    .law_arguments = from_binomial,
};

const struct dist dist_binomial_logit = {
    .name = "binomial_logit",
    .n_arguments = 2,
    .arguments = {{"n", DOMAIN_COUNT}, {"logit_p", DOMAIN_REAL}},
    .discrete = true,
    .support = {0, INFINITY},
    .upper_operand = 1,
    .kernel = &binomial_logit_kernel_term,
    .base = &binomial_base_term,
    .cdf_slopes = binomial_logit_slopes,
    .law = &binomial_law,
    .law_arguments = from_binomial_logit,
};

const struct dist dist_bernoulli = {
    .name = "bernoulli",
    .n_arguments = 1,
    .arguments = {{"p", DOMAIN_PROBABILITY}},
    .discrete = true,
    .support = {0, 1},
    .kernel = &bernoulli_kernel_term,
    .cdf_slopes = bernoulli_slopes,
    .law = &binomial_law,
    .law_arguments = from_bernoulli,
};

const struct dist dist_bernoulli_logit = {
    .name = "bernoulli_logit",
    .n_arguments = 1,
    .arguments = {{"logit_p", DOMAIN_REAL}},
    .discrete = true,
    .support = {0, 1},
    .kernel = &bernoulli_logit_kernel_term,
    .cdf_slopes = bernoulli_logit_slopes,
    .law = &binomial_law,
    .law_arguments = from_bernoulli_logit,
};

/* log(m / x), to full accuracy when the gap m - x is small. */
INLINE double log_quotient(double m, double x, double gap)
{
    double excess = gap / x, ratio = m / x;
    return log(ratio) + (fabs(excess) < 0.5 ? (excess - (ratio - 1)) / ratio : 0);
}

/* The fit of both the counts and the prior's pseudo-counts to the posterior mean p. */
TERM(beta_binomial_kernel)
{
    double y = x[0], n = x[1], a = x[2], b = x[3], total = n + a + b;
    double p = (y + a) / total, q = (n - y + b) / total, gap = ((n - y) * a - y * b) / total;
    double ratio_a = log_quotient((a + b) * p, a, -gap),
           ratio_b = log_quotient((a + b) * q, b, gap);
    double by_a, by_b, rest = log_beta_rest(y + a, n - y + b, &by_a, &by_b);
    d[2] = by_a + ratio_a;
    d[3] = by_b + ratio_b;
    return rest + binomial_fit(y, n, gap, log(p), log(q)) - half_deviance(a, -gap, -ratio_a) -
           half_deviance(b, gap, -ratio_b);
}
DEFINE_TERM(beta_binomial_kernel, VALUE | FIRST | SECOND | THIRD);

TERM(beta_binomial_normaliser)
{
    double by_a, by_b, rest = log_beta_rest(x[2], x[3], &by_a, &by_b);
    d[2] = -by_a;
    d[3] = -by_b;
    return -rest;
}
DEFINE_TERM(beta_binomial_normaliser, SECOND | THIRD);

/* log P(Y <= k), by the ratios of neighbouring masses if k is small. Otherwise, Y <= k when the
 * chance of success is below the uniform that comes k + 1st among the n. */
static double beta_binomial_log_lower(double k, double n, double a, double b)
{
    enum { MOST_TERMS = 10000 };
    const double rescale = 1e100;
    if (k > MOST_TERMS)
        return beta_log_less((struct beta_shapes){a, b}, (struct beta_shapes){k + 1, n - k});
    double sum = 1, mass = 1,
           log_unit = dist_log_density(&dist_beta_binomial, k, (double[]){n, a, b}, NULL);
    for (int j = k; j > 0; j--) {
        sum += mass *= j / (n - j + 1) * ((n - j + b) / (j - 1 + a));
        if (sum > rescale) {
            log_unit += log(sum);
            mass /= sum;
            sum = 1;
        }
    }
    return fmin(0, log_unit + log(sum));
}

/* Start with the tail of fewer terms, and use the other if the complement would lose digits. */
static double beta_binomial_log_cdf(double k, const double *a, enum tail tail)
{
    enum tail found = 2 * k < a[0] ? TAIL_LOWER : TAIL_UPPER;
    for (bool last = false;; last = true) {
        double log_p = found == TAIL_LOWER
                           ? beta_binomial_log_lower(k, a[0], a[1], a[2])
                           : beta_binomial_log_lower(a[0] - k - 1, a[0], a[2], a[1]);
        if (last || log_p < -0.01)
            return log_in_tail(log_p, found, tail);
        found = found == TAIL_LOWER ? TAIL_UPPER : TAIL_LOWER;
    }
}

static struct moments beta_binomial_moments(const double *a)
{
    double sum = a[1] + a[2], mean = a[0] * (a[1] / sum);
    return (struct moments){mean, mean * (a[2] / sum) * (sum + a[0]) / (sum + 1)};
}

static double beta_binomial_draw(const double *a, struct random *random)
{
    struct chance success = chance_from_logit(variate_beta_logit(a[1], a[2], random));
    return variate_binomial(a[0], success.p, success.q, random);
}

static double beta_binomial_stein_kernel(double k, const double *a)
{
    return (a[0] - k) * (k + a[1]) / (a[1] + a[2]);
}

static const struct dist_law beta_binomial_law = {beta_binomial_log_cdf, NULL,
                                                  beta_binomial_moments, beta_binomial_draw,
                                                  beta_binomial_stein_kernel};

const struct dist dist_beta_binomial = {
    .name = "beta_binomial",
    .n_arguments = 3,
    .arguments = {{"n", DOMAIN_COUNT}, {"a", DOMAIN_POSITIVE}, {"b", DOMAIN_POSITIVE}},
    .discrete = true,
    .support = {0, INFINITY},
    .upper_operand = 1,
    .kernel = &beta_binomial_kernel_term,
    .normaliser = &beta_binomial_normaliser_term,
    .base = &binomial_base_term,
    .law = &beta_binomial_law,
};
