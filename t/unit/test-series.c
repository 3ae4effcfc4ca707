/* Diagnostics against processes whose answers are known. */
#include "expect.h"

#include "base/text.h"
#include "stats/pareto.h"
#include "stats/verdict.h"

#include <string.h>

enum { N_CHAINS = 4, RUN = 1000, N = N_CHAINS * RUN };

/* A stationary AR(1) with unit variance, whose mean has an ESS of n (1 - phi) / (1 + phi). */
static double *autoregress(struct trial *t, size_t n, double phi, double *x)
{
    random_normals(&t->random, n, x);
    for (size_t i = 1; i < n; i++)
        x[i] = phi * x[i - 1] + sqrt(1 - phi * phi) * x[i];
    return x;
}

static double *new_chains(struct trial *t, size_t n, double phi)
{
    return autoregress(t, n, phi, NEW(t->arena, double, n));
}

static struct series *loaded(struct trial *t, size_t n, size_t n_chains, const double *x,
                             const double *log_weights)
{
    struct series *series = series_new(t->arena, n, n_chains, log_weights);
    series_load(series, x);
    return series;
}

static void small_samples_by_hand(struct trial *t)
{
    struct series *series = loaded(t, 5, 1, (double[]){40, NAN, 10, 30, 20}, NULL);
    EXPECT(t, series_state(series) == SERIES_NOT_FINITE && isnan(series_rhat(series)));
    EXPECT_NEAR(t, series_mean(series), 25, 0);
    EXPECT_NEAR(t, series_sd(series), sqrt(500.0 / 3), 1e-13);
    EXPECT_NEAR(t, series_quantile(series, 0.9), 37, 1e-13);
    EXPECT_NEAR(t, series_mad(series), 14.826, 1e-13);

    double ends[2];
    series_load(series, (double[]){-9, 1, 2, 3, 0});
    series_hdi(series, 0.7, ends);
    EXPECT(t, ends[0] == 0 && ends[1] == 3);
    EXPECT_NEAR(t, series_share_positive(series), 0.6, 1e-15);

    EXPECT(t, series_load(series, (double[]){NAN, NAN, NAN, NAN, NAN}) == SERIES_MISSING);
    EXPECT(t, isnan(series_mean(series)) && isnan(series_mad(series)));

    /* Halves 1 2 3 and 4 5 6 have W = 1 and var+ = 2/3 + 9/2; the middle draw is dropped. */
    series = loaded(t, 7, 1, (double[]){1, 2, 3, 99, 4, 5, 6}, NULL);
    EXPECT_NEAR(t, series_rhat_basic(series), sqrt(2.0 / 3 + 4.5), 1e-13);
}

static void ess_is_that_of_the_process(struct trial *t)
{
    const size_t n = 400000;
    const double phis[] = {-0.3, 0, 0.5, 0.99}; /* the last needs the transform */
    for (size_t i = 0; i < LENGTH(phis); i++) {
        struct series *series = loaded(t, n, N_CHAINS, new_chains(t, n, phis[i]), NULL);
        double ess = (double)n * (1 - phis[i]) / (1 + phis[i]), within = phis[i] > 0.9 ? 0.2 : 0.04;
        EXPECT_NEAR(t, series_ess_bulk(series) / ess, 1, within);
        EXPECT_NEAR(t, series_ess_mean(series) / ess, 1, within);
        EXPECT_NEAR(t, series_rhat(series), 1, 0.01);
    }
}

/* Each error is compared with the real scatter of its estimate over many runs. The weights turn a
 * standard normal into one with mean 1/2. */
static void errors_are_calibrated(struct trial *t)
{
    enum { N_REPEATS = 300 };
    double *x = NEW(t->arena, double, N), *log_weights = NEW(t->arena, double, N);
    for (int weighted = 0; weighted < 2; weighted++) {
        double centre = weighted / 2.0, scatter[3] = {0}, claimed[3] = {0};
        for (int repeat = 0; repeat < N_REPEATS; repeat++) {
            autoregress(t, N, 0.6, x);
            for (size_t i = 0; i < N; i++)
                log_weights[i] = centre * x[i];
            struct arena *scratch = arena_new();
            struct series *s = series_new(scratch, N, N_CHAINS, weighted ? log_weights : NULL);
            series_load(s, x);
            const double misses[] = {series_mean(s) - centre, series_sd(s) - 1,
                                     series_quantile(s, 0.9) - centre - 1.281552};
            const double errors[] = {series_mcse_mean(s), series_mcse_sd(s),
                                     series_mcse_quantile(s, 0.9)};
            for (size_t k = 0; k < LENGTH(scatter); k++) {
                scatter[k] += misses[k] * misses[k];
                claimed[k] += errors[k] * errors[k];
            }
            arena_free(scratch);
        }
        for (size_t k = 0; k < LENGTH(scatter); k++) {
            t->subject = text_format(t->arena, "statistic %zu, weighted %d", k, weighted);
            EXPECT_NEAR(t, sqrt(scatter[k] / claimed[k]), 1, 0.15);
        }
    }
}

