/* Particular likelihoods: hard cases, fused kernels, and bad data. */
#include "expect.h"

#include "base/text.h"
#include "dist/family/family.h"
#include "num/vector.h"

#include <string.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

enum { K = 3 };

static struct likelihood small(struct trial *t, const char *name, size_t n_rows, const double *y)
{
    const struct family *family = family_lookup(name, &t->status);
    return (struct likelihood){.family = family,
                               .link = family->parameters[0].link,
                               .n_rows = n_rows,
                               .n_categories = K,
                               .y = y};
}

static void truncated_poisson_is_normalised(struct trial *t)
{
    struct likelihood l = small(t, "poisson", 5, (double[]){2, 3, 4, 5, 6});
    l.lower = (double[]){2, 2, 2, 2, 2};
    l.upper = (double[]){6, 6, 6, 6, 6};
    REQUIRE(t, likelihood_prepare(t->arena, &l, &t->status));
    struct operand mu = {&(double){3}, false, NULL};
    double pointwise[5], means[5], cdf[5], mass = 0;
    likelihood_evaluate(&l, 0, 5, &mu, pointwise);
    likelihood_mean(&l, 0, 5, &mu, means);
    likelihood_cdf(&l, 0, 5, &mu, l.y, cdf);
    for (size_t i = 0; i < 5; i++)
        EXPECT_NEAR(t, cdf[i], mass += exp(pointwise[i]), 1e-14);
    EXPECT_NEAR(t, mass, 1, 1e-14);
    EXPECT_NEAR(t, means[0], 3.386861, 5e-7);
}

static void billions_keep_their_digits(struct trial *t)
{
    double y[] = {3000041234, 2999987001}, n[] = {8e9, 8e9}, log_mean = log(3e9),
           logit = log(3.0 / 5);
    struct likelihood l = small(t, "poisson", 2, y);
    REQUIRE(t, likelihood_prepare(t->arena, &l, &t->status));
    struct operand mu = {(double[]){log_mean, log_mean}, true, NULL};
    double want = dpois(y[0], exp(log_mean), true) + dpois(y[1], exp(log_mean), true);
    EXPECT_NEAR(t, likelihood_evaluate(&l, 0, 2, &mu, NULL), want, 1e-10);
    struct likelihood merged = likelihood_merge(t->arena, &l, (size_t[]){0, 0}, 1);
    EXPECT_NEAR(t, merged.constant + likelihood_evaluate(&merged, 0, 1, &mu, NULL), want, 1e-10);

    l = small(t, "binomial", 1, y);
    l.trials = n;
    REQUIRE(t, likelihood_prepare(t->arena, &l, &t->status));
    EXPECT_NEAR(t, likelihood_evaluate(&l, 0, 1, &(struct operand){&logit, true, NULL}, NULL),
                dbinom(y[0], n[0], 0.375, true), 1e-10);
}

/* As the shape grows, the log likelihood nears the Poisson's as ((y - mu)^2 - y) / (2 shape). */
static void huge_shapes_keep_their_gradient(struct trial *t)
{
    struct likelihood l = small(t, "negbinomial", 1, (double[]){9});
    REQUIRE(t, likelihood_prepare(t->arena, &l, &t->status));
    for (int power = 8; power <= 12; power++) {
        double shape = pow(10, power), slope;
        struct operand operands[] = {{&(double){4}, false, NULL}, {&shape, false, &slope}};
        EXPECT_NEAR(t, likelihood_evaluate(&l, 0, 1, operands, NULL), dpois(9, 4, true) + 8 / shape,
                    1e-13);
        EXPECT_NEAR(t, slope * shape * shape, -8, 1e-3);
    }
}

/* The fused kernels over several blocks, against the general path that `pointwise` selects. */
static void fused_kernels_match_the_table(struct trial *t)
{
    enum { ROWS = 2 * BLOCK + 9 };
    static const double shapes[] = {1e-3, 0.3, 50, 1e7, 1e14};
    static const char *const names[] = {"bernoulli", "binomial", "poisson", "negbinomial"};
    double y[ROWS], eta[ROWS], trials[ROWS], partials[2][BLOCK], pointwise[BLOCK];
    for (size_t c = 0; c < LENGTH(names) * LENGTH(shapes); c++) {
        struct likelihood l = small(t, t->subject = names[c % LENGTH(names)], ROWS, NULL);
        const double *shape = &shapes[c % LENGTH(shapes)];
        for (size_t i = 0; i < ROWS; i++) {
            eta[i] = 4 * random_normal(&t->random);
            trials[i] = random_below(&t->random, 300);
            y[i] =
                random_below(&t->random, l.family->response == RESPONSE_BINARY ? 2 : trials[i] + 1);
        }
        l.y = y;
        l.trials = l.family->needs ? trials : NULL;
        l.weights = c % 3 ? NULL : trials;
        REQUIRE(t, likelihood_prepare(t->arena, &l, &t->status));
        for (size_t first = 0; first < ROWS; first += BLOCK) {
            size_t count = MIN(BLOCK, ROWS - first);
            double sums[2], by_shape[2] = {0};
            for (int general = 0; general < 2; general++) {
                struct operand operands[] = {{eta + first, true, partials[general]},
                                             {shape, false, &by_shape[general]}};
                sums[general] =
                    likelihood_evaluate(&l, first, count, operands, general ? pointwise : NULL);
            }
            EXPECT_NEAR(t, sums[0], sums[1], 1e-11 * fabs(sums[1]));
            EXPECT_NEAR(t, *shape * by_shape[0], *shape * by_shape[1], 1e-11 * fabs(sums[1]));
            for (size_t i = 0; i < count; i++)
                EXPECT_NEAR(t, partials[0][i], partials[1][i], 1e-11 * (1 + fabs(partials[1][i])));
        }
    }
}

