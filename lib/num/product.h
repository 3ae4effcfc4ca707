/* Products of matrices of modest size, in tiles that stay in registers. Each row of a matrix is a
 * stride after the last. For large ones, see num/blas.h. */
#ifndef NUM_PRODUCT_H
#define NUM_PRODUCT_H

#include <stddef.h>

/* Strides that are multiples of this keep rows on whole cache lines. */
enum { PRODUCT_ALIGNMENT = 8 };

static inline size_t product_stride(size_t n)
{
    return (n + PRODUCT_ALIGNMENT - 1) / PRODUCT_ALIGNMENT * PRODUCT_ALIGNMENT;
}

/* c += scale a b, where c is m x n, and the sums are over k. Item (i, j) of a is at
 * i * a_stride + j * a_step, so it may be a transpose. */
struct product {
    size_t m, k, n;
    double scale;
    const double *a;
    size_t a_stride, a_step;
    const double *b;
    size_t b_stride;
    double *c;
    size_t c_stride;
};

void product_add(struct product product);

/* The same where b is given as its transpose, n x k. The step of a is taken as 1. */
void product_add_transposed(struct product product);

#endif
