/* K = F'F + E, by Cholesky's method with pivots (Harbrecht, Peters and Schneider 2012). With
 * S = D + E and B = I + F S^-1 F', Woodbury's identity gives A^-1 = S^-1 - S^-1 F' B^-1 F S^-1. */
#include "base/simd.h"
#include "kinds/gp/solver.h"
#include "num/blas.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

/* Past a rank of one part in this many points, the dense way is faster. */
enum { POINTS_A_RANK = 4 };

/* Products of a matrix and a vector wait on memory, and so cost this many times as much. */
enum { UNBLOCKED = 4 };

/* What E may hold, as a share of the noise, without inducing points. */
static const double NEGLIGIBLE = 1e-10;

struct thin {
    size_t rank, stride, *pivots;
    double *features, *rest; /* F and E, for every point */
    double *lower;           /* F at the pivots, transposed: the Cholesky factor of their K */
    double *scales;          /* S^-1/2 */
    double *scaled;          /* F S^-1/2, and what becomes of it */
    double *inner;           /* the factor of B */
    double *weights, *step;  /* an item for each row of F */
    double *row;
};

static size_t most_rank(const struct solver *solver)
{
    return solver->n_inducing ? solver->n_inducing
                              : (solver->n_fitted + solver->n_new) / POINTS_A_RANK;
}

struct thin *thin_new(struct arena *arena, const struct solver *solver)
{
    size_t n = solver->n_fitted, all = solver->n_inducing + n + solver->n_new;
    size_t rank = most_rank(solver);
    struct thin thin = {.pivots = NEW(arena, size_t, rank),
                        .features = arena_vector(arena, rank * all),
                        .rest = arena_vector(arena, all),
                        .lower = arena_vector(arena, rank * rank),
                        .scales = arena_vector(arena, n),
                        .scaled = arena_vector(arena, rank * n),
                        .inner = arena_vector(arena, rank * rank),
                        .weights = arena_vector(arena, rank),
                        .step = arena_vector(arena, rank),
                        .row = arena_vector(arena, all)};
    return COPY(arena, struct thin, &thin, 1);
}

/* rest -= x^2, but not below zero. Returns the largest that is left. */
static double take_squares(size_t n, const double *x, double *rest)
{
    double largest = 0;
    PRAGMA(omp simd reduction(max : largest))
    for (size_t i = 0; i < n; i++) {
        double left = rest[i] - x[i] * x[i];
        rest[i] = left > 0 ? left : 0;
        largest = rest[i] > largest ? rest[i] : largest;
    }
    return largest;
}

/* Add a row to F on the first `count` points, for the one with the largest rest. */
static double add_feature(struct solver *solver, size_t count, double largest)
{
    struct thin *thin = solver->thin;
    size_t pivot = 0, rank = thin->rank++;
    while (thin->rest[pivot] != largest)
        pivot++;
    double *row = thin->features + rank * thin->stride;
    solver_column(solver, pivot, 0, count, row);
    for (size_t k = 0; k < rank; k++)
        thin->step[k] = -thin->features[k * thin->stride + pivot];
    vectors_combine(rank, count, thin->features, thin->stride, thin->step, row);
    solver->work += (double)(2 * rank * count * UNBLOCKED);
    row[pivot] = largest;
    vector_scale(count, 1 / sqrt(largest), row);
    thin->pivots[rank] = pivot;
    thin->rest[pivot] = 0;
    return take_squares(count, row, thin->rest);
}

/* From the inducing points to all the others. */
static void extend_features(struct solver *solver)
{
    struct thin *thin = solver->thin;
    size_t m = solver->n_inducing, count = thin->stride - m;
    for (size_t k = 0; k < thin->rank; k++)
        solver_column(solver, thin->pivots[k], m, count, thin->features + k * thin->stride + m);
    blas_solve_columns(AS_IS, thin->rank, thin->lower, count, thin->features + m, thin->stride);
    solver->work += (double)(thin->rank * thin->rank * count);
    for (size_t k = 0; k < thin->rank; k++)
        take_squares(count, thin->features + k * thin->stride + m, thin->rest + m);
}

/* Whether the rest is falling too slowly, on a log scale, to reach its goal in time. */
static bool is_hopeless(double share_of_rank, double share_of_fall)
{
    return share_of_rank >= 1 || (share_of_rank > 0.3 && share_of_fall < share_of_rank - 0.2);
}

