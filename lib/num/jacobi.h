/* Eigenvectors of small covariance matrices. Unlike matrix_eigen, this allocates nothing, and keeps
 * the digits of small eigenvalues when the variables differ in scale (Demmel and Veselic 1992). */
#ifndef NUM_JACOBI_H
#define NUM_JACOBI_H

#include <stddef.h>

/* Rotate the symmetric matrix a until it is diagonal. Row i of `vectors` goes with a[i][i]. */
void jacobi_diagonalise(size_t n, double *a, double *vectors);

#endif
