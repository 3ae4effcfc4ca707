/* Moments, CDFs, quantiles and draws, whole and truncated. */
#include "dists.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>

/* The mass and first two moments within a range, from the density alone: by a sum, or by the
 * tanh-sinh rule between the range's ends, with infinite ones replaced by far quantiles. */
struct integrals {
    double mass, first, second;
};

static void integrate_piece(const struct dist *dist, const double *a, double from, double to,
                            struct integrals *sums)
{
    int n_nodes = dist->discrete ? (int)(to - from) + 1 : 225;
    for (int i = 0; i < n_nodes; i++) {
        double s = (i - 112) / 32.0, share = 1 / (1 + exp(-M_PI * sinh(s)));
        double x = dist->discrete ? from + i : from + (to - from) * share;
        double weight =
            dist->discrete ? 1 : (to - from) * share * (1 - share) * M_PI * cosh(s) / 32;
        weight *= exp(dist_log_density(dist, x, a, NULL));
        *sums = (struct integrals){sums->mass + weight, sums->first + weight * x,
                                   sums->second + weight * x * x};
    }
}

static struct integrals integrate(const struct dist *dist, const double *a, struct interval range)
{
    struct integrals sums = {0};
    double from = fmax(range.lower, at_level(dist, 1e-16, a));
    for (int cut = -3; cut <= 4; cut++) {
        double to =
            dist_quantile(dist, -M_LN2 - 12 * abs(cut), a, cut < 0 ? TAIL_LOWER : TAIL_UPPER);
        to = fmin(!cut && text_equal(dist->name, "asym_laplace") ? a[0] : to,
                  range.upper); /* its kink */
        if (to >= from) {
            integrate_piece(dist, a, from, to, &sums);
            from = to + dist->discrete;
        }
    }
    return sums;
}

static void moments_match_quadrature(struct trial *t)
{
    EACH_EXAMPLE(e)
    {
        const struct dist *dist = begin(t, e);
        if (e->extreme)
            continue;
        struct integrals sums = integrate(dist, e->a, WHOLE_LINE);
        struct moments moments = dist_moments(dist, e->a);
        EXPECT_NEAR(t, sums.mass, 1, 1e-9);
        if (text_equal(e->name, "cauchy")) {
            EXPECT(t, isnan(moments.mean));
            continue;
        }
        EXPECT_NEAR(t, moments.mean, sums.first, 1e-8 * (1 + fabs(sums.first)));
        EXPECT_NEAR(t, moments.variance, sums.second - sums.first * sums.first, 1e-8 * sums.second);
    }
}

static void check_mass_partials(struct trial *t, const struct dist *dist, const double *a,
                                struct interval range)
{
    struct mass_partials partials = {.wanted = ~0U};
    dist_log_mass(dist, range, a, &partials);
    double x[] = {range.lower, range.upper, a[0], a[1], a[2]}, h = 1e-6;
    double got[] = {partials.lower, partials.upper, partials.arguments[0], partials.arguments[1],
                    partials.arguments[2]};
    for (size_t j = 0; j < 2 + dist->n_arguments; j++) {
        if (domain_of(dist, j < 2 ? 0 : j - 1) == DOMAIN_COUNT)
            continue;
        x[j] += h;
        double rise = dist_log_mass(dist, (struct interval){x[0], x[1]}, x + 2, NULL);
        x[j] -= 2 * h;
        rise -= dist_log_mass(dist, (struct interval){x[0], x[1]}, x + 2, NULL);
        x[j] += h;
        EXPECT_NEAR(t, got[j], rise / (2 * h), 1e-6 * (1 + fabs(got[j])));
    }
}

