#include "num/linalg.h"

#include "base/arena.h"
#include "base/simd.h"
#include "num/blas.h"
#include "num/product.h"
#include "num/vector.h"

#include <gsl/gsl_eigen.h>
#include <math.h>

/* Below this order, an eigenproblem takes GSL less time than loading LAPACK does. */
enum { LAPACK_ORDER = 64 };

void matrix_multiply(size_t m, size_t k, size_t n, const double *a, const double *b, double *c)
{
    vector_fill(m * n, 0, c);
    product_add((struct product){m, k, n, 1, a, k, 1, b, n, c, n});
}

void matrix_multiply_transposed(size_t m, size_t k, size_t n, const double *a, const double *b,
                                double *c)
{
    vector_fill(m * n, 0, c);
    product_add_transposed((struct product){m, k, n, 1, a, k, 1, b, k, c, n});
}

void matrix_add_outer(size_t n, double scale, const double *x, double *a)
{
    for (size_t i = 0; i < n; i++) {
        double factor = scale * x[i];
        SIMD
        for (size_t j = 0; j < n; j++)
            a[i * n + j] += factor * x[j];
    }
}

bool matrix_cholesky(size_t n, double *a)
{
    for (size_t i = 0; i < n; i++) {
        double *row = a + i * n;
        for (size_t j = 0; j < i; j++)
            row[j] = (row[j] - vector_dot(j, row, a + j * n)) / a[j * n + j];
        double pivot = row[i] - vector_dot(i, row, row);
        if (!(pivot > 0 && isfinite(pivot)))
            return false;
        row[i] = sqrt(pivot);
        vector_fill(n - i - 1, 0, row + i + 1);
    }
    return true;
}

void matrix_solve_lower(size_t n, const double *lower, double *x)
{
    for (size_t i = 0; i < n; i++)
        x[i] = (x[i] - vector_dot(i, lower + i * n, x)) / lower[i * n + i];
}

void matrix_solve_lower_transposed(size_t n, const double *lower, double *x)
{
    for (size_t i = n; i--;) {
        x[i] /= lower[i * n + i];
        vector_axpy(i, -x[i], lower + i * n, x);
    }
}

static void swap(size_t n, size_t stride, double *x, double *y)
{
    for (size_t i = 0; i < n * stride; i += stride) {
        double kept = x[i];
        x[i] = y[i];
        y[i] = kept;
    }
}

/* Gauss and Jordan's elimination, in place. A swap of rows is one of columns in the inverse. */
void matrix_invert(size_t n, double *a, size_t *swaps)
{
    for (size_t k = 0; k < n; k++) {
        double *row = a + k * n;
        swaps[k] = k;
        for (size_t i = k + 1; i < n; i++)
            swaps[k] = fabs(a[i * n + k]) > fabs(a[swaps[k] * n + k]) ? i : swaps[k];
        swap(n, 1, row, a + swaps[k] * n);
        double reciprocal = 1 / row[k];
        row[k] = 1;
        for (size_t j = 0; j < n; j++)
            row[j] *= reciprocal;
        for (double *other = a; other < a + n * n; other += n) {
            double factor = other[k];
            if (other == row || factor == 0)
                continue;
            other[k] = 0;
            SIMD
            for (size_t j = 0; j < n; j++)
                other[j] -= factor * row[j];
        }
    }
    for (size_t k = n; k--;)
        swap(n, n, a + k, a + swaps[k]);
}

static bool eigen_by_gsl(struct arena *scratch, size_t n, double *a, double *values)
{
    gsl_matrix_view matrix = gsl_matrix_view_array(a, n, n);
    gsl_matrix_view columns = gsl_matrix_view_array(arena_vector(scratch, n * n), n, n);
    gsl_vector_view spectrum = gsl_vector_view_array(values, n);
    double *work = NEW(scratch, double, 4 * n);
    gsl_eigen_symmv_workspace workspace = {n, work, work + n, work + 2 * n, work + 3 * n};
    return !gsl_eigen_symmv(&matrix.matrix, &spectrum.vector, &columns.matrix, &workspace) &&
           !gsl_eigen_symmv_sort(&spectrum.vector, &columns.matrix, GSL_EIGEN_SORT_VAL_ASC) &&
           !gsl_matrix_transpose_memcpy(&matrix.matrix, &columns.matrix);
}

bool matrix_eigen(size_t n, double *a, double *values)
{
    if (!vector_finite(n * n, a))
        return false;
    struct arena *scratch = arena_new();
    bool solved =
        !n || (n < LAPACK_ORDER ? eigen_by_gsl(scratch, n, a, values) : blas_eigen(n, a, values));
    arena_free(scratch);
    return solved;
}

bool matrix_extend_basis(size_t k, size_t n, double *rows, double tolerance)
{
    double *row = rows + k * n, before = vector_dot(n, row, row);
    /* One pass of Gram-Schmidt leaves an error as large as the cancellation; two do not. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t j = 0; j < k; j++)
            vector_axpy(n, -vector_dot(n, rows + j * n, row), rows + j * n, row);
    double after = vector_dot(n, row, row);
    if (!(after > tolerance * tolerance * before))
        return false;
    vector_scale(n, 1 / sqrt(after), row);
    return true;
}
