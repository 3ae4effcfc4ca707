#include "expect.h"

#include "stats/uniformity.h"

static void p_values_match_the_published_points(struct trial *t)
{
    EXPECT_NEAR(t, anderson_darling_p(1.9329578), 0.10, 2e-5);
    EXPECT_NEAR(t, anderson_darling_p(2.4923672), 0.05, 2e-5);
    EXPECT_NEAR(t, anderson_darling_p(3.8781250), 0.01, 2e-5);
    EXPECT_NEAR(t, anderson_darling_p(6) / anderson_darling_p(5.9999), 1, 0.06);
}

static void p_values_of_uniform_samples_are_uniform(struct trial *t)
{
    enum { SAMPLES = 40000, SIZE = 5 };
    const double levels[] = {0.01, 0.05, 0.25, 0.5, 0.9};
    double below[LENGTH(levels)] = {0}, values[SIZE];
    for (size_t s = 0; s < SAMPLES; s++) {
        for (size_t i = 0; i < SIZE; i++)
            values[i] = random_uniform(&t->random);
        double p = anderson_darling_p(anderson_darling(SIZE, values));
        for (size_t k = 0; k < LENGTH(levels); k++)
            below[k] += p < levels[k];
    }
    for (size_t k = 0; k < LENGTH(levels); k++)
        EXPECT_NEAR(t, below[k] / SAMPLES, levels[k], 0.03 * sqrt(levels[k]));
}

const struct test tests[] = {
    TEST(p_values_match_the_published_points),
    TEST(p_values_of_uniform_samples_are_uniform),
    {0},
};