static void ranges_match_quadrature(struct trial *t)
{
    static const double ends[][2] = {
        {0, 0.4}, {0.2, 0.7}, {0.6, 0.95}, {0.8, 1}, {1 - 1e-5, 1 - 1e-6}};
    EACH_EXAMPLE(e)
    {
        const struct dist *dist = begin(t, e);
        for (size_t i = 0; !e->extreme && i < LENGTH(ends); i++) {
            struct interval range = {ends[i][0] > 0 ? at_level(dist, ends[i][0], e->a) : -INFINITY,
                                     ends[i][1] < 1 ? at_level(dist, ends[i][1], e->a) : INFINITY};
            struct integrals sums = integrate(dist, e->a, range);
            double mean = dist_truncated_mean(dist, range, e->a), slope;
            EXPECT_NEAR(t, dist_log_mass(dist, range, e->a, NULL), log(sums.mass), 1e-8);
            if (text_equal(e->name, "cauchy") && isinf(range.upper - range.lower))
                EXPECT(t, mean == (isinf(range.upper) ? INFINITY : -INFINITY));
            else
                EXPECT_NEAR(t, mean, sums.first / sums.mass, 1e-8 * (1 + fabs(mean)));
            if (ends[i][0] < 0.9)
                check_mass_partials(t, dist, e->a, range);
            struct dist_fixed fixed = dist_fix(dist, e->a, range);
            double x = dist_truncated_quantile(dist, 0.5, range, e->a), partials[DIST_OPERANDS];
            EXPECT_NEAR(t, dist_fixed_log_density(&fixed, x, &slope),
                        dist_log_density(dist, x, e->a, partials) - log(sums.mass), 1e-8);
            EXPECT(t, slope == partials[0]);
        }
    }
}

static void quantiles_invert_cdfs(struct trial *t)
{
    static const double log_ps[] = {-11, -2, -0.7, -0.1, -1e-5};
    EACH_EXAMPLE(e)
    {
        const struct dist *dist = begin(t, e);
        for (enum tail tail = TAIL_LOWER; tail <= TAIL_UPPER; tail++)
            for (size_t i = 0; i < LENGTH(log_ps); i++) {
                double log_p = log_ps[i], x = dist_quantile(dist, log_p, e->a, tail);
                double at = dist_log_cdf(dist, x, e->a, tail),
                       before = dist_log_cdf(dist, x - 1, e->a, tail);
                EXPECT_NEAR(t, exp(at) + exp(dist_log_cdf(dist, x, e->a, !tail)), 1, 1e-12);
                if (!dist->discrete)
                    EXPECT_NEAR(t, at, log_p, -1e-7 * log_p);
                else
                    EXPECT(t, tail == TAIL_LOWER ? before < log_p && log_p <= at
                                                 : before > log_p && log_p >= at);
            }
    }
}

/* Tails far too small for a double: the step of a discrete CDF is its mass. */
static void far_tails_stay_accurate(struct trial *t)
{
    static const struct example far[] = {{"binomial", {1e4, 0.4}, true},
                                         {"binomial", {1e5, 0.99}, true},
                                         {"poisson", {5000}, true},
                                         {"neg_binomial_2", {1e4, 2000}, true},
                                         {"beta_binomial", {1e5, 3000, 2000}, true}};
    for (const struct example *e = far; e < far + LENGTH(far); e++)
        for (enum tail tail = TAIL_LOWER; tail <= TAIL_UPPER; tail++) {
            const struct dist *dist = begin(t, e);
            double x = dist_quantile(dist, -900, e->a, tail);
            EXPECT_NEAR(t, dist_log_cdf(dist, x, e->a, tail), -900, 6);
            EXPECT_NEAR(t, dist_log_mass(dist, (struct interval){x, x}, e->a, NULL),
                        dist_log_density(dist, x, e->a, NULL), 1e-8);
        }
    const struct dist *normal = dist_find("normal");
    double standard[] = {0, 1}, x = dist_quantile(normal, -1e5, standard, TAIL_UPPER);
    EXPECT_NEAR(t, pnorm(x, 0, 1, false, true), -1e5, 1e-9);
    EXPECT_NEAR(t, dist_truncated_mean(normal, (struct interval){50, INFINITY}, standard),
                exp(dnorm(50, 0, 1, true) - pnorm(50, 0, 1, false, true)), 1e-9);
}

