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

struct low_rank {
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

struct low_rank *low_rank_new(struct arena *arena, const struct solver *solver)
{
    size_t n = solver->n_fitted, all = solver->n_inducing + n + solver->n_new;
    size_t rank = most_rank(solver);
    struct low_rank low_rank = {.pivots = NEW(arena, size_t, rank),
                                .features = arena_vector(arena, rank * all),
                                .rest = arena_vector(arena, all),
                                .lower = arena_vector(arena, rank * rank),
                                .scales = arena_vector(arena, n),
                                .scaled = arena_vector(arena, rank * n),
                                .inner = arena_vector(arena, rank * rank),
                                .weights = arena_vector(arena, rank),
                                .step = arena_vector(arena, rank),
                                .row = arena_vector(arena, all)};
    return COPY(arena, struct low_rank, &low_rank, 1);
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
    struct low_rank *low_rank = solver->low_rank;
    size_t pivot = 0, rank = low_rank->rank++;
    while (low_rank->rest[pivot] != largest)
        pivot++;
    double *row = low_rank->features + rank * low_rank->stride;
    solver_column(solver, pivot, 0, count, row);
    for (size_t k = 0; k < rank; k++)
        low_rank->step[k] = -low_rank->features[k * low_rank->stride + pivot];
    vectors_combine(rank, count, low_rank->features, low_rank->stride, low_rank->step, row);
    solver->work += (double)(2 * rank * count * UNBLOCKED);
    row[pivot] = largest;
    vector_scale(count, 1 / sqrt(largest), row);
    low_rank->pivots[rank] = pivot;
    low_rank->rest[pivot] = 0;
    return take_squares(count, row, low_rank->rest);
}

/* From the inducing points to all the others. */
static void extend_features(struct solver *solver)
{
    struct low_rank *low_rank = solver->low_rank;
    size_t m = solver->n_inducing, count = low_rank->stride - m;
    for (size_t k = 0; k < low_rank->rank; k++)
        solver_column(solver, low_rank->pivots[k], m, count,
                      low_rank->features + k * low_rank->stride + m);
    blas_solve_columns(AS_IS, low_rank->rank, low_rank->lower, count, low_rank->features + m,
                       low_rank->stride);
    solver->work += (double)(low_rank->rank * low_rank->rank * count);
    for (size_t k = 0; k < low_rank->rank; k++)
        take_squares(count, low_rank->features + k * low_rank->stride + m, low_rank->rest + m);
}

/* Whether the rest is falling too slowly, on a log scale, to reach its goal in time. */
static bool is_hopeless(double share_of_rank, double share_of_fall)
{
    return share_of_rank >= 1 || (share_of_rank > 0.3 && share_of_fall < share_of_rank - 0.2);
}

bool low_rank_prepare(struct solver *solver, double least_noise)
{
    struct low_rank *low_rank = solver->low_rank;
    size_t m = solver->n_inducing, all = m + solver->n_fitted + solver->n_new, count = m ? m : all;
    low_rank->rank = 0;
    low_rank->stride = all;
    vector_copy(all, solver->variances, low_rank->rest);
    vector_fill(count, 0, low_rank->row);
    double start = take_squares(count, low_rank->row, low_rank->rest);
    double goal = fmax(solver_rounding(solver, 0, count), NEGLIGIBLE * least_noise);
    double largest = start;
    while (largest > goal) {
        if (!m && is_hopeless(((double)low_rank->rank + 1) / ((double)most_rank(solver) + 1),
                              log(largest / start) / log(goal / start)))
            return false;
        largest = add_feature(solver, count, largest);
    }
    for (size_t a = 0; a < low_rank->rank; a++)
        for (size_t k = 0; k <= a; k++)
            low_rank->lower[a * low_rank->rank + k] =
                low_rank->features[k * all + low_rank->pivots[a]];
    if (m)
        extend_features(solver);
    return true;
}

/* F, at the first fitted point. */
static const double *fitted_features(const struct solver *solver)
{
    return solver->low_rank->features + solver->n_inducing;
}

static double factorize(struct solver *solver)
{
    struct low_rank *low_rank = solver->low_rank;
    size_t n = solver->n_fitted, r = low_rank->rank;
    for (size_t i = 0; i < n; i++)
        low_rank->scales[i] = 1 / sqrt(solver->noise[i] + low_rank->rest[solver->n_inducing + i]);
    for (size_t k = 0; k < r; k++)
        vector_multiply(n, fitted_features(solver) + k * low_rank->stride, low_rank->scales,
                        low_rank->scaled + k * n);
    for (size_t i = 0; i < r * r; i++)
        low_rank->inner[i] = i % (r + 1) == 0;
    blas_square(AS_IS, r, n, 1, low_rank->scaled, n, 1, low_rank->inner, r);
    solver->work += (double)(r * n * (r + 16 * (size_t)UNBLOCKED));
    if (!blas_cholesky(r, low_rank->inner))
        return NAN;
    for (size_t k = 0; k < r; k++)
        low_rank->step[k] = low_rank->inner[k * r + k];
    return 2 * (vector_sum_logs(r, low_rank->step) - vector_sum_logs(n, low_rank->scales));
}

/* As ridge regression of v on F, whose weights equal F x. Under little noise, rounding spoils that
 * equality, and a second pass restores it. */
static double solve(struct solver *solver, double *v)
{
    struct low_rank *low_rank = solver->low_rank;
    size_t n = solver->n_fitted, r = low_rank->rank;
    double *residuals = low_rank->row;
    vector_copy(n, v, residuals);
    vector_fill(r, 0, low_rank->weights);
    for (int pass = 0;; pass++) {
        vector_multiply(n, residuals, low_rank->scales, v);
        vector_multiply(n, v, low_rank->scales, v);
        if (pass == 2)
            return vector_dot(n, residuals, v) +
                   vector_dot(r, low_rank->weights, low_rank->weights);
        vector_add_scaled(r, low_rank->weights, -2, low_rank->weights, low_rank->step);
        vectors_project(r, n, fitted_features(solver), low_rank->stride, v, low_rank->step);
        matrix_solve_lower(r, low_rank->inner, low_rank->step);
        matrix_solve_lower_transposed(r, low_rank->inner, low_rank->step);
        vector_axpy(r, 1, low_rank->step, low_rank->weights);
        vector_scale(r, -1, low_rank->step);
        vectors_combine(r, n, fitted_features(solver), low_rank->stride, low_rank->step, residuals);
    }
}

/* The spread of some points that comes through the weights, and their own rests. */
static void spread_weights(const struct low_rank *low_rank, size_t first, size_t count,
                           struct spread *spread)
{
    spread->rank = low_rank->rank;
    for (size_t k = 0; k < low_rank->rank; k++)
        vector_copy(count, low_rank->features + k * low_rank->stride + first,
                    spread->rows + k * count);
    blas_solve_columns(AS_IS, low_rank->rank, low_rank->inner, count, spread->rows, count);
    vector_copy(count, low_rank->rest + first, spread->variances);
}

static void forecast(struct solver *solver, size_t count, const double *weights, double *products,
                     bool joint, struct spread *spread)
{
    (void)joint;
    struct low_rank *low_rank = solver->low_rank;
    size_t n = solver->n_fitted, m = solver->n_new, r = low_rank->rank;
    vector_fill(count * m, 0, products);
    for (size_t k = 0; k < count; k++) {
        vector_fill(r, 0, low_rank->step);
        vectors_project(r, n, fitted_features(solver), low_rank->stride, weights + k * n,
                        low_rank->step);
        vectors_combine(r, m, fitted_features(solver) + n, low_rank->stride, low_rank->step,
                        products + k * m);
    }
    spread_weights(low_rank, solver->n_inducing + n, m, spread);
}

static void precisions(struct solver *solver, double *out)
{
    struct low_rank *low_rank = solver->low_rank;
    size_t n = solver->n_fitted, r = low_rank->rank;
    blas_solve_columns(AS_IS, r, low_rank->inner, n, low_rank->scaled, n);
    solver->work += (double)(r * r * n);
    vector_fill(n, 1, out);
    for (size_t k = 0; k < r; k++)
        take_squares(n, low_rank->scaled + k * n, out);
    vector_multiply(n, out, low_rank->scales, out);
    vector_multiply(n, out, low_rank->scales, out);
}

/* Given the weights, a point's own part takes the share E / S of its residual. */
static void smooth(struct solver *solver, size_t first, size_t count, struct spread *spread)
{
    struct low_rank *low_rank = solver->low_rank;
    spread_weights(low_rank, solver->n_inducing + first, count, spread);
    for (size_t i = 0; i < count; i++)
        low_rank->row[i] = solver->noise[first + i] * pow(low_rank->scales[first + i], 2);
    for (size_t k = 0; k < low_rank->rank; k++)
        vector_multiply(count, spread->rows + k * count, low_rank->row, spread->rows + k * count);
    vector_multiply(count, spread->variances, low_rank->row, spread->variances);
}

/* Set the diagonal of W, and leave in low_rank->scaled F times the rest of W. */
static void weigh_features(struct solver *solver, const struct squares *squares, double *diagonal)
{
    struct low_rank *low_rank = solver->low_rank;
    size_t n = solver->n_fitted;
    precisions(solver, diagonal);
    vector_scale(n, -1, diagonal);
    for (size_t k = 0; k < squares->count; k++) {
        vector_multiply(n, squares->vectors + k * n, squares->vectors + k * n, low_rank->row);
        vector_axpy(n, squares->weights[k], low_rank->row, diagonal);
    }
    blas_solve_columns(TRANSPOSED, low_rank->rank, low_rank->inner, n, low_rank->scaled, n);
    for (size_t a = 0; a < low_rank->rank; a++) {
        const double *feature = fitted_features(solver) + a * low_rank->stride;
        double *row = low_rank->scaled + a * n;
        for (size_t i = 0; i < n; i++)
            row[i] = -row[i] * low_rank->scales[i] - feature[i] * diagonal[i];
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
    struct low_rank *low_rank = solver->low_rank;
    size_t m = solver->n_inducing, n = solver->n_fitted, r = low_rank->rank;
    double *among_pivots = low_rank->inner;
    weigh_features(solver, squares, noise_partials);
    blas_solve_columns(TRANSPOSED, r, low_rank->lower, n, low_rank->scaled, n);
    blas_multiply(AS_IS, TRANSPOSED, r, r, n, 1, low_rank->scaled, n, fitted_features(solver),
                  low_rank->stride, 0, among_pivots, r);
    blas_solve(TRANSPOSED, r, low_rank->lower, r, among_pivots, r);
    for (size_t a = 0; a < r; a++) {
        vector_fill(m, 0, low_rank->row);
        vector_copy(n, low_rank->scaled + a * n, low_rank->row + m);
        for (size_t b = 0; b < r; b++)
            low_rank->row[low_rank->pivots[b]] -= among_pivots[a * r + b] / 2;
        covariance_column_backward(&solver->covariance, low_rank->pivots[a], 0, m + n,
                                   low_rank->row, partials);
    }
    vector_scale(n, 0.5, noise_partials);
    vector_fill(m, 0, low_rank->row);
    vector_copy(n, noise_partials, low_rank->row + m);
    covariance_diagonal_backward(&solver->covariance, m + n, low_rank->row, partials);
}

const struct solver_methods low_rank_methods = {factorize,  solve,  forecast,
                                                precisions, smooth, backward};
