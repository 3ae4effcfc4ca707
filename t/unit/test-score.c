#include "bdascore/score.h"
#include "expect.h"

#include <gsl/gsl_cdf.h>

static void means_and_their_errors(struct trial *t)
{
    const double terms[] = {1, NAN, 4, 7};
    EXPECT_NEAR(t, score_mean(4, terms).value, 4, 1e-15);
    EXPECT_NEAR(t, score_mean(4, terms).error, sqrt(3), 1e-15);
    EXPECT_NEAR(t, score_root_mean(4, terms).value, 2, 1e-15);
    EXPECT_NEAR(t, score_root_mean(4, terms).error, sqrt(3) / 4, 1e-15);
    EXPECT(t, score_mean(2, (double[]){-INFINITY, 1}).value == -INFINITY);
}

static void crps_of_draws_is_that_of_their_law(struct trial *t)
{
    enum { N = 4000 };
    double *x = NEW(t->arena, double, N), *weights = NEW(t->arena, double, N);
    uint32_t *order = NEW(t->arena, uint32_t, N);
    for (uint32_t i = 0; i < N; i++) {
        x[i] = 5 + 2 * gsl_cdf_ugaussian_Pinv((i + 0.5) / N);
        weights[i] = 1.0 / N;
        order[i] = i;
    }
    EXPECT_NEAR(t, crps_normal(5, 2, 5), 2 * (M_SQRT2 - 1) / sqrt(M_PI), 1e-15);
    for (int y = -20; y < 20; y += 3)
        EXPECT_NEAR(t, crps_sorted(N, x, order, weights, y), crps_normal(5, 2, y), 1e-3);
    /* For a binary outcome it is Brier's score. */
    EXPECT_NEAR(t, crps_sorted(2, (double[]){0, 1}, (uint32_t[]){1, 0}, (double[]){0.3, 0.7}, 1),
                0.49, 1e-15);
}

static struct classes classes_of(size_t n_rows, size_t n_classes, double *p, const int *outcomes)
{
    for (size_t i = 0; i < n_rows * n_classes; i++)
        p[i] = log(p[i]);
    return (struct classes){n_rows, n_classes, p, outcomes};
}

static void scores_of_classes(struct trial *t)
{
    struct classes three = classes_of(
        4, 3, (double[]){.7, .3, 0, .4, .4, .2, .1, .2, .7, .9, .1, 0}, (int[]){0, 1, 0, -1});
    EXPECT_NEAR(t, classes_brier(&three, 2), 0.81 + 0.04 + 0.49, 1e-15);
    EXPECT(t, classes_hit(&three, 0) == 1 && classes_hit(&three, 1) == 0.5);
    struct reliability_bin bins[10];
    EXPECT_NEAR(t, classes_calibration(&three, 10, bins).value, (2 * 0.2 + 0.1) / 3, 1e-15);
    EXPECT(t, bins[6].count == 2 && bins[3].count == 1 && isnan(bins[8].observed));
}

/* With one forecast for all rows, the best temperature turns it into the observed frequency. */
static void temperature_in_closed_form(struct trial *t)
{
    double p[] = {.1, .9, .1, .9, .1, .9, .1, .9};
    struct classes classes = classes_of(4, 2, p, (int[]){1, 1, 1, 0});
    struct score temperature = classes_temperature(&classes);
    EXPECT_NEAR(t, temperature.value, 2, 1e-11);
    EXPECT_NEAR(t, temperature.error, 4 / log(9) / sqrt(4 * 0.75 * 0.25), 1e-10);
    classes_temper(&classes, temperature.value);
    EXPECT_NEAR(t, exp(p[1]), 0.75, 1e-11);
    classes.outcomes = (int[]){1, 1, 1, 1};
    EXPECT(t, isnan(classes_temperature(&classes).value));
    classes.outcomes = (int[]){0, 0, 0, 1};
    EXPECT(t, isnan(classes_temperature(&classes).value));
}

/* Leaving out each of n + 1 scores in turn gives the coverage exactly. */
static void conformal_coverage_is_the_least_that_suffices(struct trial *t)
{
    for (size_t n = 9; n < 40; n++) {
        size_t n_covered = 0;
        for (size_t out = 0; out <= n; out++) {
            double scores[40];
            for (size_t i = 0; i < n; i++)
                scores[n - 1 - i] = (double)(i + (i >= out));
            n_covered += (double)out <= conformal_threshold(n, scores, 0.9);
        }
        EXPECT(t, n_covered == (9 * (n + 1) + 9) / 10);
    }
    EXPECT(t, isnan(conformal_threshold(8, (double[8]){0}, 0.9)));
}

const struct test tests[] = {TEST(means_and_their_errors),
                             TEST(crps_of_draws_is_that_of_their_law),
                             TEST(scores_of_classes),
                             TEST(temperature_in_closed_form),
                             TEST(conformal_coverage_is_the_least_that_suffices),
                             {0}};
