/* Special functions without branches or tables, so that a SIMD loop may call the INLINE ones. */
#ifndef NUM_SPECIAL_H
#define NUM_SPECIAL_H

#include "base/arena.h"
#include "base/simd.h"

#include <stdint.h>
#include <string.h>

#define LOG_SQRT_2PI 0.918938533204672741780329736406

/* Where exp_bounded levels off: with room for a factor of 1e40. It is a
 * variable because gcc will not vectorise a clamp to a literal. */
extern const double exp_bound;

/* x, but no higher than exp_bounded follows it. */
INLINE double exp_capped_argument(double x)
{
    double bound = exp_bound;
    return x > bound ? bound : x;
}

/* The coefficients start with the highest power's. */
INLINE double polynomial(const double *coefficients, size_t count, double x)
{
    double sum = coefficients[0];
    PRAGMA(GCC unroll 32)
    for (size_t i = 1; i < count; i++)
        sum = sum * x + coefficients[i];
    return sum;
}

/* exp(x) for |x| < 700, to within an ulp or two. In a loop it is twice as fast as glibc's, whose
 * call spills every register. Adding `shifter` rounds x / log 2 into the last bits of a double. */
INLINE double exp_in_range(double x)
{
    static const double even[] = {1 / 479001600., 1 / 3628800., 1 / 40320., 1 / 720., 1 / 24., 0.5};
    static const double odd[] = {1 / 6227020800., 1 / 39916800., 1 / 362880.,
                                 1 / 5040.,       1 / 120.,      1 / 6.};
    const double shifter = 0x1.8p52 + 1023, log_2_high = 0x1.62e42feep-1,
                 log_2_low = 0x1.a39ef35793c76p-33;
    double shifted = x * M_LOG2E + shifter, doublings = shifted - shifter, power;
    double r = x - doublings * log_2_high - doublings * log_2_low, square = r * r;
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits <<= DBL_MANT_DIG - 1;
    memcpy(&power, &bits, sizeof power);
    double rest = polynomial(even, LENGTH(even), square) + r * polynomial(odd, LENGTH(odd), square);
    return (1 + (r + square * rest)) * power;
}

INLINE double exp_bounded(double x)
{
    double bound = exp_bound;
    return exp_in_range(exp_capped_argument(x < -bound ? -bound : x));
}

/* exp(-|x|), which is never quite 0. */
INLINE double exp_minus_abs(double x)
{
    double bound = exp_bound, size = fabs(x);
    return exp_in_range(-(size > bound ? bound : size));
}

/* log(1 + x). The second term restores what rounding took from the sum. */
INLINE double log_1p(double x)
{
    double sum = 1 + x;
    double lost = (x - (sum - 1)) / sum;
    return log(sum) + (fabs(lost) < 1 ? lost : 0);
}

/* exp(x) - 1, with x bounded as in exp_bounded. */
INLINE double exp_m1(double x)
{
    static const double taylor[] = {1 / 479001600., 1 / 39916800., 1 / 3628800., 1 / 362880.,
                                    1 / 40320.,     1 / 5040.,     1 / 720.,     1 / 120.,
                                    1 / 24.,        1 / 6.,        1 / 2.,       1};
    double far = exp_bounded(x) - 1;
    return fabs(x) < 0.25 ? x * polynomial(taylor, LENGTH(taylor), x) : far;
}

/* log(1 - exp(x)) for x <= 0 (Maechler 2012). */
INLINE double log_1m_exp(double x)
{
    double small = exp_minus_abs(x), rest = -exp_m1(x);
    double lost = x < -1 ? (1 - rest - small) / rest : 0;
    return log(rest) + (x < -exp_bound ? 0 : lost);
}

/* A probability and its complement, each with its log, all to full relative accuracy. */
struct chance {
    double p, q, log_p, log_q;
};

INLINE struct chance chance_from_logit(double logit)
{
    double odds = exp_minus_abs(logit), larger = 1 / (1 + odds), smaller = odds * larger;
    double log_larger = -log_1p(odds);
    return (struct chance){logit > 0 ? larger : smaller, logit > 0 ? smaller : larger,
                           log_larger + (logit > 0 ? 0 : logit),
                           log_larger - (logit > 0 ? logit : 0)};
}

INLINE double inv_logit(double x)
{
    return chance_from_logit(x).p;
}

/* log(1 + exp(x)) */
INLINE double log_1p_exp(double x)
{
    return -chance_from_logit(x).log_q;
}

/* log(exp(a) + exp(b)) */
INLINE double log_add_exp(double a, double b)
{
    double rest = log_1p(exp_minus_abs(a - b));
    return (a > b ? a : b) + (fabs(a - b) < exp_bound ? rest : 0);
}

