/* Tiled products and dense factors against plain loops, at sizes on each side of every tile. */
#include "expect.h"

#include "num/dense-factor.h"
#include "num/product.h"
#include "num/vector.h"

static double *normals(struct trial *t, size_t count)
{
    double *x = arena_vector(t->arena, count);
    random_normals(&t->random, count, x);
    return x;
}

/* Rows are longer than they need be, and what lies after them must stay as it is. */
static void expect_product(struct trial *t, size_t m, size_t k, size_t n, bool transposed)
{
    size_t a_stride = transposed ? k + 1 : 1, a_step = transposed ? 1 : m + 1;
    size_t b_stride = (transposed ? k : n) + 2, c_stride = n + 3;
    const double *a = normals(t, (m + 1) * (k + 1)), *b = normals(t, (k + 2) * (n + 2));
    double *c = normals(t, m * c_stride), *want = COPY(t->arena, double, c, m *c_stride), worst = 0;
    (transposed ? product_add_transposed : product_add)(
        (struct product){m, k, n, -0.5, a, a_stride, a_step, b, b_stride, c, c_stride});
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++)
            for (size_t s = 0; s < k; s++)
                want[i * c_stride + j] -= 0.5 * a[i * a_stride + s * a_step] *
                                          b[transposed ? j * b_stride + s : s * b_stride + j];
    for (size_t i = 0; i < m * c_stride; i++)
        worst += fabs(c[i] - want[i]);
    EXPECT_NEAR(t, worst, 0, 1e-10);
}

static void products_match_plain_loops(struct trial *t)
{
    const size_t sizes[] = {0, 1, 3, 8, 9, 23, 61}, depths[] = {0, 1, 7, 8, 13, 131};
    for (size_t m = 1; m < 10; m += 4)
        for (size_t i = 0; i < LENGTH(sizes) * LENGTH(depths) * 2; i++)
            expect_product(t, m, depths[i / 2 % LENGTH(depths)], sizes[i / 2 / LENGTH(depths)],
                           i % 2);
}

/* The covariance of an AR(1) process has a tridiagonal inverse. */
static void expect_inverse(struct trial *t, size_t n)
{
    const double rho = 0.9, innovation = 1 - rho * rho;
    size_t stride = product_stride(n);
    struct dense_factor factor = {
        {n, n, stride}, arena_vector(t->arena, n * stride), arena_vector(t->arena, n)};
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++)
            factor.values[j * stride + i] = pow(rho, (double)(i - j));
    REQUIRE(t, dense_factorize(factor, arena_vector(t->arena, n)));
    double *inverse = arena_vector(t->arena, n * stride), worst = 0;
    dense_invert_factor(factor, inverse);
    dense_square_inverse(factor.shape, inverse, factor.values);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            double want = j == i ? 1 + (i && i + 1 < n) * rho * rho : j + 1 == i ? -rho : 0;
            worst += fabs(factor.values[i * stride + j] - want / innovation);
        }
    }
    EXPECT_NEAR(t, worst, 0, 1e-8);
}

static void factors_invert_a_known_matrix(struct trial *t)
{
    const size_t sizes[] = {2, 7, 32, 69, 291};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        expect_inverse(t, sizes[i]);
}

const struct test tests[] = {
    TEST(products_match_plain_loops), TEST(factors_invert_a_known_matrix), {0}};
