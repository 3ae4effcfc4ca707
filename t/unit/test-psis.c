#include "expect.h"
#include "num/vector.h"
#include "stats/psis.h"

enum { N = 4000 };

/* The logs of evenly spaced quantiles of a Pareto law of shape k, visited `stride` apart. */
static double *pareto_ratios(struct trial *t, double k, double offset, size_t stride)
{
    double *x = NEW(t->arena, double, N);
    for (size_t i = 0; i < N; i++)
        x[i] = offset - k * log(((double)(i * stride % N) + 0.5) / N);
    return x;
}

static void recovers_the_shape_at_any_offset_and_order(struct trial *t)
{
    struct psis *psis = psis_new(t->arena, N);
    static const double shapes[] = {0.1, 0.5, 0.9};
    for (size_t s = 0; s < LENGTH(shapes); s++) {
        double *x = pareto_ratios(t, shapes[s], 0, 1), k = psis_smooth(psis, x, 1);
        EXPECT_NEAR(t, k, (190 * shapes[s] + 5) / 200, 0.02);
        EXPECT_NEAR(t, vector_sum(N, psis_weights(psis)), 1, 1e-12);
        EXPECT_NEAR(t, log(psis_weights(psis)[0]), x[0], 1e-12);
        static const size_t strides[] = {129, 1237, 3999};
        for (size_t j = 0; j < LENGTH(strides); j++) {
            double *y = pareto_ratios(t, shapes[s], -3e5, strides[j]);
            EXPECT_NEAR(t, psis_smooth(psis, y, NAN), k, 1e-7);
            for (size_t i = 0; i < N; i += 37)
                EXPECT_NEAR(t, y[i], x[i * strides[j] % N], 1e-7);
        }
    }
}

/* Above 1 the estimator is biased low. This value is that of R's loo::gpdfit. */
static void agrees_with_loo_on_a_very_heavy_tail(struct trial *t)
{
    EXPECT_NEAR(t, psis_smooth(psis_new(t->arena, N), pareto_ratios(t, 2, 0, 1), 1), 1.892875,
                1e-6);
}

static void tails_that_cannot_be_fitted(struct trial *t)
{
    static const struct {
        const char *name;
        size_t n, n_odd;
        double odd, rest, k, first_weight;
    } cases[] = {
        {"all equal", 1000, 0, 0, 7, NAN, 1e-3},
        {"one small", 1000, 1, -9.210340371976182, 0, NAN, 1e-4 / 999.0001},
        {"a condition", 1000, 50, 0, -INFINITY, NAN, 0.02},
        {"one huge", 1000, 1, 5000, 0, INFINITY, 1},
        {"too few", 4, 0, 0, 0, INFINITY, 0.25},
        {"missing", 1000, 1, NAN, 0, INFINITY, NAN},
        {"all zero", 1000, 0, 0, -INFINITY, INFINITY, NAN},
    };
    for (size_t c = 0; c < LENGTH(cases); c++) {
        t->subject = cases[c].name;
        double *x = NEW(t->arena, double, cases[c].n), want = cases[c].first_weight;
        vector_fill(cases[c].n, cases[c].rest, x);
        vector_fill(cases[c].n_odd, cases[c].odd, x);
        double k = psis_smooth(psis_new(t->arena, cases[c].n), x, 1);
        EXPECT(t, isnan(cases[c].k) ? isnan(k) : k == cases[c].k);
        EXPECT(t, isnan(want) ? isnan(x[0]) : fabs(exp(x[0]) / want - 1) < 1e-12);
    }
}

static void thresholds_and_sizes(struct trial *t)
{
    EXPECT_NEAR(t, psis_threshold(100), 0.5, 1e-15);
    EXPECT_NEAR(t, psis_threshold(4000), 0.7, 0);
    EXPECT_NEAR(t, weights_ess(3, (double[]){3, 0, 1}), 1.6, 1e-15);
}

static void resampling_is_unbiased_and_even(struct trial *t)
{
    const double weights[] = {0, 1, 0, 2.5, 0.5, 0};
    double totals[LENGTH(weights)] = {0};
    for (int trial = 0; trial < 2000; trial++) {
        size_t picks[10];
        double counts[LENGTH(weights)] = {0};
        weights_resample(LENGTH(weights), weights, LENGTH(picks), picks, &t->random);
        for (size_t i = 0; i < LENGTH(picks); i++)
            counts[picks[i]]++;
        for (size_t i = 0; i < LENGTH(weights); i++) {
            EXPECT(t, fabs(counts[i] - 2.5 * weights[i]) < 1);
            totals[i] += counts[i];
        }
    }
    for (size_t i = 0; i < LENGTH(weights); i++)
        EXPECT_NEAR(t, totals[i] / 2000, 2.5 * weights[i], 0.04);
}

const struct test tests[] = {TEST(recovers_the_shape_at_any_offset_and_order),
                             TEST(agrees_with_loo_on_a_very_heavy_tail),
                             TEST(tails_that_cannot_be_fitted),
                             TEST(thresholds_and_sizes),
                             TEST(resampling_is_unbiased_and_even),
                             {0}};
