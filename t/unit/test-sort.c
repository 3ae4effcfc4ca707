#include "expect.h"

#include "num/autocovariance.h"
#include "num/select.h"
#include "num/sort.h"

#include <string.h>

enum { N_SHAPES = 6 };

static double draw(struct random *random, int shape)
{
    const double extremes[] = {-INFINITY, -1e308, -5e-324, -0.0, 0, 5e-324, 1, INFINITY};
    double z = random_normal(random);
    switch (shape) {
    case 0:
        return z;
    case 1:
        return 1e9 + z;
    case 2:
        return round(2 * z);
    case 3:
        return z * exp(100 * random_normal(random));
    case 4:
        return round(z) + 1e-13 * random_normal(random);
    default:
        return extremes[random_below(random, LENGTH(extremes))];
    }
}

static void sorting_is_stable_for_any_values(struct trial *t)
{
    enum { MOST = 5000 };
    const size_t sizes[] = {0, 1, 2, 32, 33, MOST};
    struct sorter *sorter = sorter_new(t->arena, MOST);
    double *x = NEW(t->arena, double, MOST), *sorted = NEW(t->arena, double, MOST);
    uint32_t *order = NEW(t->arena, uint32_t, MOST);
    for (int shape = 0; shape < N_SHAPES; shape++) {
        for (size_t k = 0; k < LENGTH(sizes); k++) {
            size_t n = sizes[k];
            for (size_t i = 0; i < n; i++)
                x[i] = draw(&t->random, shape);
            sorter_run(sorter, n, x, sorted, order);
            for (size_t i = 0; i < n; i++) {
                REQUIRE(t, order[i] < n && sorted[i] == x[order[i]]);
                REQUIRE(t, !i || sorted[i - 1] < sorted[i] ||
                               (sorted[i - 1] == sorted[i] && order[i - 1] < order[i]));
            }
            sort_doubles(n, x);
            EXPECT(t, memcmp(x, sorted, n * sizeof *x) == 0);
        }
    }
}

static void selected_quantiles_are_the_sorted_ones(struct trial *t)
{
    enum { MOST = 1000 };
    struct selector *selector = selector_new(t->arena, MOST);
    double x[MOST], sorted[MOST];
    for (int shape = 0; shape < N_SHAPES - 1; shape++) {
        for (size_t n = 10; n <= MOST; n *= 10) {
            for (size_t i = 0; i < n; i++)
                sorted[i] = x[i] = draw(&t->random, shape);
            sort_doubles(n, sorted);
            REQUIRE(t, selector_load(selector, n, x));
            for (int k = 0; k <= 20; k++)
                EXPECT(t, selector_quantile(selector, k / 20.0) ==
                              sorted_quantile(n, sorted, k / 20.0));
        }
    }
    EXPECT(t, !selector_load(selector, 2, (double[]){-1e308, 1e308}));
    EXPECT(t, !selector_load(selector, 2, (double[]){0, 5e-324}));
}

static void the_transform_agrees_with_direct_sums(struct trial *t)
{
    enum { N_RUNS = 3, RUN = 101 };
    double x[N_RUNS * RUN], all[RUN];
    random_normals(&t->random, LENGTH(x), x);
    autocovariance_all(N_RUNS, RUN, x, all);
    for (size_t lag = 0; lag < RUN; lag++)
        EXPECT_NEAR(t, all[lag], autocovariance_at(N_RUNS, RUN, x, lag), 1e-14);
    EXPECT_NEAR(t, autocovariance_at(1, 3, (double[]){1, -3, 2}, 1), -3, 0);
}

const struct test tests[] = {TEST(sorting_is_stable_for_any_values),
                             TEST(selected_quantiles_are_the_sorted_ones),
                             TEST(the_transform_agrees_with_direct_sums),
                             {0}};
