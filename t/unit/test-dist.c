#include "expect.h"

#include "base/text.h"
#include "dist/dist.h"

#include <string.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

struct example {
    const char *name;
    double a[DIST_ARGUMENTS];
    bool extreme; /* beyond finite differences and quadrature */
};

static const struct example examples[] = {
    {"normal", {1.5, 2}, false},
    {"student_t", {6.5, -1, 0.7}, false},
    {"cauchy", {2, 3}, false},
    {"double_exponential", {-1, 2}, false},
    {"logistic", {0.5, 1.5}, false},
    {"gumbel", {1, 2}, false},
    {"uniform", {-1, 3}, false},
    {"lognormal", {0.3, 0.6}, false},
    {"exponential", {2.5}, false},
    {"gamma", {3.5, 2}, false},
    {"gamma", {40, 0.1}, false},
    {"inv_gamma", {6, 2}, false},
    {"sqrt_inv_gamma", {4, 2}, false},
    {"chi_square", {5}, false},
    {"inv_chi_square", {11}, false},
    {"scaled_inv_chi_square", {12, 1.5}, false},
    {"weibull", {1.7, 3}, false},
    {"pareto", {2, 5.5}, false},
    {"beta", {2.5, 4}, false},
    {"bernoulli", {0.3}, false},
    {"bernoulli_logit", {0.8}, false},
    {"binomial", {12, 0.35}, false},
    {"binomial", {400, 0.8}, false},
    {"binomial_logit", {25, -0.4}, false},
    {"beta_binomial", {20, 1.5, 3}, false},
    {"beta_binomial", {30000, 40, 25}, false},
    {"poisson", {3}, false},
    {"poisson", {140}, false},
    {"poisson_log", {1.2}, false},
    {"neg_binomial", {3, 0.5}, false},
    {"neg_binomial_2", {7, 1.8}, false},
    {"neg_binomial_2_log", {2, 30}, false},
    {"normal", {1e9, 1e3}, true},
    {"student_t", {1e12, 0, 1}, true},
    {"student_t", {0.6, 0, 1}, true},
    {"gamma", {1e6, 1}, true},
    {"gamma", {4e9, 2}, true},
    {"gamma", {0.05, 3}, true},
    {"weibull", {0.3, 1e-9}, true},
    {"beta", {241946, 251528}, true},
    {"beta", {0.5, 1e6}, true},
    {"beta", {5e8, 5e8}, true},
    {"binomial", {4e9, 0.3}, true},
    {"binomial", {1e12, 2e-12}, true},
    {"binomial_logit", {1e9, 3}, true},
    {"beta_binomial", {3e9, 2, 5}, true},
    {"beta_binomial", {50, 3e12, 1e12}, true},
    {"poisson", {6e9}, true},
    {"poisson", {1e-3}, true},
    {"poisson_log", {22}, true},
    {"neg_binomial_2", {5e9, 3}, true},
    {"neg_binomial_2", {4, 1e15}, true},
    {"neg_binomial_2", {20, 0.01}, true},
};

static const double levels[] = {1e-6, 0.03, 0.3, 0.55, 0.9, 0.9999};

static const struct dist *begin(struct trial *t, const struct example *e)
{
    t->subject = text_format(t->arena, "%s(%g, %g, %g)", e->name, e->a[0], e->a[1], e->a[2]);
    return dist_find(e->name);
}

#define EACH_EXAMPLE(e)                                                                            \
    for (const struct example *(e) = examples; (e) < examples + LENGTH(examples); (e)++)

static double at_level(const struct dist *dist, double p, const double *a)
{
    return dist_quantile(dist, log(p), a, TAIL_LOWER);
}

static double beta_binomial_reference(double y, const double *a)
{
    /* Bayes's rule at the posterior mean. */
    double p = (y + a[1]) / (a[0] + a[1] + a[2]);
    if (a[1] > 1e9)
        return dbinom(y, a[0], a[1] / (a[1] + a[2]), true);
    return dbinom(y, a[0], p, true) + dbeta(p, a[1], a[2], true) -
           dbeta(p, y + a[1], a[0] - y + a[2], true);
}

