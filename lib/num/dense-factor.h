/* Dense Cholesky factors, alone or as the corner of a sparse one; num/sparse.h describes the
 * functions that they share. Up to a thousand rows they are twice as fast as OpenBLAS's. Column j
 * of the lower triangle starts at j * stride, with zeros above the diagonal and after the last row.
 */
#ifndef NUM_DENSE_FACTOR_H
#define NUM_DENSE_FACTOR_H

#include <stdbool.h>
#include <stddef.h>

struct dense_shape {
    size_t order, n_pivots, stride;
};

struct dense_factor {
    struct dense_shape shape;
    double *values, *inverse_pivots;
};

/* This one adds to the product. */
void dense_multiply(struct dense_shape shape, const double *values, const double *x,
                    double *product);
void dense_multiply_transposed(struct dense_factor factor, const double *x, double *product);

/* What is above the diagonal is ignored. A pivot must exceed its item of `floors`. */
bool dense_factorize(struct dense_factor factor, const double *floors);

void dense_solve(struct dense_factor factor, double *x);
void dense_solve_transposed(struct dense_factor factor, double *x);
void dense_subtract_outer(struct dense_shape shape, const double *a, const double *b,
                          double *values);

/* Also leaves the result plus its transpose in `symmetric`, which starts as zeros. */
void dense_factorize_backward(struct dense_factor factor, double *partials, double *symmetric);

/* If every column is a pivot: the inverse of L', by rows; and from that, the lower triangle of the
 * matrix's own inverse, by rows. */
void dense_invert_factor(struct dense_factor factor, double *inverse);
void dense_square_inverse(struct dense_shape shape, const double *inverse, double *square);

#endif
