#include "post/uniformity.h"

#include "num/sort.h"

#include <float.h>
#include <gsl/gsl_poly.h>
#include <math.h>

double anderson_darling(size_t n, double *values)
{
    double sum = 0;
    sort_doubles(n, values);
    for (size_t i = 0; i < n; i++) /* a value that has rounded to 0 or 1 is merely extreme */
        sum += (2 * (double)i + 1) *
               log(fmax(values[i], DBL_EPSILON) * fmax(1 - values[n - 1 - i], DBL_EPSILON));
    return -(double)n - sum / (double)n;
}

/* Marsaglia and Marsaglia (2004). Their fit does not reach far into the tail, where the largest
 * term of the statistic's chi-squared expansion decides. */
double anderson_darling_p(double statistic)
{
    static const double low[] = {2.00012, 0.247105, -0.0649821, 0.0347962, -0.011672, 0.00168691};
    static const double high[] = {1.0776, -2.30695, 0.43424, -0.082433, 0.008056, -0.0003146};
    double z = statistic;
    if (z < 2)
        return 1 - exp(-1.2337141 / z) / sqrt(z) * gsl_poly_eval(low, 6, z);
    return z < 6 ? -expm1(-exp(gsl_poly_eval(high, 6, z))) : sqrt(3) * erfc(sqrt(z));
}