static void expect_refusal(struct trial *t, struct likelihood l, size_t row, const char *cause)
{
    t->subject = cause;
    EXPECT(t, !likelihood_prepare(t->arena, &l, &t->status) && l.bad_row == row &&
                  strstr(t->status.message, cause));
}

static void bad_data_are_refused(struct trial *t)
{
    const double y[] = {1, 2};
    expect_refusal(t, small(t, "bernoulli", 2, y), 1, "0 or 1");
    expect_refusal(t, small(t, "beta", 2, y), 0, "strictly between");
    expect_refusal(t, small(t, "gamma", 1, (double[]){0}), 0, "positive");
    expect_refusal(t, small(t, "poisson", 1, (double[]){1.5}), 0, "whole number");
    expect_refusal(t, small(t, "gaussian", 1, (double[]){NAN}), 0, "finite");
    expect_refusal(t, small(t, "cumulative", 1, (double[]){4}), 0, "category");
    expect_refusal(t, small(t, "binomial", 2, y), 2, "needs trials()");
#define REFUSE(name, field, first, second, row, cause)                                             \
    do {                                                                                           \
        struct likelihood l = small(t, name, 2, y);                                                \
        l.field = (double[]){first, second};                                                       \
        expect_refusal(t, l, row, cause);                                                          \
    } while (0)
    REFUSE("binomial", trials, 1, 1, 1, "more than the 1 trials");
    REFUSE("poisson", se, 1, 1, 2, "does not take se()");
    REFUSE("gaussian", se, 1, 0, 1, "se() must be positive");
    REFUSE("gaussian", weights, -1, 1, 0, "weights()");
    REFUSE("gaussian", censoring, 0, 3, 1, "cens() must be");
    REFUSE("gaussian", censoring, 2, 0, 0, "upper end");
    REFUSE("poisson", lower, 0, 3, 1, "outside the bounds");
    REFUSE("poisson", upper, -1, 3, 0, "no poisson response");
    REFUSE("gaussian", upper, NAN, 3, 0, "no gaussian response");
    enum link link;
    EXPECT(t, !family_lookup("poison", &t->status) && strstr(t->status.message, "'poisson'"));
    EXPECT(t, !family_link(family_table[0], "logit", &link, &t->status) &&
                  strstr(t->status.message, "identity, log"));
}

static void rows_that_lack_responses_keep_their_gradient(struct trial *t)
{
    enum { N = 4, N_OPERANDS = 2 * K + K * (K + 1) / 2 };
    struct likelihood l =
        small(t, "multi_normal", N, (double[]){1, NAN, 2, NAN, NAN, 0.5, -1, 3, 0.3, 1, 2, -2});
    l.weights = (double[]){1, 2, 0.5, 3};
    REQUIRE(t, likelihood_prepare(t->arena, &l, &t->status));
    double values[N_OPERANDS][N], partials[N_OPERANDS][N];
    struct operand operands[N_OPERANDS];
    for (size_t j = 0; j < N_OPERANDS; j++) {
        for (size_t i = 0; i < N; i++)
            values[j][i] = 0.5 + random_uniform(&t->random);
        operands[j] = (struct operand){values[j], j <= K, partials[j]};
    }
    const double step = 1e-6;
    for (size_t j = 0; j < N_OPERANDS; j++) {
        for (size_t i = 0; i < (operands[j].per_row ? N : 1); i++) {
            values[j][i] += step;
            double above = likelihood_evaluate(&l, 0, N, operands, NULL);
            values[j][i] -= 2 * step;
            double below = likelihood_evaluate(&l, 0, N, operands, NULL);
            values[j][i] += step;
            likelihood_evaluate(&l, 0, N, operands, NULL);
            EXPECT_NEAR(t, partials[j][i], (above - below) / (2 * step), 1e-5);
        }
    }
}

const struct test tests[] = {
    TEST(truncated_poisson_is_normalised),
    TEST(billions_keep_their_digits),
    TEST(huge_shapes_keep_their_gradient),
    TEST(fused_kernels_match_the_table),
    TEST(bad_data_are_refused),
    TEST(rows_that_lack_responses_keep_their_gradient),
    {0},
};
