#include "num/jacobi.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_SWEEPS = 50 };
static const double NEGLIGIBLE = 1e-14; /* as a correlation */

static void turn(size_t n, double cosine, double sine, double *x, double *y)
{
    for (size_t i = 0; i < n; i++) {
        double old = x[i];
        x[i] = cosine * old - sine * y[i];
        y[i] = sine * old + cosine * y[i];
    }
}

/* Make a[p][q] zero, unless it nearly is. */
static bool rotate(size_t n, size_t p, size_t q, double *a, double *vectors)
{
    double first = a[p * n + p], second = a[q * n + q], off = a[p * n + q];
    if (!(fabs(off) > NEGLIGIBLE * sqrt(fabs(first)) * sqrt(fabs(second))))
        return false;
    double cotangent = (second - first) / (2 * off);
    double tangent = copysign(1, cotangent) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
    double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
    turn(n, cosine, sine, a + p * n, a + q * n);
    turn(n, cosine, sine, vectors + p * n, vectors + q * n);
    a[p * n + p] = first - tangent * off;
    a[q * n + q] = second + tangent * off;
    a[p * n + q] = a[q * n + p] = 0;
    for (size_t i = 0; i < n; i++) {
        a[i * n + p] = a[p * n + i];
        a[i * n + q] = a[q * n + i];
    }
    return true;
}

void jacobi_diagonalise(size_t n, double *a, double *vectors)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            vectors[i * n + j] = i == j;
    bool rotated = true;
    for (int sweep = 0; rotated && sweep < MOST_SWEEPS; sweep++) {
        rotated = false;
        for (size_t p = 0; p < n; p++)
            for (size_t q = p + 1; q < n; q++)
                rotated |= rotate(n, p, q, a, vectors);
    }
}
