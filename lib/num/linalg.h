/* Small dense matrices, stored by rows. For large ones, see num/blas.h. */
#ifndef NUM_LINALG_H
#define NUM_LINALG_H

#include <stdbool.h>
#include <stddef.h>

/* c = a b, where a is m x k and b is k x n. */
void matrix_multiply(size_t m, size_t k, size_t n, const double *a, const double *b, double *c);

/* c = a b', where a is m x k and b is n x k. */
void matrix_multiply_transposed(size_t m, size_t k, size_t n, const double *a, const double *b,
                                double *c);

/* a += scale x x', where x has n items. */
void matrix_add_outer(size_t n, double scale, const double *x, double *a);

/* Replace a by its lower Cholesky factor, with zeros above. False unless positive definite. */
bool matrix_cholesky(size_t n, double *a);

/* Replace x by the solution of L y = x, or of L' y = x. */
void matrix_solve_lower(size_t n, const double *lower, double *x);
void matrix_solve_lower_transposed(size_t n, const double *lower, double *x);

/* Replace any square matrix by its inverse, which is not finite if it has none. `swaps` is room for
 * n items. */
void matrix_invert(size_t n, double *a, size_t *swaps);

/* Replace the rows of a symmetric matrix by its eigenvectors, in ascending order of their values.
 * False if the matrix is not finite. */
bool matrix_eigen(size_t n, double *a, double *values);

/* Make row k of `rows` (each of length n) a unit vector orthogonal to the orthonormal rows before
 * it. False if it lies in their span, to within `tolerance` of its length. */
bool matrix_extend_basis(size_t k, size_t n, double *rows, double tolerance);

#endif