static double reference(const char *name, double x, const double *a)
{
    double z = (x - a[0]) / a[1], jacobian = -2 * log(x);
#define CASE(wanted, value)                                                                        \
    if (text_equal(name, wanted))                                                                  \
    return value
    CASE("normal", dnorm(x, a[0], a[1], true));
    CASE("student_t", dt((x - a[1]) / a[2], a[0], true) - log(a[2]));
    CASE("cauchy", dcauchy(x, a[0], a[1], true));
    CASE("double_exponential", dexp(fabs(x - a[0]), a[1], true) - M_LN2);
    CASE("logistic", dlogis(x, a[0], a[1], true));
    CASE("gumbel", dexp(exp(-z), 1, true) - z - log(a[1]));
    CASE("uniform", dunif(x, a[0], a[1], true));
    CASE("lognormal", dlnorm(x, a[0], a[1], true));
    CASE("exponential", dexp(x, 1 / a[0], true));
    CASE("gamma", dgamma(x, a[0], 1 / a[1], true));
    CASE("sqrt_inv_gamma", dgamma(1 / (x * x), a[0], 1 / a[1], true) + log(2 / (x * x * x)));
    CASE("inv_gamma", dgamma(1 / x, a[0], 1 / a[1], true) + jacobian);
    CASE("chi_square", dchisq(x, a[0], true));
    CASE("inv_chi_square", dchisq(1 / x, a[0], true) + jacobian);
    CASE("scaled_inv_chi_square",
         dgamma(1 / x, a[0] / 2, 2 / (a[0] * a[1] * a[1]), true) + jacobian);
    CASE("weibull", dweibull(x, a[0], a[1], true));
    CASE("pareto", dexp(log(x / a[0]), 1 / a[1], true) - log(x));
    CASE("beta", dbeta(x, a[0], a[1], true));
    CASE("bernoulli", dbinom(x, 1, a[0], true));
    CASE("bernoulli_logit", dbinom(x, 1, 1 / (1 + exp(-a[0])), true));
    CASE("binomial", dbinom(x, a[0], a[1], true));
    CASE("binomial_logit", dbinom(x, a[0], 1 / (1 + exp(-a[1])), true));
    CASE("beta_binomial", beta_binomial_reference(x, a));
    CASE("poisson", dpois(x, a[0], true));
    CASE("poisson_log", dpois(x, exp(a[0]), true));
    CASE("neg_binomial", dnbinom_mu(x, a[0], a[0] / a[1], true));
    CASE("neg_binomial_2", a[1] > 1e14 ? dpois(x, a[0], true)
                                       : dbeta(a[1] / (a[0] + a[1]), a[1], x + 1, true) +
                                             log(a[1] / (a[0] + a[1]) / (a[1] + x)));
    CASE("neg_binomial_2_log", dnbinom_mu(x, a[1], exp(a[0]), true));
    return NAN;
}

static void every_entry_has_an_example(struct trial *t)
{
    for (const struct dist *const *dist = dist_table; *dist; dist++) {
        bool found = false;
        EACH_EXAMPLE(e)
        found |= !e->extreme && dist_find(e->name) == *dist;
        t->subject = (*dist)->name;
        EXPECT(t, found);
    }
}

static void densities_match_rmath(struct trial *t)
{
    EACH_EXAMPLE(e)
    {
        const struct dist *dist = begin(t, e);
        for (size_t i = 0; i < LENGTH(levels); i++) {
            double x = at_level(dist, levels[i], e->a);
            EXPECT_NEAR(t, dist_log_density(dist, x, e->a, NULL), reference(e->name, x, e->a),
                        e->extreme ? 1e-9 : 1e-11);
        }
    }
}

static enum domain domain_of(const struct dist *dist, size_t operand)
{
    return operand          ? dist->arguments[operand - 1].domain
           : dist->discrete ? DOMAIN_COUNT
                            : DOMAIN_REAL;
}