enum { N_STATISTICS = 9 };

static void measure(struct series *series, double scale, double out[N_STATISTICS])
{
    const double values[N_STATISTICS] = {series_rhat(series),
                                         series_ess_bulk(series) / N,
                                         series_ess_tail(series) / N,
                                         series_mean(series) / scale,
                                         series_sd(series) / scale,
                                         series_mad(series) / scale,
                                         series_quantile(series, 0.05) / scale,
                                         series_mcse_mean(series) / scale,
                                         series_mcse_sd(series) / scale};
    memcpy(out, values, sizeof values);
}

static void scale_and_equal_weights_change_nothing(struct trial *t)
{
    const double scales[] = {0x1p-700, 0x1p-33, 0x1p700, 1};
    double *x = new_chains(t, N, 0.5), *scaled = NEW(t->arena, double, N);
    double *log_weights = NEW(t->arena, double, N), want[N_STATISTICS], got[N_STATISTICS];
    measure(loaded(t, N, N_CHAINS, x, NULL), 1, want);
    for (size_t k = 0; k < LENGTH(scales); k++) {
        for (size_t i = 0; i < N; i++) {
            scaled[i] = scales[k] * x[i];
            log_weights[i] = -2000;
        }
        measure(loaded(t, N, N_CHAINS, scaled, scales[k] == 1 ? log_weights : NULL), scales[k],
                got);
        for (size_t j = 0; j < N_STATISTICS; j++)
            EXPECT_NEAR(t, got[j], want[j], 1e-10);
    }
}

static void pareto_shapes_are_recovered(struct trial *t)
{
    enum { TAIL = 2000, MANY = 200000 };
    const double shapes[] = {-0.3, 0.2, 0.7, 1.5};
    double *x = NEW(t->arena, double, MANY);
    for (size_t k = 0; k < LENGTH(shapes); k++) {
        for (size_t i = 0; i < TAIL; i++)
            x[i] = 3 * (pow(1 - ((double)i + 0.5) / TAIL, -shapes[k]) - 1) / shapes[k];
        struct pareto fit = pareto_fit(TAIL, x);
        EXPECT_NEAR(t, fit.k, shapes[k], 0.01);
        EXPECT_NEAR(t, fit.sigma, 3, 0.03);
    }
    EXPECT(t, isnan(pareto_fit(5, (double[]){1, 1, 1, 1, 1}).k));
    for (int sign = -1; sign <= 1; sign += 2) {
        for (size_t i = 0; i < MANY; i++)
            x[i] = sign * pow(random_uniform(&t->random), -0.5);
        EXPECT_NEAR(t, series_pareto_k(loaded(t, MANY, 1, x, NULL)), 0.5, 0.13);
    }
}

static bool complains_of(struct trial *t, const double *x, const char *words)
{
    struct verdict verdict = {.n_chains = N_CHAINS};
    verdict_add_variable(&verdict, "x", loaded(t, N, N_CHAINS, x, NULL));
    const char *trouble = verdict_trouble(t->arena, &verdict);
    return trouble && strstr(trouble, words);
}

static void the_verdict_finds_each_trouble(struct trial *t)
{
    EXPECT(t, !complains_of(t, new_chains(t, N, 0.3), ""));
    EXPECT(t, complains_of(t, new_chains(t, N, 0.95), "ESS is below 400 for x"));
    double *shifted = new_chains(t, N, 0), *wide = new_chains(t, N, 0);
    double *stuck = new_chains(t, N, 0), *rare = NEW(t->arena, double, N);
    EXPECT(t, complains_of(t, rare, "no variable varies"));
    for (size_t i = 0; i < RUN; i++) {
        shifted[i] += 0.5;
        wide[i] *= 2;
        stuck[i] = 0.1;
    }
    rare[N - 1] = 1;
    EXPECT(t, complains_of(t, shifted, "R-hat is above"));
    EXPECT(t, complains_of(t, wide, "R-hat is above"));
    EXPECT(t, complains_of(t, stuck, "stuck"));
    EXPECT(t, !complains_of(t, rare, "stuck"));
    shifted[0] = INFINITY;
    EXPECT(t, complains_of(t, shifted, "missing or infinite"));
}

const struct test tests[] = {TEST(small_samples_by_hand),
                             TEST(ess_is_that_of_the_process),
                             TEST(errors_are_calibrated),
                             TEST(scale_and_equal_weights_change_nothing),
                             TEST(pareto_shapes_are_recovered),
                             TEST(the_verdict_finds_each_trouble),
                             {0}};
