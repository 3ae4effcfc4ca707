/* Densities, and the checks on their operands. */
#include "dists.h"

#include <string.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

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
    CASE("skew_normal", M_LN2 + dnorm(x, a[0], a[1], true) + pnorm(a[2] * z, 0, 1, true, true));
    CASE("asym_laplace", log(a[2] * (1 - a[2]) / a[1]) - (fabs(z) + (2 * a[2] - 1) * z) / 2);
    CASE("von_mises", a[1] * (cos(x - a[0]) - 1) - log(2 * M_PI * bessel_i(a[1], 0, 2)));
    CASE("shifted_lognormal", dlnorm(x - a[2], a[0], a[1], true));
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
    CASE("frechet", dweibull(1 / x, a[0], 1 / a[1], true) + jacobian);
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
    TEST(every_entry_has_an_example), TEST(densities_match_rmath),
    TEST(partials_match_differences), TEST(blocks_match_single_values),
    TEST(edges_take_their_limits),    TEST(bad_operands_are_impossible),
    TEST(mistakes_are_named),         {0},
};
