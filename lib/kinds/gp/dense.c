/* The Cholesky factor of A (Rasmussen and Williams 2006, algorithm 2.1). */
#include "kinds/gp/solver.h"
#include "num/blas.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

struct dense {
    double *matrix; /* its lower triangle: the factor, and later an inverse */
    double *row;
    double *cross;  /* a row for each new point */
    double *square; /* a covariance, to be drawn from */
};

struct dense *dense_new(struct arena *arena, const struct solver *solver)
{
    size_t n = solver->n_fitted, n_drawn = solver->n_new ? solver->n_new : n;
    struct dense dense = {arena_vector(arena, n * n), arena_vector(arena, n),
                          arena_vector(arena, solver->n_new * n),
                          arena_vector(arena, n_drawn * n_drawn)};
    return COPY(arena, struct dense, &dense, 1);
}

static double factorize(struct solver *solver)
{
    size_t n = solver->n_fitted;
    double *a = solver->dense->matrix, *pivots = solver->dense->row;
    for (size_t i = 0; i < n; i++) {
        solver_column(solver, i, 0, i + 1, a + i * n);
        a[i * n + i] += solver->noise[i];
    }
    solver->work += pow((double)n, 3) / 3;
    if (!blas_cholesky(n, a))
        return NAN;
    for (size_t i = 0; i < n; i++)
        pivots[i] = a[i * n + i];
    return 2 * vector_sum_logs(n, pivots);
}

static double solve(struct solver *solver, double *v)
{
    size_t n = solver->n_fitted;
    matrix_solve_lower(n, solver->dense->matrix, v);
    double squares = vector_dot(n, v, v);
    matrix_solve_lower_transposed(n, solver->dense->matrix, v);
    return squares;
}

static void forecast(struct solver *solver, size_t count, const double *weights, double *products,
                     bool joint, struct spread *spread)
{
    struct dense *dense = solver->dense;
    size_t n = solver->n_fitted, m = solver->n_new;
    for (size_t j = 0; j < m; j++)
        solver_column(solver, n + j, 0, n, dense->cross + j * n);
    matrix_multiply_transposed(count, n, m, weights, dense->cross, products);
    blas_solve(AS_IS, n, dense->matrix, m, dense->cross, n);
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
    blas_invert_factor(n, dense->matrix);
    solver->work += pow((double)n, 3) / 3;
    vector_fill(n, 0, out);
    for (size_t i = 0; i < n; i++) {
        vector_multiply(i + 1, dense->matrix + i * n, dense->matrix + i * n, dense->row);
        vector_axpy(i + 1, 1, dense->row, out);
    }
}

/* The covariance is D - D A^-1 D. */
static void smooth(struct solver *solver, size_t first, size_t count, struct spread *spread)
{
    struct dense *dense = solver->dense;
    size_t n = solver->n_fitted;
    const double *noise = solver->noise + first;
    double rounding = 0;
    blas_invert(n, dense->matrix);
    for (size_t i = 0; i < count; i++) {
        double *row = dense->square + i * count;
        vector_multiply(i + 1, dense->matrix + (first + i) * n + first, noise, row);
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
    blas_invert(n, solver->dense->matrix);
    for (size_t i = 0; i < n; i++) {
        double *row = solver->dense->matrix + i * n;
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