/* The log of the sum of exp(x[i]); minus infinity for none. */
double log_sum_exp(size_t n, const double *x);

/* lgamma(x) - x log x + x, for x > 0, with its derivative digamma(x) - log x. This is what remains
 * of lgamma once the terms that cancel in a density are taken out. Below 8, the recurrence moves x
 * up by 8, to where Stirling's series is good to the last digit. */
INLINE double log_gamma_rest(double x, double *slope)
{
    static const double series[] = {-3617 / 122400., 1 / 156.,  -691 / 360360., 1 / 1188.,
                                    -1 / 1680.,      1 / 1260., -1 / 360.,      1 / 12.};
    static const double slopes[] = {3617 / 8160., -1 / 12.,  691 / 32760., -1 / 132.,
                                    1 / 240.,     -1 / 252., 1 / 120.,     -1 / 12.};
    double shift = x < 8 ? 8 : 0, z = x + shift, w = 1 / z, inverse = 1 / x;

    /* The product (x + 1) ... (x + 7) and its derivative, in pairs that add up to 8. */
    double u = (x + 1) * (x + 7), pairs = u * (u + 5) * (u + 8);
    double per_product = 1 / (pairs * (x + 4));
    double product_slope = pairs + 2 * (x + 4) * (x + 4) * ((3 * u + 26) * u + 40);
    double z3 = z * z * z, scaled = z3 * z3 * per_product;

    double log_ratio = log(z * inverse), log_powers = log(x < 8 ? z * scaled * scaled : w);
    *slope = w * (w * polynomial(slopes, LENGTH(slopes), w * w) - 0.5) +
             (x < 8 ? log_ratio - inverse - product_slope * per_product : 0);
    return w * polynomial(series, LENGTH(series), w * w) + LOG_SQRT_2PI + 0.5 * log_powers +
           (x < 8 ? (x + 1) * log_ratio - 8 : 0);
}

/* lgamma(x) for x > 0, with its derivative, digamma(x). Near its zeros the error is absolute. */
INLINE double log_gamma(double x, double *slope)
{
    double log_x = log(x), rest = log_gamma_rest(x, slope);
    *slope += log_x;
    return rest + x * (log_x - 1);
}

/* log k! - k log k + k, for real k >= 0. */
INLINE double log_factorial_rest(double k)
{
    double slope, positive = k + (k > 0 ? 0 : 1);
    double rest = log_gamma_rest(positive, &slope) + log(positive);
    return k > 0 ? rest : 0;
}

/* x log(x / m) + m - x, for x >= 0, from gap = m - x and log_ratio = log(x / m). The series keeps
 * it accurate when x and m are large and close (Loader 2000). */
INLINE double half_deviance(double x, double gap, double log_ratio)
{
    static const double odd[] = {1 / 13., 1 / 11., 1 / 9., 1 / 7., 1 / 5., 1 / 3.};
    double v = -gap / (2 * x + gap);
    double near = v * (2 * x * v * v * polynomial(odd, LENGTH(odd), v * v) - gap);
    double far = gap + (x > 0 ? x * log_ratio : 0);
    return fabs(v) < 0.05 ? near : far;
}

/* Mills's ratio P(Z > x) / phi(x) for x >= 0. The polynomial is the Chebyshev interpolant of x + 4
 * times the ratio, in (x - 4) / (x + 4), and is good to 15 digits. */
INLINE double normal_mills_ratio(double x)
{
    static const double fit[] = {
        -4.446108100174536e-09,  -3.2199692790143122e-09, 4.144971738484859e-08,
        4.915081730923273e-08,   -2.0027585806454338e-07, -4.068738380935788e-07,
        6.673466387680481e-07,   2.5745450687200353e-06,  -1.5696678628944616e-06,
        -1.4846708706118606e-05, 1.7929254081847195e-06,  8.8097066448958e-05,
        -4.7824148557878045e-06, -0.0005792696390945318,  0.0003342444896278021,
        0.004087855732516909,    -0.008722295263838522,   -0.018900450866100364,
        0.15139176231205376,     -0.4675409629981585,     0.9704095548675924,
        -1.5237709108199855,     1.8932190633084853};
    double w = 1 / (x + 4);
    return w * polynomial(fit, LENGTH(fit), 1 - 8 * w);
}

/* The log odds of P(Z <= x), and their derivative. */
INLINE double normal_log_odds(double x, double *slope)
{
    double mills = normal_mills_ratio(fabs(x)), log_phi = -0.5 * x * x - LOG_SQRT_2PI;
    double larger = 1 - mills * exp_minus_abs(log_phi);
    *slope = 1 / (mills * larger);
    return copysign(log(larger / mills) - log_phi, x);
}

#endif
