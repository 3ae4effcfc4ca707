/* Kernels on arrays of doubles. */
#ifndef NUM_VECTOR_H
#define NUM_VECTOR_H

#include <stdbool.h>
#include <stddef.h>

void vector_fill(size_t n, double value, double *x);
void vector_copy(size_t n, const double *from, double *to);
void vector_scale(size_t n, double a, double *x);

/* y = a x, and y = a + x; y may be x. */
void vector_scaled(size_t n, double a, const double *x, double *y);
void vector_offset(size_t n, double a, const double *x, double *y);

/* y += a x */
void vector_axpy(size_t n, double a, const double *x, double *y);

/* sum = x + a y; it may be x. */
void vector_add_scaled(size_t n, const double *x, double a, const double *y, double *sum);

/* product = x y, element by element; it may be x or y. */
void vector_multiply(size_t n, const double *x, const double *y, double *product);

double vector_dot(size_t n, const double *x, const double *y);
double vector_sum(size_t n, const double *x);
double vector_product(size_t n, const double *x);
double vector_sum_logs(size_t n, const double *x);
bool vector_finite(size_t n, const double *x);

/* How many of n increasing values are below x. */
size_t vector_count_below(size_t n, const double *increasing, double x);

/* Put x in its place among *n increasing values, unless it is there. They have room for it. */
void vector_insert(size_t *n, double *increasing, double x);

/* These stay accurate when the values are far from zero. */
double vector_mean(size_t n, const double *x);
double vector_variance(size_t n, const double *x); /* divides by n - 1 */

/* For k vectors of length n, `stride` apart: y += sum of a[j] vectors[j], and a[j] += vectors[j].y
 */
void vectors_combine(size_t k, size_t n, const double *vectors, size_t stride, const double *a,
                     double *y);
void vectors_project(size_t k, size_t n, const double *vectors, size_t stride, const double *y,
                     double *a);

#endif
