/* Sparse Cholesky factors that can be differentiated.
 *
 * Libraries factor; none runs the factorisation backwards, and on the small blocks of a multilevel
 * model their set-up costs more than the arithmetic. Only the first n_pivots columns are
 * eliminated, so that the other variables can be conditioned on. */
#ifndef NUM_SPARSE_H
#define NUM_SPARSE_H

#include "base/arena.h"
#include "num/dense-factor.h"

#include <stdbool.h>
#include <stdint.h>

struct sparse_pair {
    uint32_t row, column; /* in either order */
};

/* The lower triangle, fill included. Its last columns are a dense corner, and the last rows of the
 * others a dense border, as where population-level coefficients meet every group. Values are in
 * this order: the diagonal of the sparse columns, the links below it, the border by rows, and the
 * corner. */
struct sparse_pattern {
    size_t order, n_pivots, n_entries;
    double cost; /* of one factorisation, in sparse multiplications */

    size_t n_sparse;
    uint32_t *starts; /* of each column's links */
    struct sparse_pair *links;

    /* For each link in turn, the entries that its products with it and the rest of its column are
     * taken from. */
    size_t n_targets;
    uint32_t *targets;

    /* A row of the border has room, left as zeros, for the columns of the corner before it. */
    size_t first_border, border_at, border_stride;
    size_t corner_at;
    struct dense_shape corner;
};

/* The end of the links that this one has products with. Only the columns of pivots take any. */
static inline uint32_t sparse_updates_end(const struct sparse_pattern *pattern, uint32_t link)
{
    struct sparse_pair pair = pattern->links[link];
    return pair.row < pattern->n_pivots ? pattern->starts[pair.column + 1] : link;
}

/* The pattern of the factor of a symmetric matrix, in the order given. Pairs may repeat. NULL, and
 * soon, if it would cost more than most_cost. */
struct sparse_pattern *sparse_analyse(struct arena *arena, size_t order, size_t n_pivots,
                                      size_t n_pairs, const struct sparse_pair *pairs,
                                      double most_cost);

/* From ordering.c: an order of elimination that leaves little fill, and about what it costs. It
 * takes n^2 bits. */
uint32_t *sparse_order(struct arena *arena, size_t n, size_t n_pairs,
                       const struct sparse_pair *pairs, double *cost);

/* That of a matrix with no zeros. */
double sparse_dense_cost(size_t order);

/* Where the value of one of those pairs is stored. */
uint32_t sparse_position(const struct sparse_pattern *pattern, struct sparse_pair pair);

static inline size_t count_sparse_pivots(const struct sparse_pattern *pattern)
{
    return MIN(pattern->n_sparse, pattern->n_pivots);
}

static inline size_t sparse_diagonal(const struct sparse_pattern *pattern, size_t j)
{
    return j < pattern->n_sparse
               ? j
               : pattern->corner_at + (j - pattern->n_sparse) * (pattern->corner.stride + 1);
}

/* product = A x, for a symmetric matrix stored in the pattern. */
void sparse_multiply(const struct sparse_pattern *pattern, const double *values, const double *x,
                     double *product);

struct sparse_factor {
    const struct sparse_pattern *pattern;
    double *values;
    double *inverse_pivots; /* 1 / L[j][j] */
    double *multipliers;    /* each link over the diagonal above it */
    double *scratch, *symmetric;
};

struct sparse_factor sparse_factor_new(struct arena *arena, const struct sparse_pattern *pattern);

/* Replace the matrix in `values` by L. False unless the pivot block is positive definite. */
bool sparse_factorize(struct sparse_factor *factor);

/* product = L' x, for the pivots. */
void sparse_multiply_transposed(const struct sparse_factor *factor, const double *x,
                                double *product);

/* Solve L y = x for the pivots; the rest of x is left less its share of them. */
void sparse_solve(const struct sparse_factor *factor, double *x);

/* Solve L' y = x for the pivots, given the rest of y in x. */
void sparse_solve_transposed(const struct sparse_factor *factor, double *x);

/* values -= a b', in the columns of the pivots. */
void sparse_subtract_outer(const struct sparse_pattern *pattern, const double *a, const double *b,
                           double *values);

/* Replace the partials of some function in L by its partials in the matrix (Smith 1995). */
void sparse_factorize_backward(struct sparse_factor *factor, double *partials);

#endif
