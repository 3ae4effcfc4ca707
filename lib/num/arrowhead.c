#include "num/arrowhead.h"

#include "base/simd.h"
#include "num/vector.h"

#include <string.h>

enum { FEWEST = 8 };

/* Where the values of rows[k] start. */
static size_t row_at(const struct leaves *leaves, size_t k)
{
    return (k + 1) * leaves->count;
}

struct leaves leaves_find(size_t n_pivots, const uint32_t *starts, const uint32_t *rows)
{
    size_t count = 0, length = n_pivots ? starts[1] : 0;
    while (count < n_pivots && starts[count + 1] - starts[count] == length &&
           memcmp(rows + starts[count] + 1, rows + 1, (length - 1) * sizeof *rows) == 0)
        count++;
    return count < FEWEST ? (struct leaves){0} : (struct leaves){count, length - 1, rows + 1};
}

void leaves_multiply_transposed(const struct leaves *leaves, const double *values, const double *x,
                                double *product)
{
    vector_multiply(leaves->count, values, x, product);
    for (size_t k = 0; k < leaves->n_rows; k++)
        vector_axpy(leaves->count, x[leaves->rows[k]], values + row_at(leaves, k), product);
}

void leaves_multiply(const struct leaves *leaves, const double *values, const double *x,
                     double *product)
{
    leaves_multiply_transposed(leaves, values, x, product);
    for (size_t k = 0; k < leaves->n_rows; k++)
        product[leaves->rows[k]] += vector_dot(leaves->count, values + row_at(leaves, k), x);
}

bool leaves_factorize(const struct leaves *leaves, double *values, double *inverse_pivots)
{
    size_t n = leaves->count;
    double n_bad = 0;
    SIMD_SUM(n_bad)
    for (size_t j = 0; j < n; j++) {
        n_bad += values[j] > 0 && values[j] < INFINITY ? 0.0 : 1.0;
        values[j] = sqrt(values[j]);
        inverse_pivots[j] = 1 / values[j];
    }
    for (size_t k = 0; k < leaves->n_rows; k++)
        vector_multiply(n, values + row_at(leaves, k), inverse_pivots, values + row_at(leaves, k));
    return n_bad == 0;
}

void leaves_update(const struct leaves *leaves, const double *values, size_t k, double *column)
{
    for (size_t i = k; i < leaves->n_rows; i++)
        column[leaves->rows[i]] -=
            vector_dot(leaves->count, values + row_at(leaves, i), values + row_at(leaves, k));
}

void leaves_update_backward(const struct leaves *leaves, const double *values, size_t k,
                            const double *column, double *partials)
{
    for (size_t i = k; i < leaves->n_rows; i++) {
        double partial = -column[leaves->rows[i]];
        vector_axpy(leaves->count, partial, values + row_at(leaves, k),
                    partials + row_at(leaves, i));
        vector_axpy(leaves->count, partial, values + row_at(leaves, i),
                    partials + row_at(leaves, k));
    }
}

void leaves_solve(const struct leaves *leaves, const double *values, const double *inverse_pivots,
                  double *x)
{
    vector_multiply(leaves->count, x, inverse_pivots, x);
    for (size_t k = 0; k < leaves->n_rows; k++)
        x[leaves->rows[k]] -= vector_dot(leaves->count, values + row_at(leaves, k), x);
}

void leaves_solve_transposed(const struct leaves *leaves, const double *values,
                             const double *inverse_pivots, double *x)
{
    for (size_t k = 0; k < leaves->n_rows; k++)
        vector_axpy(leaves->count, -x[leaves->rows[k]], values + row_at(leaves, k), x);
    vector_multiply(leaves->count, x, inverse_pivots, x);
}

/* difference -= a b, element by element. */
static void subtract_products(size_t n, const double *a, const double *b, double *difference)
{
    SIMD
    for (size_t j = 0; j < n; j++)
        difference[j] -= a[j] * b[j];
}

void leaves_subtract_outer(const struct leaves *leaves, const double *a, const double *b,
                           double *values)
{
    subtract_products(leaves->count, a, b, values);
    for (size_t k = 0; k < leaves->n_rows; k++)
        vector_axpy(leaves->count, -a[leaves->rows[k]], b, values + row_at(leaves, k));
}

void leaves_factorize_backward(const struct leaves *leaves, const double *values,
                               const double *inverse_pivots, double *partials)
{
    for (size_t k = 0; k < leaves->n_rows; k++) {
        double *row = partials + row_at(leaves, k);
        vector_multiply(leaves->count, row, inverse_pivots, row);
        subtract_products(leaves->count, row, values + row_at(leaves, k), partials);
    }
    vector_multiply(leaves->count, partials, inverse_pivots, partials);
    vector_scale(leaves->count, 0.5, partials);
}
