#include "expect.h"
#include "num/blas.h"
#include "num/linalg.h"

#define N 5UL
#define K 7UL

static double *normals(struct trial *t, size_t count)
{
    double *values = arena_vector(t->arena, count);
    random_normals(&t->random, count, values);
    return values;
}

static void products_agree_with_plain_loops(struct trial *t)
{
    double *a = normals(t, N * K), *b = normals(t, K * K), want[N * K], got[N * K] = {0};
    matrix_multiply(N, K, K, a, b, want);
    blas_multiply(AS_IS, AS_IS, N, K, K, 1, a, K, b, K, 0, got, K);
    for (size_t i = 0; i < N * K; i++)
        EXPECT_NEAR(t, got[i], want[i], 1e-12);
    matrix_multiply_transposed(N, K, K, a, b, want);
    blas_multiply(AS_IS, TRANSPOSED, N, K, K, 2, a, K, b, K, 0, got, K);
    for (size_t i = 0; i < N * K; i++)
        EXPECT_NEAR(t, got[i], 2 * want[i], 1e-12);
}

static void factors_solve_and_invert(struct trial *t)
{
    double *a = normals(t, N * K), square[N * N], lower[N * N] = {0};
    matrix_multiply_transposed(N, K, N, a, a, square);
    blas_square(AS_IS, N, K, 1, a, K, 0, lower, N);
    REQUIRE(t, blas_cholesky(N, lower));
    blas_solve(AS_IS, N, lower, N, square, N);
    double solved[N * N] = {0};
    for (size_t i = 0; i < N; i++) {
        solved[i * N + i] = 1;
        for (size_t j = 0; j < N; j++)
            EXPECT_NEAR(t, square[i * N + j], lower[i * N + j], 1e-10);
    }
    blas_solve(AS_IS, N, lower, N, solved, N);
    blas_solve(TRANSPOSED, N, lower, N, solved, N);
    blas_invert(N, lower);
    for (size_t i = 0; i < N; i++)
        for (size_t j = 0; j <= i; j++)
            EXPECT_NEAR(t, lower[i * N + j], solved[i * N + j], 1e-10);
    EXPECT(t, !blas_cholesky(2, (double[]){1, 0, 2, 1}));
    EXPECT(t, !blas_cholesky(2, (double[]){NAN, 0, 0, 1}));
}

static void columns_solve_what_the_factor_multiplies(struct trial *t)
{
    const size_t n = 37, k = 50;
    double *a = normals(t, n * k), *lower = arena_vector(t->arena, n * n);
    double *solved = arena_copy(t->arena, a, n * k, sizeof *a),
           *want = arena_vector(t->arena, n * k);
    blas_square(AS_IS, n, k, 1, a, k, 0, lower, n);
    REQUIRE(t, blas_cholesky(n, lower));
    blas_solve_columns(AS_IS, n, lower, k, solved, k);
    matrix_multiply(n, n, k, lower, solved, want);
    for (size_t i = 0; i < n * k; i++)
        EXPECT_NEAR(t, want[i], a[i], 1e-10);
}

static void a_singular_matrix_has_a_root_of_its_rank(struct trial *t)
{
    double *a = normals(t, K * N), square[K * K], rows[K * K];
    matrix_multiply_transposed(K, N, K, a, a, square);
    REQUIRE(t, blas_root(K, COPY(t->arena, double, square, K *K), 1e-12, rows) == N);
    blas_multiply(TRANSPOSED, AS_IS, K, K, N, -1, rows, K, rows, K, 1, square, K);
    for (size_t i = 0; i < K * K; i++)
        EXPECT_NEAR(t, square[i], 0, 1e-12);
}

const struct test tests[] = {TEST(products_agree_with_plain_loops),
                             TEST(factors_solve_and_invert),
                             TEST(columns_solve_what_the_factor_multiplies),
                             TEST(a_singular_matrix_has_a_root_of_its_rank),
                             {0}};
