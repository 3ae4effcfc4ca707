/* Sparse factors against dense algebra, in each of their forms, and with some variables given. */
#include "expect.h"

#include "num/linalg.h"
#include "num/sparse.h"
#include "num/vector.h"

enum { ORDER = 75, TAIL = 23, BORDER = 6 };

enum form { BANDED, NESTED, CROSSED, FULL, N_FORMS };

static bool meets(enum form form, uint32_t i, uint32_t j, struct random *random)
{
    bool in_tail = i >= ORDER - TAIL, in_border = i >= ORDER - BORDER;
    return form == BANDED    ? i == j + 1 || i == j + 2
           : form == NESTED  ? in_border || i == ORDER / 2 + j / 2
           : form == CROSSED ? in_border || (in_tail && (j >= ORDER - TAIL || i % 9 == j % 9))
                             : random_below(random, 4) > 0;
}

struct problem {
    size_t n_pairs;
    struct sparse_pair *pairs;
    double dense[ORDER][ORDER], x[ORDER];
    struct sparse_factor factor;
};

static void pose(struct trial *t, struct problem *p, enum form form, size_t n_pivots)
{
    for (uint32_t j = 0; j < ORDER; j++) {
        for (uint32_t i = j; i < ORDER; i++) {
            if (i != j && !meets(form, i, j, &t->random))
                continue;
            *PUSH(t->arena, p->pairs, p->n_pairs) = (struct sparse_pair){i, j};
            p->dense[i][j] = p->dense[j][i] = (i == j ? ORDER : 0) + random_normal(&t->random);
        }
    }
    random_normals(&t->random, ORDER, p->x);
    p->factor = sparse_factor_new(
        t->arena, sparse_analyse(t->arena, ORDER, n_pivots, p->n_pairs, p->pairs, INFINITY));
}

static void load(struct problem *p)
{
    vector_fill(p->factor.pattern->n_entries, 0, p->factor.values);
    for (size_t i = 0; i < p->n_pairs; i++)
        p->factor.values[sparse_position(p->factor.pattern, p->pairs[i])] =
            p->dense[p->pairs[i].row][p->pairs[i].column];
}

/* The sum of L' x over the pivots, which depends on every entry of L. */
static double total(struct problem *p)
{
    double product[ORDER];
    load(p);
    sparse_factorize(&p->factor);
    sparse_multiply_transposed(&p->factor, p->x, product);
    return vector_sum(p->factor.pattern->n_pivots, product);
}

static void expect_solutions(struct trial *t, struct problem *p)
{
    size_t n_pivots = p->factor.pattern->n_pivots;
    double product[ORDER], solved[ORDER], want[ORDER];
    load(p);
    sparse_multiply(p->factor.pattern, p->factor.values, p->x, product);
    for (size_t i = 0; i < ORDER; i++)
        EXPECT_NEAR(t, product[i], vector_dot(ORDER, p->dense[i], p->x), 1e-12);

    double *lower = COPY(t->arena, double, p->dense, (size_t)ORDER *ORDER);
    REQUIRE(t, sparse_factorize(&p->factor) && matrix_cholesky(ORDER, lower));
    vector_copy(ORDER, p->x, solved);
    vector_copy(ORDER, p->x, want);
    sparse_solve(&p->factor, solved);
    matrix_solve_lower(ORDER, lower, want);
    sparse_multiply_transposed(&p->factor, p->x, product);
    vector_copy(ORDER - n_pivots, p->x + n_pivots, product + n_pivots);
    sparse_solve_transposed(&p->factor, product);
    for (size_t i = 0; i < n_pivots; i++) {
        EXPECT_NEAR(t, solved[i], want[i], 1e-12);
        EXPECT_NEAR(t, product[i], p->x[i], 1e-12);
    }
}

static void expect_partials(struct trial *t, struct problem *p)
{
    const double step = 1e-5;
    const struct sparse_pattern *pattern = p->factor.pattern;
    double *partials = NEW(t->arena, double, pattern->n_entries), minus_ones[ORDER];
    vector_fill(ORDER, -1, minus_ones);
    total(p);
    sparse_subtract_outer(pattern, p->x, minus_ones, partials);
    sparse_factorize_backward(&p->factor, partials);
    for (size_t i = 0; i < p->n_pairs; i += 1 + p->n_pairs / 400) {
        double *entry = &p->dense[p->pairs[i].row][p->pairs[i].column], kept = *entry;
        *entry = kept + step;
        double above = total(p);
        *entry = kept - step;
        double below = total(p);
        *entry = kept;
        EXPECT_NEAR(t, partials[sparse_position(pattern, p->pairs[i])],
                    (above - below) / (2 * step), 1e-8);
    }
}

static void factors_match_dense_algebra(struct trial *t)
{
    for (int kind = 0; kind < 2 * N_FORMS; kind++) {
        struct problem *p = NEW(t->arena, struct problem, 1);
        enum form form = kind / 2;
        pose(t, p, form, kind % 2 ? ORDER : form == BANDED ? ORDER - TAIL : ORDER - 3);
        const struct sparse_pattern *pattern = p->factor.pattern;
        EXPECT(t, form != BANDED || pattern->first_border >= ORDER - 1);
        EXPECT(t, form != NESTED || (pattern->first_border < ORDER && pattern->n_targets));
        EXPECT(t, form != CROSSED ||
                      (pattern->n_sparse < pattern->first_border && pattern->first_border < ORDER));
        EXPECT(t, form != FULL || pattern->n_sparse < 4);
        expect_solutions(t, p);
        expect_partials(t, p);
    }
}

const struct test tests[] = {TEST(factors_match_dense_algebra), {0}};