static void partials_match_differences(struct trial *t)
{
    EACH_EXAMPLE(e)
    {
        const struct dist *dist = begin(t, e);
        for (size_t i = 1; !e->extreme && i < LENGTH(levels); i++)
            for (size_t j = 0; j <= dist->n_arguments; j++) {
                double x[] = {at_level(dist, levels[i], e->a), e->a[0], e->a[1], e->a[2]};
                double partials[DIST_OPERANDS], h = 1e-6, slope = 0;
                dist_log_density(dist, x[0], x + 1, partials);
                if (domain_of(dist, j) != DOMAIN_COUNT) {
                    x[j] += h;
                    slope = dist_log_density(dist, x[0], x + 1, NULL);
                    x[j] -= 2 * h;
                    slope = (slope - dist_log_density(dist, x[0], x + 1, NULL)) / (2 * h);
                }
                EXPECT_NEAR(t, partials[j], slope, 1e-6 * (1 + fabs(slope)));
            }
    }
}

/* The operands in `per_row` vary by row; a block must agree with its rows taken one at a time. */
static void check_block(struct trial *t, const struct dist *dist, const double *a, unsigned per_row,
                        bool weighted)
{
    enum { N = 37 };
    double x[DIST_OPERANDS][N], got[DIST_OPERANDS][N], weights[N], pointwise[N];
    double want_sum = 0, want_scalar[DIST_OPERANDS] = {0};
    struct operand operands[DIST_OPERANDS];
    for (size_t j = 0; j <= dist->n_arguments; j++) {
        operands[j] = (struct operand){x[j], per_row >> j & 1, got[j]};
        for (size_t i = 0; i < N; i++) {
            double u = operands[j].per_row ? random_uniform(&t->random) : 0.5;
            x[j][i] = !j                                   ? at_level(dist, 0.2 + 0.6 * u, a)
                      : domain_of(dist, j) == DOMAIN_COUNT ? a[j - 1] + floor(3 * u)
                                                           : a[j - 1] * (1 - u / 50);
            weights[i] = weighted ? i % 3 * 0.7 : 1;
        }
    }
    double sum = dist_log_density_block(dist, N, operands, weighted ? weights : NULL, pointwise);
    for (size_t i = 0; i < N; i++) {
        double row[DIST_OPERANDS], partials[DIST_OPERANDS];
        for (size_t j = 0; j <= dist->n_arguments; j++)
            row[j] = x[j][i];
        double want = dist_log_density(dist, row[0], row + 1, partials);
        EXPECT_NEAR(t, pointwise[i], want, 1e-10 * (1 + fabs(want)));
        want_sum += weights[i] * want;
        for (size_t j = 0; j <= dist->n_arguments; j++) {
            want_scalar[j] += weights[i] * partials[j];
            if (operands[j].per_row)
                EXPECT_NEAR(t, got[j][i], weights[i] * partials[j], 1e-10 * (1 + fabs(got[j][i])));
        }
    }
    EXPECT_NEAR(t, sum, want_sum, 1e-10 * (1 + fabs(sum)));
    for (size_t j = 0; j <= dist->n_arguments; j++)
        if (!operands[j].per_row)
            EXPECT_NEAR(t, got[j][0], want_scalar[j], 1e-10 * (1 + fabs(got[j][0])));
}

static void blocks_match_single_values(struct trial *t)
{
    EACH_EXAMPLE(e)
    {
        const struct dist *dist = begin(t, e);
        for (unsigned per_row = 0;
             !e->extreme && e->a[0] < 1000 && per_row < 2U << dist->n_arguments; per_row++)
            check_block(t, dist, e->a, per_row, random_below(&t->random, 2));
    }
}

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
        to = fmin(to, range.upper);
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

static double density_both_ways(struct trial *t, const char *name, double x, const double *a)
{
    const struct dist *dist = dist_find(name);
    struct operand operands[DIST_OPERANDS] = {{&x, true, NULL}};
    for (size_t j = 0; j < dist->n_arguments; j++)
        operands[j + 1] = (struct operand){a + j, j % 2, NULL};
    double single = dist_log_density(dist, x, a, NULL);
    t->subject = text_format(t->arena, "%s at %g", name, x);
    EXPECT_NEAR(t, dist_log_density_block(dist, 1, operands, NULL, NULL), single, 1e-13);
    return single;
}

