#include "stats/uniformity.h"

#include "num/sort.h"

#include <float.h>
#include <gsl/gsl_poly.h>
#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

double randomised_rank(size_t n, const double *weights, const double *draws, double y, double u)
{
    double below = 0, tied = 0;
    for (size_t i = 0; i < n; i++) {
        double weight = weights ? weights[i] * (double)n : 1;
        below += draws[i] < y ? weight : 0;
        tied += draws[i] == y ? weight : 0;
    }
    return (below + u * (tied + 1)) / ((double)n + 1);
}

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

/* Beyond so many values, the pointwise tail that an envelope needs hardly changes. */
enum { MANY_VALUES = 1000, MOST_IN_STEP = 50 };

static void pointwise_limits(size_t n, double tail, double *lower, double *upper)
{
    for (size_t k = 0; k <= ENVELOPE_STEPS; k++) {
        lower[k] = qbinom(tail, (double)n, (double)k / ENVELOPE_STEPS, 1, 0);
        upper[ENVELOPE_STEPS - k] = (double)n - lower[k];
    }
}

/* The counts in the steps are independent Poisson ones, given that they add up to n. */
static double chance_within(size_t n, const double *lower, const double *upper)
{
    double step[MOST_IN_STEP], chances[2][MANY_VALUES + 1] = {{1}};
    for (size_t j = 0; j < MOST_IN_STEP; j++)
        step[j] = dpois((double)j, (double)n / ENVELOPE_STEPS, 0);
    for (size_t k = 1; k <= ENVELOPE_STEPS; k++)
        for (size_t count = (size_t)lower[k]; count <= (size_t)upper[k]; count++) {
            double sum = 0;
            for (size_t before = (size_t)fmax(lower[k - 1], (double)count - MOST_IN_STEP + 1);
                 before <= MIN(count, (size_t)upper[k - 1]); before++)
                sum += chances[(k - 1) % 2][before] * step[count - before];
            chances[k % 2][count] = sum;
        }
    return chances[ENVELOPE_STEPS % 2][n] / dpois((double)n, (double)n, 0);
}

void uniformity_envelope(size_t n, double level, double lower[ENVELOPE_STEPS + 1],
                         double upper[ENVELOPE_STEPS + 1])
{
    double too_wide = (1 - level) / 2 / ENVELOPE_STEPS, too_narrow = (1 - level) / 2;
    for (int i = 0; i < 10; i++) {
        double tail = sqrt(too_wide * too_narrow);
        pointwise_limits(MIN(n, MANY_VALUES), tail, lower, upper);
        *(chance_within(MIN(n, MANY_VALUES), lower, upper) >= level ? &too_wide : &too_narrow) =
            tail;
    }
    pointwise_limits(n, too_wide, lower, upper);
    for (size_t k = 0; k <= ENVELOPE_STEPS; k++) {
        lower[k] /= (double)n;
        upper[k] /= (double)n;
    }
}
