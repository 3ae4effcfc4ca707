#include "expect.h"
#include "stats/density.h"
#include "stats/uniformity.h"

enum { N = 20000 };

static double density_at(struct trial *t, const double *x, const double *weights, double at)
{
    struct empirical sample = empirical_new(t->arena, N, x, weights);
    double ends[2], density[DENSITY_CELLS], total = 0;
    empirical_bulk(&sample, ends);
    empirical_density(&sample, ends, 0, density);
    double cell = (ends[1] - ends[0]) / DENSITY_CELLS;
    for (size_t i = 0; i < DENSITY_CELLS; i++)
        total += density[i] * cell;
    EXPECT_NEAR(t, total,
                empirical_below(&sample, nextafter(ends[1], INFINITY)) -
                    empirical_below(&sample, ends[0]),
                1e-6);
    return density[(size_t)fmin(fmax((at - ends[0]) / cell, 0), DENSITY_CELLS - 1)];
}

static void densities_match_known_ones(struct trial *t)
{
    double *x = NEW(t->arena, double, N), *weights = NEW(t->arena, double, N);
    for (size_t i = 0; i < N; i++) {
        x[i] = random_uniform(&t->random);
        weights[i] = x[i];
    }
    EXPECT_NEAR(t, density_at(t, x, NULL, 0), 1, 0.08);
    EXPECT_NEAR(t, density_at(t, x, NULL, 1), 1, 0.08);
    EXPECT_NEAR(t, density_at(t, x, weights, 0.25), 0.5, 0.05);
    random_normals(&t->random, N, x);
    EXPECT_NEAR(t, density_at(t, x, NULL, 0), 1 / sqrt(2 * M_PI), 0.02);
    for (size_t i = 0; i < N; i++)
        x[i] = x[i] / 4 + (i % 2 ? 3 : 0);
    EXPECT_NEAR(t, density_at(t, x, NULL, 3), 2 / sqrt(2 * M_PI), 0.06);
}

static void the_bulk_drops_a_tail_but_not_a_mode(struct trial *t)
{
    double *x = NEW(t->arena, double, N), ends[2];
    for (size_t i = 0; i < N; i++)
        x[i] = tan(M_PI * random_uniform(&t->random));
    struct empirical sample = empirical_new(t->arena, N, x, NULL);
    empirical_bulk(&sample, ends);
    EXPECT(t, ends[0] > -15 && ends[0] < -5 && ends[1] > 5 && ends[1] < 15);
    for (size_t i = 0; i < N; i++)
        x[i] = random_normal(&t->random) + (i % 50 ? 0 : 100);
    sample = empirical_new(t->arena, N, x, NULL);
    empirical_bulk(&sample, ends);
    EXPECT(t, ends[1] > 100);
}

static void the_envelope_holds_as_often_as_it_says(struct trial *t)
{
    enum { TRIALS = 4000 };
    static const size_t sizes[] = {60, 2500};
    for (size_t s = 0; s < LENGTH(sizes); s++) {
        double lower[ENVELOPE_STEPS + 1], upper[ENVELOPE_STEPS + 1], n_inside = 0;
        uniformity_envelope(sizes[s], 0.9, lower, upper);
        for (size_t trial = 0; trial < TRIALS; trial++) {
            double counts[ENVELOPE_STEPS + 1] = {0};
            for (size_t i = 0; i < sizes[s]; i++)
                counts[1 + random_below(&t->random, ENVELOPE_STEPS)]++;
            bool inside = true;
            for (size_t k = 1; k <= ENVELOPE_STEPS; k++) {
                counts[k] += counts[k - 1];
                double share = counts[k] / (double)sizes[s];
                inside = inside && share >= lower[k] && share <= upper[k];
            }
            n_inside += inside;
        }
        EXPECT_NEAR(t, n_inside / TRIALS, 0.9, 0.017);
    }
}

const struct test tests[] = {TEST(densities_match_known_ones),
                             TEST(the_bulk_drops_a_tail_but_not_a_mode),
                             TEST(the_envelope_holds_as_often_as_it_says),
                             {0}};