bool thin_prepare(struct solver *solver, double least_noise)
{
    struct thin *thin = solver->thin;
    size_t m = solver->n_inducing, all = m + solver->n_fitted + solver->n_new, count = m ? m : all;
    thin->rank = 0;
    thin->stride = all;
    vector_copy(all, solver->variances, thin->rest);
    vector_fill(count, 0, thin->row);
    double start = take_squares(count, thin->row, thin->rest);
    double goal = fmax(solver_rounding(solver, 0, count), NEGLIGIBLE * least_noise);
    double largest = start;
    while (largest > goal) {
        if (!m && is_hopeless(((double)thin->rank + 1) / ((double)most_rank(solver) + 1),
                              log(largest / start) / log(goal / start)))
            return false;
        largest = add_feature(solver, count, largest);
    }
    for (size_t a = 0; a < thin->rank; a++)
        for (size_t k = 0; k <= a; k++)
            thin->lower[a * thin->rank + k] = thin->features[k * all + thin->pivots[a]];
    if (m)
        extend_features(solver);
    return true;
}

/* F, at the first fitted point. */
static const double *fitted_features(const struct solver *solver)
{
    return solver->thin->features + solver->n_inducing;
}

static double factorize(struct solver *solver)
{
    struct thin *thin = solver->thin;
    size_t n = solver->n_fitted, r = thin->rank;
    for (size_t i = 0; i < n; i++)
        thin->scales[i] = 1 / sqrt(solver->noise[i] + thin->rest[solver->n_inducing + i]);
    for (size_t k = 0; k < r; k++)
        vector_multiply(n, fitted_features(solver) + k * thin->stride, thin->scales,
                        thin->scaled + k * n);
    for (size_t i = 0; i < r * r; i++)
        thin->inner[i] = i % (r + 1) == 0;
    blas_square(AS_IS, r, n, 1, thin->scaled, n, 1, thin->inner, r);
    solver->work += (double)(r * n * (r + 16 * (size_t)UNBLOCKED));
    if (!blas_cholesky(r, thin->inner))
        return NAN;
    for (size_t k = 0; k < r; k++)
        thin->step[k] = thin->inner[k * r + k];
    return 2 * (vector_sum_logs(r, thin->step) - vector_sum_logs(n, thin->scales));
}

/* As ridge regression of v on F, whose weights equal F x. Under little noise, rounding spoils that
 * equality, and a second pass restores it. */
static double solve(struct solver *solver, double *v)
{
    struct thin *thin = solver->thin;
    size_t n = solver->n_fitted, r = thin->rank;
    double *residuals = thin->row;
    vector_copy(n, v, residuals);
    vector_fill(r, 0, thin->weights);
    for (int pass = 0;; pass++) {
        vector_multiply(n, residuals, thin->scales, v);
        vector_multiply(n, v, thin->scales, v);
        if (pass == 2)
            return vector_dot(n, residuals, v) + vector_dot(r, thin->weights, thin->weights);
        vector_add_scaled(r, thin->weights, -2, thin->weights, thin->step);
        vectors_project(r, n, fitted_features(solver), thin->stride, v, thin->step);
        matrix_solve_lower(r, thin->inner, thin->step);
        matrix_solve_lower_transposed(r, thin->inner, thin->step);
        vector_axpy(r, 1, thin->step, thin->weights);
        vector_scale(r, -1, thin->step);
        vectors_combine(r, n, fitted_features(solver), thin->stride, thin->step, residuals);
    }
}

/* The spread of some points that comes through the weights, and their own rests. */
static void spread_weights(const struct thin *thin, size_t first, size_t count,
                           struct spread *spread)
{
    spread->rank = thin->rank;
    for (size_t k = 0; k < thin->rank; k++)
        vector_copy(count, thin->features + k * thin->stride + first, spread->rows + k * count);
    blas_solve_columns(AS_IS, thin->rank, thin->inner, count, spread->rows, count);
    vector_copy(count, thin->rest + first, spread->variances);
}

static void forecast(struct solver *solver, size_t count, const double *weights, double *products,
                     bool joint, struct spread *spread)
{
    (void)joint;
    struct thin *thin = solver->thin;
    size_t n = solver->n_fitted, m = solver->n_new, r = thin->rank;
    vector_fill(count * m, 0, products);
    for (size_t k = 0; k < count; k++) {
        vector_fill(r, 0, thin->step);
        vectors_project(r, n, fitted_features(solver), thin->stride, weights + k * n, thin->step);
        vectors_combine(r, m, fitted_features(solver) + n, thin->stride, thin->step,
                        products + k * m);
    }
    spread_weights(thin, solver->n_inducing + n, m, spread);
}

