/* Sparse Cholesky factors that can be differentiated.
 *
 * Libraries factor; none runs the factorisation backwards, and on the small blocks of a multilevel
 * model their set-up costs more than the arithmetic. Only the first n_pivots columns are
 * eliminated, so that the other variables can be conditioned on. */
#ifndef NUM_SPARSE_H
#define NUM_SPARSE_H

#include "base/arena.h"
#include "num/arrowhead.h"

#include <stdbool.h>
#include <stdint.h>

/* The lower triangle by columns, fill included. Each column starts with its diagonal. Values are in
 * the same order, but for those of the leaves. */
struct sparse_pattern {
    size_t order, n_pivots, n_entries;
    uint32_t *starts, *rows;
    double cost; /* multiplications in one factorisation */
    struct arrowhead arrowhead;

    /* For each pivot, the tails of the other earlier columns that update it. */
    uint32_t *first_update;
    struct sparse_span {
        uint32_t start, end;
    } * updates;
};

struct sparse_pair {
    uint32_t row, column; /* in either order */
};

/* The pattern of the factor of a symmetric matrix, in the order given. Pairs may repeat. NULL, and
 * soon, if it would cost more than most_cost. */
struct sparse_pattern *sparse_analyse(struct arena *arena, size_t order, size_t n_pivots,
                                      size_t n_pairs, const struct sparse_pair *pairs,
                                      double most_cost);

/* Where the value of one of those pairs is stored. */
uint32_t sparse_position(const struct sparse_pattern *pattern, struct sparse_pair pair);

static inline size_t sparse_diagonal(const struct sparse_pattern *pattern, size_t j)
{
    return j < pattern->arrowhead.count ? j : pattern->starts[j];
}

/* product = A x, for a symmetric matrix stored in the pattern. */
void sparse_multiply(const struct sparse_pattern *pattern, const double *values, const double *x,
                     double *product);

struct sparse_factor {
    const struct sparse_pattern *pattern;
    double *values;
    double *inverse_pivots; /* 1 / L[j][j] */
    double *scratch;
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
