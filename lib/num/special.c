#include "num/special.h"

#include "base/simd.h"

const double exp_bound = 600;

double log_sum_exp(size_t n, const double *x)
{
    double largest = -INFINITY, sum = 0;
    PRAGMA(omp simd reduction(max : largest))
    for (size_t i = 0; i < n; i++)
        largest = x[i] > largest ? x[i] : largest;
    largest = simd_extreme(largest);
    if (isinf(largest))
        return largest;
    SIMD_SUM(sum)
    for (size_t i = 0; i < n; i++)
        sum += exp_minus_abs(x[i] - largest);
    return largest + log(sum);
}