static void precisions(struct solver *solver, double *out)
{
    struct thin *thin = solver->thin;
    size_t n = solver->n_fitted, r = thin->rank;
    blas_solve_columns(AS_IS, r, thin->inner, n, thin->scaled, n);
    solver->work += (double)(r * r * n);
    vector_fill(n, 1, out);
    for (size_t k = 0; k < r; k++)
        take_squares(n, thin->scaled + k * n, out);
    vector_multiply(n, out, thin->scales, out);
    vector_multiply(n, out, thin->scales, out);
}

/* Given the weights, a point's own part takes the share E / S of its residual. */
static void smooth(struct solver *solver, size_t first, size_t count, struct spread *spread)
{
    struct thin *thin = solver->thin;
    spread_weights(thin, solver->n_inducing + first, count, spread);
    for (size_t i = 0; i < count; i++)
        thin->row[i] = solver->noise[first + i] * pow(thin->scales[first + i], 2);
    for (size_t k = 0; k < thin->rank; k++)
        vector_multiply(count, spread->rows + k * count, thin->row, spread->rows + k * count);
    vector_multiply(count, spread->variances, thin->row, spread->variances);
}

/* Set the diagonal of W, and leave in thin->scaled F times the rest of W. */
static void weigh_features(struct solver *solver, const struct squares *squares, double *diagonal)
{
    struct thin *thin = solver->thin;
    size_t n = solver->n_fitted;
    precisions(solver, diagonal);
    vector_scale(n, -1, diagonal);
    for (size_t k = 0; k < squares->count; k++) {
        vector_multiply(n, squares->vectors + k * n, squares->vectors + k * n, thin->row);
        vector_axpy(n, squares->weights[k], thin->row, diagonal);
    }
    blas_solve_columns(TRANSPOSED, thin->rank, thin->inner, n, thin->scaled, n);
    for (size_t a = 0; a < thin->rank; a++) {
        const double *feature = fitted_features(solver) + a * thin->stride;
        double *row = thin->scaled + a * n;
        for (size_t i = 0; i < n; i++)
            row[i] = -row[i] * thin->scales[i] - feature[i] * diagonal[i];
        for (size_t k = 0; k < squares->count; k++) {
            const double *v = squares->vectors + k * n;
            vector_axpy(n, squares->weights[k] * vector_dot(n, feature, v), v, row);
        }
    }
}

/* Off its diagonal K is C' P^-1 C, where P is the pivots' covariance and C theirs with the fitted
 * points. With H = P^-1 C, its differential is dC' H + H' dC - H' dP H. */
static void backward(struct solver *solver, const struct squares *squares, double *partials,
                     double *noise_partials)
{
    struct thin *thin = solver->thin;
    size_t m = solver->n_inducing, n = solver->n_fitted, r = thin->rank;
    double *among_pivots = thin->inner;
    weigh_features(solver, squares, noise_partials);
    blas_solve_columns(TRANSPOSED, r, thin->lower, n, thin->scaled, n);
    blas_multiply(AS_IS, TRANSPOSED, r, r, n, 1, thin->scaled, n, fitted_features(solver),
                  thin->stride, 0, among_pivots, r);
    blas_solve(TRANSPOSED, r, thin->lower, r, among_pivots, r);
    for (size_t a = 0; a < r; a++) {
        vector_fill(m, 0, thin->row);
        vector_copy(n, thin->scaled + a * n, thin->row + m);
        for (size_t b = 0; b < r; b++)
            thin->row[thin->pivots[b]] -= among_pivots[a * r + b] / 2;
        covariance_column_backward(&solver->covariance, thin->pivots[a], 0, m + n, thin->row,
                                   partials);
    }
    vector_scale(n, 0.5, noise_partials);
    vector_fill(m, 0, thin->row);
    vector_copy(n, noise_partials, thin->row + m);
    covariance_diagonal_backward(&solver->covariance, m + n, thin->row, partials);
}

const struct solver_methods thin_methods = {factorize,  solve,  forecast,
                                            precisions, smooth, backward};