static void edges_take_their_limits(struct trial *t)
{
    static const struct {
        const char *name;
        double x, a[DIST_ARGUMENTS], density;
    } edges[] = {{"gamma", 0, {1, 3}, 3},          {"gamma", 0, {2, 3}, 0},
                 {"gamma", 0, {0.5, 3}, INFINITY}, {"chi_square", 0, {2}, 0.5},
                 {"weibull", 0, {1, 4}, 0.25},     {"weibull", 0, {2, 4}, 0},
                 {"exponential", 0, {2}, 2},       {"lognormal", 0, {0, 1}, 0},
                 {"inv_gamma", 0, {1, 1}, 0},      {"beta", 0, {1, 3}, 3},
                 {"beta", 1, {2, 1}, 2},           {"beta", 1, {2, 2}, 0},
                 {"poisson", 0, {0}, 1},           {"poisson", 1, {0}, 0},
                 {"poisson_log", 0, {-1e4}, 1},    {"binomial", 0, {5, 0}, 1},
                 {"binomial", 5, {5, 1}, 1},       {"binomial", 4, {5, 1}, 0},
                 {"binomial", 0, {0, 0.3}, 1},     {"binomial", 6, {5, 0.3}, 0},
                 {"bernoulli", 0, {0}, 1},         {"bernoulli", 0, {1}, 0},
                 {"bernoulli", 1, {1}, 1},         {"pareto", 1, {2, 1}, 0},
                 {"uniform", 1, {1, 1}, 0},        {"beta_binomial", 0, {0, 1, 2}, 1}};
    for (size_t i = 0; i < LENGTH(edges); i++) {
        double got = density_both_ways(t, edges[i].name, edges[i].x, edges[i].a);
        EXPECT_NEAR(t, got, log(edges[i].density), 1e-13);
    }
}

static void bad_operands_are_impossible(struct trial *t)
{
    EACH_EXAMPLE(e)
    {
        const struct dist *dist = dist_find(e->name);
        struct interval support = dist_support(dist, e->a);
        double bad[] = {NAN, INFINITY, support.lower - 1, support.upper + 1,
                        dist->discrete ? 0.5 : NAN};
        for (size_t i = 0; i < LENGTH(bad); i++)
            EXPECT(t, density_both_ways(t, e->name, bad[i], e->a) == -INFINITY);
        for (size_t j = 0; j < dist->n_arguments; j++) {
            double a[] = {e->a[0], e->a[1], e->a[2]};
            a[j] = dist->arguments[j].domain == DOMAIN_REAL ? INFINITY : -1;
            EXPECT(t, density_both_ways(t, e->name, 1, a) == -INFINITY);
            EXPECT(t, isnan(dist_draw(dist, a, &t->random)) &&
                          isnan(dist_log_mass(dist, WHOLE_LINE, a, NULL)));
            EXPECT(t, !dist_check(dist, dist->n_arguments, a, &t->status) &&
                          strstr(t->status.message, dist->arguments[j].name));
        }
    }
}

static void mistakes_are_named(struct trial *t)
{
    EXPECT(t, dist_find("laplace") == dist_find("double_exponential"));
    EXPECT(t, !dist_lookup("nromal", &t->status) && strstr(t->status.message, "'normal'"));
    EXPECT(t, !dist_check(dist_find("student_t"), 2, (double[]){0, 1}, &t->status) &&
                  strstr(t->status.message, "student_t(nu, mu, sigma)"));
    EXPECT(t, !dist_check(dist_find("uniform"), 2, (double[]){2, 1}, &t->status) &&
                  strstr(t->status.message, "below"));
    EXPECT(t, dist_log_mass(dist_find("poisson"), (struct interval){2.2, 2.8}, (double[]){3},
                            NULL) == -INFINITY);
    EXPECT(t, dist_log_mass(dist_find("normal"), (struct interval){1, 0}, (double[]){0, 1}, NULL) ==
                  -INFINITY);
}

const struct test tests[] = {
    TEST(every_entry_has_an_example),
    TEST(densities_match_rmath),
    TEST(partials_match_differences),
    TEST(blocks_match_single_values),
    TEST(moments_match_quadrature),
    TEST(ranges_match_quadrature),
    TEST(quantiles_invert_cdfs),
    TEST(far_tails_stay_accurate),
    TEST(thin_ranges_keep_their_mass),
    TEST(far_quantiles_invert_cdfs),
    TEST(draws_follow_cdfs),
    TEST(edges_take_their_limits),
    TEST(bad_operands_are_impossible),
    TEST(mistakes_are_named),
    {0},
};