static void far_quantiles_invert_cdfs(struct trial *t)
{
    static const struct example far[] = {{"student_t", {1.15, 0, 1}, true},
                                         {"beta", {27.7, 125557}, true},
                                         {"beta", {0.064, 1979752}, true},
                                         {"gamma", {3, 2}, true},
                                         {"lognormal", {0, 1}, true}};
    for (const struct example *e = far; e < far + LENGTH(far); e++)
        for (int log_p = -40; log_p > -700; log_p -= 60) {
            const struct dist *dist = begin(t, e);
            double x = dist_quantile(dist, log_p, e->a, TAIL_UPPER);
            EXPECT_NEAR(t, dist_log_cdf(dist, x, e->a, TAIL_UPPER), log_p, 1e-9);
        }
    EXPECT(t,
           dist_quantile(dist_find("beta"), -18.7, (double[]){0.006, 0.0025}, TAIL_LOWER) < 1e-300);
    EXPECT(t, dist_quantile(dist_find("cauchy"), -1e4, (double[]){0, 1}, TAIL_LOWER) == -INFINITY);
}

/* A difference of CDFs would leave no digits of these. */
static void thin_ranges_keep_their_mass(struct trial *t)
{
    const struct dist *gamma = dist_find("gamma"), *beta_binomial = dist_find("beta_binomial");
    double a[] = {3, 2}, u_shaped[] = {9, 1e-20, 1e-20}, want[DIST_OPERANDS], width = 0x1p-50;
    struct mass_partials got = {.wanted = ~0U};
    EXPECT_NEAR(t, dist_log_mass(gamma, (struct interval){1, 1 + width}, a, &got),
                dist_log_density(gamma, 1, a, want) + log(width), 1e-12);
    EXPECT_NEAR(t, got.arguments[0], want[1], 1e-12);
    EXPECT_NEAR(t, got.arguments[1], want[2], 1e-12);
    EXPECT_NEAR(t, dist_log_mass(beta_binomial, (struct interval){4, 5}, u_shaped, NULL),
                log(1e-20 * 9 / 20), 1e-12);
}

/* The share of draws up to each of several quantiles, within 4.5 standard errors. */
static void check_draws(struct trial *t, const struct dist *dist, const double *a,
                        struct interval range, int n_draws)
{
    double cuts[4], below[4] = {0};
    for (size_t j = 0; j < LENGTH(cuts); j++)
        cuts[j] = dist_truncated_quantile(dist, levels[j + 1], range, a);
    bool inside = true;
    for (int i = 0; i < n_draws; i++) {
        double x = dist_truncated_draw(dist, range, a, &t->random);
        inside &= x >= range.lower && x <= range.upper && (!dist->discrete || x == floor(x));
        for (size_t j = 0; j < LENGTH(cuts); j++)
            below[j] += x <= cuts[j];
    }
    EXPECT(t, inside);
    for (size_t j = 0; j < LENGTH(cuts); j++) {
        double p = exp(dist_log_mass(dist, (struct interval){range.lower, cuts[j]}, a, NULL) -
                       dist_log_mass(dist, range, a, NULL));
        EXPECT_NEAR(t, below[j] / n_draws, p, 4.5 * sqrt(fabs(p * (1 - p)) / n_draws) + 1e-12);
    }
}

static void draws_follow_cdfs(struct trial *t)
{
    EACH_EXAMPLE(e)
    {
        const struct dist *dist = begin(t, e);
        check_draws(t, dist, e->a, WHOLE_LINE, 20000);
        if (!e->extreme && e->a[0] < 1000)
            check_draws(t, dist, e->a,
                        (struct interval){at_level(dist, 0.6, e->a), at_level(dist, 0.9, e->a)},
                        1000);
    }
}

const struct test tests[] = {
    TEST(moments_match_quadrature),    TEST(ranges_match_quadrature),
    TEST(quantiles_invert_cdfs),       TEST(far_tails_stay_accurate),
    TEST(thin_ranges_keep_their_mass), TEST(far_quantiles_invert_cdfs),
    TEST(draws_follow_cdfs),           {0},
};
