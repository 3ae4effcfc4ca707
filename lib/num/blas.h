/* Large dense matrices, by OpenBLAS. Matrices are stored by rows, each `stride` items after the
 * last. The library is loaded on first use, which takes about 2 ms, so small work is better done
 * by num/linalg.h. Each call runs on the calling thread alone, and any thread may call. If the
 * library or its memory cannot be had, the program ends with status 1. */
#ifndef NUM_BLAS_H
#define NUM_BLAS_H

#include <stdbool.h>
#include <stddef.h>

enum blas_form { AS_IS, TRANSPOSED };

/* c = scale a b + keep c, where c is m x n, and a and b are m x k and k x n in the given forms. */
void blas_multiply(enum blas_form a_form, enum blas_form b_form, size_t m, size_t n, size_t k,
                   double scale, const double *a, size_t a_stride, const double *b, size_t b_stride,
                   double keep, double *c, size_t c_stride);
void blas_multiply_floats(enum blas_form a_form, enum blas_form b_form, size_t m, size_t n,
                          size_t k, float scale, const float *a, size_t a_stride, const float *b,
                          size_t b_stride, float keep, float *c, size_t c_stride);

/* The lower triangle of c = scale a a' + keep c, where a is n x k in the given form. */
void blas_square(enum blas_form form, size_t n, size_t k, double scale, const double *a,
                 size_t a_stride, double keep, double *c, size_t c_stride);

/* These read and write only the lower triangle of a square matrix, whose stride is its order. */

/* Replace a by its Cholesky factor. False unless it is positive definite. */
bool blas_cholesky(size_t n, double *a);

/* Replace such a factor by the inverse of the matrix that it came from. */
void blas_invert(size_t n, double *lower);

/* Replace each of `count` rows x by the solution y of L y = x, with L in the given form. */
void blas_solve(enum blas_form form, size_t n, const double *lower, size_t count, double *rows,
                size_t stride);

/* The same for the columns of a matrix with n rows. */
void blas_solve_columns(enum blas_form form, size_t n, const double *lower, size_t count,
                        double *columns, size_t stride);

/* As blas_solve does with L as it is, for one that num/dense-factor.h has stored by columns. */
void blas_solve_by_columns(size_t n, const double *columns, size_t stride, size_t count,
                           double *rows);

/* Find rows of length n whose outer products add up to a, which may be singular and is overwritten,
 * but for a remainder whose diagonal is negligible. Returns how many they are. */
size_t blas_root(size_t n, double *a, double negligible, double *rows);

/* As matrix_eigen, for a finite matrix. */
bool blas_eigen(size_t n, double *a, double *values);

#endif
