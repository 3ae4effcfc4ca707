#include "num/vector.h"

#include "base/simd.h"

#include <string.h>

/* A sum in this type stays in registers, where an OpenMP reduction goes through memory. */
typedef double lanes __attribute__((vector_size(32), aligned(8), may_alias));
enum { LANES = sizeof(lanes) / sizeof(double) };

#define AT(x, i) (*(const lanes *)((x) + (i)))
#define TOTAL(v) (((v)[0] + (v)[2]) + ((v)[1] + (v)[3]))

void vector_fill(size_t n, double value, double *x)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        x[i] = value;
}

void vector_copy(size_t n, const double *from, double *to)
{
    if (n) /* an empty array may be NULL */
        memmove(to, from, n * sizeof *to);
}

void vector_scaled(size_t n, double a, const double *x, double *y)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        y[i] = a * x[i];
}

void vector_offset(size_t n, double a, const double *x, double *y)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        y[i] = a + x[i];
}

void vector_scale(size_t n, double a, double *x)
{
    vector_scaled(n, a, x, x);
}

void vector_axpy(size_t n, double a, const double *x, double *y)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        y[i] += a * x[i];
}

void vector_add_scaled(size_t n, const double *x, double a, const double *y, double *sum)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        sum[i] = x[i] + a * y[i];
}

void vector_multiply(size_t n, const double *x, const double *y, double *product)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        product[i] = x[i] * y[i];
}

double vector_dot(size_t n, const double *x, const double *y)
{
    lanes a = {0}, b = {0};
    size_t i = 0;
    for (; i + LANES + LANES <= n; i += LANES + LANES) {
        a += AT(x, i) * AT(y, i);
        b += AT(x, i + LANES) * AT(y, i + LANES);
    }
    a += b;
    double sum = TOTAL(a);
    for (; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static double sum_about(size_t n, const double *x, double centre)
{
    lanes one = {0}, other = {0};
    size_t i = 0;
    for (; i + LANES + LANES <= n; i += LANES + LANES) {
        one += AT(x, i) - centre;
        other += AT(x, i + LANES) - centre;
    }
    one += other;
    double sum = TOTAL(one);
    for (; i < n; i++)
        sum += x[i] - centre;
    return sum;
}

double vector_sum(size_t n, const double *x)
{
    return sum_about(n, x, 0);
}

double vector_product(size_t n, const double *x)
{
    lanes one = {1, 1, 1, 1}, other = one;
    size_t i = 0;
    for (; i + LANES + LANES <= n; i += LANES + LANES) {
        one *= AT(x, i);
        other *= AT(x, i + LANES);
    }
    one *= other;
    double product = (one[0] * one[2]) * (one[1] * one[3]);
    for (; i < n; i++)
        product *= x[i];
    return product;
}

double vector_sum_logs(size_t n, const double *x)
{
    double sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < n; i++)
        sum += log(x[i]);
    return sum;
}

bool vector_finite(size_t n, const double *x)
{
    size_t n_others = 0;
    SIMD_SUM(n_others)
    for (size_t i = 0; i < n; i++)
        n_others += !(fabs(x[i]) < INFINITY);
    return !n_others;
}

size_t vector_count_below(size_t n, const double *increasing, double x)
{
    size_t low = 0, high = n;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (increasing[middle] < x)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double vector_mean(size_t n, const double *x)
{
    double rough = vector_sum(n, x) / (double)n;
    return isfinite(rough) ? rough + sum_about(n, x, rough) / (double)n : rough;
}

double vector_variance(size_t n, const double *x)
{
    double mean = vector_mean(n, x), sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < n; i++)
        sum += (x[i] - mean) * (x[i] - mean);
    return sum / ((double)n - 1);
}

/* Both of these take four vectors at a time, so that y is loaded a quarter as often. */
void vectors_combine(size_t k, size_t n, const double *vectors, size_t stride, const double *a,
                     double *y)
{
    size_t j = 0;
    for (; j + 4 <= k; j += 4) {
        const double *v0 = vectors + j * stride, *v1 = v0 + stride, *v2 = v1 + stride,
                     *v3 = v2 + stride;
        double a0 = a[j], a1 = a[j + 1], a2 = a[j + 2], a3 = a[j + 3];
        SIMD
        for (size_t i = 0; i < n; i++)
            y[i] = y[i] + a0 * v0[i] + a1 * v1[i] + a2 * v2[i] + a3 * v3[i];
    }
    for (; j < k; j++)
        vector_axpy(n, a[j], vectors + j * stride, y);
}

void vectors_project(size_t k, size_t n, const double *vectors, size_t stride, const double *y,
                     double *a)
{
    size_t j = 0, whole = n - n % LANES;
    for (; j + 4 <= k; j += 4) {
        const double *v0 = vectors + j * stride, *v1 = v0 + stride, *v2 = v1 + stride,
                     *v3 = v2 + stride;
        lanes s0 = {0}, s1 = {0}, s2 = {0}, s3 = {0};
        for (size_t i = 0; i < whole; i += LANES) {
            s0 += AT(v0, i) * AT(y, i);
            s1 += AT(v1, i) * AT(y, i);
            s2 += AT(v2, i) * AT(y, i);
            s3 += AT(v3, i) * AT(y, i);
        }
        lanes sums = {TOTAL(s0), TOTAL(s1), TOTAL(s2), TOTAL(s3)};
        for (size_t i = whole; i < n; i++)
            sums += (lanes){v0[i], v1[i], v2[i], v3[i]} * y[i];
        *(lanes *)(a + j) += sums;
    }
    for (; j < k; j++)
        a[j] += vector_dot(n, vectors + j * stride, y);
}

void vector_insert(size_t *n, double *increasing, double x)
{
    size_t place = vector_count_below(*n, increasing, x);
    if (place < *n && increasing[place] == x)
        return;
    vector_copy((*n)++ - place, increasing + place, increasing + place + 1);
    increasing[place] = x;
}
