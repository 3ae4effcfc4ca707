#include "expect.h"
#include "num/assignment.h"

enum { MOST = 7 };

static double least_by_search(size_t n, const double *costs, size_t row, unsigned taken)
{
    double least = row == n ? 0 : INFINITY;
    for (size_t j = 0; row < n && j < n; j++)
        if (!(taken >> j & 1))
            least = fmin(least,
                         costs[row * n + j] + least_by_search(n, costs, row + 1, taken | 1U << j));
    return least;
}

static void equals_exhaustive_search(struct trial *t)
{
    for (size_t turn = 0; turn < 140; turn++) {
        size_t n = 1 + turn % MOST, columns[MOST];
        double costs[MOST * MOST], sum = 0;
        for (size_t i = 0; i < n * n; i++) /* with many ties, in every other turn */
            costs[i] = turn % 2 ? round(random_normal(&t->random)) : random_normal(&t->random);
        assignment_solve(n, costs, columns);
        unsigned taken = 0;
        for (size_t i = 0; i < n; i++) {
            sum += costs[i * n + columns[i]];
            taken |= 1U << columns[i];
        }
        EXPECT(t, taken == (1U << n) - 1);
        EXPECT_NEAR(t, sum, least_by_search(n, costs, 0, 0), 1e-12);
    }
}

static void any_costs_give_a_permutation(struct trial *t)
{
    const double odd[] = {NAN, INFINITY, -INFINITY, 1};
    for (size_t turn = 0; turn < 140; turn++) {
        size_t n = 1 + turn % MOST, columns[MOST];
        double costs[MOST * MOST];
        for (size_t i = 0; i < n * n; i++)
            costs[i] = odd[random_below(&t->random, 1 + turn % LENGTH(odd))];
        assignment_solve(n, costs, columns);
        unsigned taken = 0;
        for (size_t i = 0; i < n; i++)
            taken |= 1U << columns[i];
        EXPECT(t, taken == (1U << n) - 1);
    }
}

const struct test tests[] = {
    TEST(any_costs_give_a_permutation), TEST(equals_exhaustive_search), {0}};
