#include "dist/variate.h"

#include <math.h>

/* Counts of a smaller mean than this are drawn by inversion. */
enum { SMALL_MEAN = 30 };

/* Marsaglia and Tsang (2000), for shapes from 1. */
static double gamma_by_rejection(double shape, struct random *random)
{
    double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double z = random_normal(random), w = c * z;
        if (w <= -1)
            continue;
        double u = random_uniform(random), excess = w * (3 + w * (3 + w));
        if (u < 1 - 0.0331 * z * z * z * z || log(u) < z * z / 2 + d * (3 * log1p(w) - excess))
            return d * (1 + w) * (1 + w) * (1 + w);
    }
}

double variate_log_gamma(double shape, struct random *random)
{
    if (shape >= 1)
        return log(gamma_by_rejection(shape, random));
    double boosted = log(gamma_by_rejection(shape + 1, random));
    return boosted + log(random_uniform(random)) / shape;
}

double variate_gamma(double shape, struct random *random)
{
    return shape >= 1 ? gamma_by_rejection(shape, random) : exp(variate_log_gamma(shape, random));
}

double variate_beta_logit(double a, double b, struct random *random)
{
    double first = variate_log_gamma(a, random);
    return first - variate_log_gamma(b, random);
}

/* For masses with P(k + 1) / P(k) = (start - decline k) / (k + 1). */
static double invert_counts(double mass_at_zero, double start, double decline,
                            struct random *random)
{
    for (;;) {
        double u = random_uniform(random), mass = mass_at_zero;
        for (int k = 0; mass > 0; k++) {
            if (u <= mass)
                return k;
            u -= mass;
            mass *= (start - decline * k) / (k + 1);
        }
    }
}

/* Draw the order statistic of the trials' uniforms that should fall nearest p; that settles all
 * trials on one side of it, and leaves a mean of about the square root (Devroye 1986, X.4.3). */
double variate_binomial(double trials, double p, double q, struct random *random)
{
    if (p > q)
        return trials - variate_binomial(trials, q, p, random);
    if (trials * p < SMALL_MEAN)
        return fmin(trials, invert_counts(exp(trials * log1p(-p)), trials * p / q, p / q, random));
    double rank = floor(trials * p), before = variate_gamma(rank, random);
    double u = before / (before + variate_gamma(trials + 1 - rank, random));
    if (u <= p)
        return rank + variate_binomial(trials - rank, (p - u) / (1 - u), q / (1 - u), random);
    return variate_binomial(rank - 1, p / u, (u - p) / u, random);
}

/* Likewise, from the time of the arrival that should fall nearest the mean. */
double variate_poisson(double mean, struct random *random)
{
    if (!isfinite(mean))
        return mean;
    if (mean < SMALL_MEAN)
        return invert_counts(exp(-mean), mean, 0, random);
    double rank = floor(mean), time = variate_gamma(rank, random);
    if (time <= mean)
        return rank + variate_poisson(mean - time, random);
    return variate_binomial(rank - 1, mean / time, (time - mean) / time, random);
}

size_t variate_category(size_t n, const double *weights, struct random *random)
{
    double total = 0;
    for (size_t i = 0; i < n; i++)
        total += weights[i];
    double u = total * random_uniform(random), sum = weights[0];
    size_t chosen = 0;
    while (sum < u && chosen + 1 < n)
        sum += weights[++chosen];
    return chosen;
}
