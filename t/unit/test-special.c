#include "expect.h"

#include "num/special.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>

#define EXPECT_RELATIVE(t, got, want, within) EXPECT_NEAR(t, got, want, (within)*fabs(want))

/* Sizes from 1e-20 to about 500, a hundred to each factor of 10. */
enum { N_SIZES = 2270 };

static double size_at(int i)
{
    return pow(10, i / 100.0 - 20);
}

static void logs_and_exponentials_match_libm(struct trial *t)
{
    for (int i = 0; i < N_SIZES; i++)
        for (int sign = -1; sign <= 1; sign += 2) {
            double x = sign * size_at(i);
            EXPECT_RELATIVE(t, exp_m1(x), expm1(x), 1e-15);
            EXPECT_RELATIVE(t, log_1p_exp(x), log1pexp(x), 1e-15);
            EXPECT_RELATIVE(t, inv_logit(x), plogis(x, 0, 1, true, false), 1e-15);
            EXPECT_RELATIVE(t, log_add_exp(x, 3), logspace_add(x, 3), 1e-15);
            if (x > -1)
                EXPECT_RELATIVE(t, log_1p(x), log1p(x), 1e-15);
            if (x < 0)
                EXPECT_RELATIVE(t, log_1m_exp(x), log1mexp(-x), 2e-15);
        }
}

static void limits_are_right(struct trial *t)
{
    EXPECT(t, log_1p(-1) == -INFINITY && log_1p(INFINITY) == INFINITY);
    EXPECT(t, log_1m_exp(0) == -INFINITY && log_1m_exp(-INFINITY) == 0);
    EXPECT(t, log_add_exp(-INFINITY, -INFINITY) == -INFINITY && log_add_exp(-INFINITY, 2) == 2);
    EXPECT(t, log_1p_exp(1e6) == 1e6 && chance_from_logit(-1e6).log_p == -1e6);
    EXPECT(t, isnan(exp_bounded(NAN)) && isnan(inv_logit(NAN)));
    EXPECT(t, log_sum_exp(0, NULL) == -INFINITY);
    EXPECT_NEAR(t, log_sum_exp(3, (double[]){-1000, -INFINITY, -1000}), M_LN2 - 1000, 1e-12);
}

static void log_gamma_matches_rmath(struct trial *t)
{
    for (int i = -1200; i < 1200; i++) {
        double x = pow(10, i / 100.0), slope, value = log_gamma(x, &slope);
        EXPECT_NEAR(t, value, lgammafn(x), 1e-14 * (1 + fabs(value)));
        EXPECT_NEAR(t, slope, digamma(x), 1e-14 * (1 + fabs(slope)));
        if (x > 1)
            EXPECT_NEAR(t, log_factorial_rest(floor(x)), -dpois(floor(x), floor(x), true), 2e-14);
    }
    EXPECT(t, log_factorial_rest(0) == 0);
}

static void deviance_keeps_its_digits(struct trial *t)
{
    for (int i = 500; i < 2000; i++)
        for (int sign = -1; sign <= 1; sign += 2) {
            double excess = sign * size_at(i), x = 3e9;
            EXPECT_RELATIVE(t, half_deviance(x, x * excess, -log1p(excess)), -x * log1pmx(excess),
                            1e-14);
        }
}

static void normal_tails_match_rmath(struct trial *t)
{
    for (int i = -600; i <= 600; i++) {
        double x = i / 10.0, slope, log_odds = normal_log_odds(x, &slope);
        double lower = pnorm(x, 0, 1, true, true), upper = pnorm(x, 0, 1, false, true);
        EXPECT_NEAR(t, log_odds, lower - upper, 2e-15 * (1 + fabs(log_odds)));
        EXPECT_RELATIVE(t, slope, exp(dnorm(x, 0, 1, true) - lower - upper), 2e-15 * (1 + x * x));
    }
}

const struct test tests[] = {
    TEST(logs_and_exponentials_match_libm), TEST(limits_are_right),
    TEST(log_gamma_matches_rmath),          TEST(deviance_keeps_its_digits),
    TEST(normal_tails_match_rmath),         {0},
};
