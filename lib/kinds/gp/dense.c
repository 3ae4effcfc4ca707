/* The Cholesky factor of A (Rasmussen and Williams 2006, algorithm 2.1). */
#include "kinds/gp/solver.h"
#include "num/blas.h"
#include "num/dense-factor.h"
#include "num/linalg.h"
#include "num/product.h"
#include "num/vector.h"

#include <math.h>

struct dense {
    struct dense_factor factor; /* whose values later hold the inverse of A */
    double *inverse;            /* of the factor */
    double *floors;             /* zeros */
    double *cross;              /* a row for each new point */
    double *square;             /* a covariance, to be drawn from */
};

struct dense *dense_new(struct arena *arena, const struct solver *solver)
{
    size_t n = solver->n_fitted, n_drawn = solver->n_new ? solver->n_new : n;
    size_t size = n * product_stride(n);
    struct dense dense = {
        {.values = arena_vector(arena, size), .inverse_pivots = arena_vector(arena, n)},
        arena_vector(arena, size),
        arena_vector(arena, n),
        arena_vector(arena, solver->n_new * n),
        arena_vector(arena, n_drawn * n_drawn)};
    return COPY(arena, struct dense, &dense, 1);
}

static double factorize(struct solver *solver)
{
    size_t n = solver->n_fitted, stride = product_stride(n);
    struct dense_factor *factor = &solver->dense->factor;
    factor->shape = (struct dense_shape){n, n, stride};
    for (size_t i = 0; i < n; i++) {
        double *column = factor->values + i * stride;
        solver_column(solver, i, i, n - i, column + i);
        vector_fill(stride - n, 0, column + n);
        column[i] += solver->noise[i];
    }
    solver->work += pow((double)n, 3) / 3;
    return dense_factorize(*factor, solver->dense->floors)
               ? -2 * vector_sum_logs(n, factor->inverse_pivots)
               : NAN;
}

static double solve(struct solver *solver, double *v)
{
    dense_solve(solver->dense->factor, v);
    double squares = vector_dot(solver->n_fitted, v, v);
    dense_solve_transposed(solver->dense->factor, v);
    return squares;
}

/* Returns the lower triangle of the inverse of A, with the factor's stride. */
static double *invert(struct dense *dense)
{
    dense_invert_factor(dense->factor, dense->inverse);
    dense_square_inverse(dense->factor.shape, dense->inverse, dense->factor.values);
    return dense->factor.values;
}

static void forecast(struct solver *solver, size_t count, const double *weights, double *products,
                     bool joint, struct spread *spread)
{
    struct dense *dense = solver->dense;
    size_t n = solver->n_fitted, m = solver->n_new;
    for (size_t j = 0; j < m; j++)
        solver_column(solver, n + j, 0, n, dense->cross + j * n);
    matrix_multiply_transposed(count, n, m, weights, dense->cross, products);
    blas_solve_by_columns(n, dense->factor.values, dense->factor.shape.stride, m, dense->cross);
    for (size_t j = 0; j < m; j++) {
        const double *row = dense->cross + j * n;
        spread->variances[j] =
            joint ? 0 : fmax(solver->variances[n + j] - vector_dot(n, row, row), 0);
    }
    spread->rank = 0;
    if (!joint)
        return;
    for (size_t j = 0; j < m; j++)
        solver_column(solver, n + j, n, j + 1, dense->square + j * m);
    blas_square(AS_IS, m, n, -1, dense->cross, n, 1, dense->square, m);
    spread->rank = blas_root(m, dense->square, 10 * solver_rounding(solver, n, m), spread->rows);
}

static void precisions(struct solver *solver, double *out)
{
    struct dense *dense = solver->dense;
    size_t n = solver->n_fitted;
    dense_invert_factor(dense->factor, dense->inverse);
    solver->work += pow((double)n, 3) / 3;
    for (size_t i = 0; i < n; i++) {
        const double *row = dense->inverse + i * dense->factor.shape.stride + i;
        out[i] = vector_dot(n - i, row, row);
    }
}

/* The covariance is D - D A^-1 D. */
static void smooth(struct solver *solver, size_t first, size_t count, struct spread *spread)
{
    struct dense *dense = solver->dense;
    size_t stride = dense->factor.shape.stride;
    const double *noise = solver->noise + first, *inverse = invert(dense);
    double rounding = 0;
    for (size_t i = 0; i < count; i++) {
        double *row = dense->square + i * count;
        vector_multiply(i + 1, inverse + (first + i) * stride + first, noise, row);
        vector_scale(i + 1, -noise[i], row);
        row[i] += noise[i];
        rounding = fmax(rounding, 1e-14 * noise[i]);
    }
    vector_fill(count, 0, spread->variances);
    spread->rank = blas_root(count, dense->square, rounding + solver_rounding(solver, first, count),
                             spread->rows);
}

static void backward(struct solver *solver, const struct squares *squares, double *partials,
                     double *noise_partials)
{
    size_t n = solver->n_fitted;
    double *inverse = invert(solver->dense);
    for (size_t i = 0; i < n; i++) {
        double *row = inverse + i * solver->dense->factor.shape.stride;
        vector_scale(i + 1, -1, row);
        for (size_t k = 0; k < squares->count; k++) {
            const double *v = squares->vectors + k * n;
            vector_axpy(i + 1, squares->weights[k] * v[i], v, row);
        }
        noise_partials[i] = row[i] /= 2;
        covariance_column_backward(&solver->covariance, i, 0, i + 1, row, partials);
    }
}

const struct solver_methods dense_methods = {factorize,  solve,  forecast,
                                             precisions, smooth, backward};
