#include "num/arrowhead.h"

#include "base/simd.h"
#include "num/vector.h"

#include <string.h>

enum { FEWEST = 8 };

/* Where the values of rows[k] start. */
static size_t row_at(const struct arrowhead *arrowhead, size_t k)
{
    return (k + 1) * arrowhead->count;
}

struct arrowhead arrowhead_find(size_t n_pivots, const uint32_t *starts, const uint32_t *rows)
{
    size_t count = 0, length = n_pivots ? starts[1] : 0;
    while (count < n_pivots && starts[count + 1] - starts[count] == length &&
           memcmp(rows + starts[count] + 1, rows + 1, (length - 1) * sizeof *rows) == 0)
        count++;
    return count < FEWEST ? (struct arrowhead){0} : (struct arrowhead){count, length - 1, rows + 1};
}

void arrowhead_multiply_transposed(const struct arrowhead *arrowhead, const double *values,
                                   const double *x, double *product)
{
    vector_multiply(arrowhead->count, values, x, product);
    for (size_t k = 0; k < arrowhead->n_rows; k++)
        vector_axpy(arrowhead->count, x[arrowhead->rows[k]], values + row_at(arrowhead, k),
                    product);
}

void arrowhead_multiply(const struct arrowhead *arrowhead, const double *values, const double *x,
                        double *product)
{
    arrowhead_multiply_transposed(arrowhead, values, x, product);
    for (size_t k = 0; k < arrowhead->n_rows; k++)
        product[arrowhead->rows[k]] +=
            vector_dot(arrowhead->count, values + row_at(arrowhead, k), x);
}

bool arrowhead_factorize(const struct arrowhead *arrowhead, double *values, double *inverse_pivots)
{
    size_t n = arrowhead->count;
    double n_bad = 0;
    SIMD_SUM(n_bad)
    for (size_t j = 0; j < n; j++) {
        n_bad += values[j] > 0 && values[j] < INFINITY ? 0.0 : 1.0;
        values[j] = sqrt(values[j]);
        inverse_pivots[j] = 1 / values[j];
    }
    for (size_t k = 0; k < arrowhead->n_rows; k++)
        vector_multiply(n, values + row_at(arrowhead, k), inverse_pivots,
                        values + row_at(arrowhead, k));
    return n_bad == 0;
}

void arrowhead_update(const struct arrowhead *arrowhead, const double *values, size_t k,
                      double *column)
{
    for (size_t i = k; i < arrowhead->n_rows; i++)
        column[arrowhead->rows[i]] -= vector_dot(arrowhead->count, values + row_at(arrowhead, i),
                                                 values + row_at(arrowhead, k));
}

void arrowhead_update_backward(const struct arrowhead *arrowhead, const double *values, size_t k,
                               const double *column, double *partials)
{
    for (size_t i = k; i < arrowhead->n_rows; i++) {
        double partial = -column[arrowhead->rows[i]];
        vector_axpy(arrowhead->count, partial, values + row_at(arrowhead, k),
                    partials + row_at(arrowhead, i));
        vector_axpy(arrowhead->count, partial, values + row_at(arrowhead, i),
                    partials + row_at(arrowhead, k));
    }
}

void arrowhead_solve(const struct arrowhead *arrowhead, const double *values,
                     const double *inverse_pivots, double *x)
{
    vector_multiply(arrowhead->count, x, inverse_pivots, x);
    for (size_t k = 0; k < arrowhead->n_rows; k++)
        x[arrowhead->rows[k]] -= vector_dot(arrowhead->count, values + row_at(arrowhead, k), x);
}

void arrowhead_solve_transposed(const struct arrowhead *arrowhead, const double *values,
                                const double *inverse_pivots, double *x)
{
    for (size_t k = 0; k < arrowhead->n_rows; k++)
        vector_axpy(arrowhead->count, -x[arrowhead->rows[k]], values + row_at(arrowhead, k), x);
    vector_multiply(arrowhead->count, x, inverse_pivots, x);
}

/* difference -= a b, element by element. */
static void subtract_products(size_t n, const double *a, const double *b, double *difference)
{
    SIMD
    for (size_t j = 0; j < n; j++)
        difference[j] -= a[j] * b[j];
}

void arrowhead_subtract_outer(const struct arrowhead *arrowhead, const double *a, const double *b,
                              double *values)
{
    subtract_products(arrowhead->count, a, b, values);
    for (size_t k = 0; k < arrowhead->n_rows; k++)
        vector_axpy(arrowhead->count, -a[arrowhead->rows[k]], b, values + row_at(arrowhead, k));
}

void arrowhead_factorize_backward(const struct arrowhead *arrowhead, const double *values,
                                  const double *inverse_pivots, double *partials)
{
    for (size_t k = 0; k < arrowhead->n_rows; k++) {
        double *row = partials + row_at(arrowhead, k);
        vector_multiply(arrowhead->count, row, inverse_pivots, row);
        subtract_products(arrowhead->count, row, values + row_at(arrowhead, k), partials);
    }
    vector_multiply(arrowhead->count, partials, inverse_pivots, partials);
    vector_scale(arrowhead->count, 0.5, partials);
}
