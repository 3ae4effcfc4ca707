#include "dist/incomplete.h"

#include "dist/entry.h"

#include <float.h>

/* The log density of the logit of a beta variate. */
static double logit_log_density(double p, double q, double a, double b)
{
    double at_smaller = p < q ? dist_log_density(&dist_beta, p, (double[]){a, b}, NULL)
                              : dist_log_density(&dist_beta, q, (double[]){b, a}, NULL);
    return at_smaller + log(p) + log(q);
}

/* The lower tail over that density, by the continued fraction 8.17.22 of the NIST handbook and
 * Lentz's method. Far below the mean it takes a few terms. */
static double tail_over_density(double p, double a, double b)
{
    enum { MOST_TERMS = 1000 };
    double fraction = 1, ahead = 1, behind = 0;
    for (int term = 1; term < MOST_TERMS; term++) {
        int m = term / 2;
        double numerator =
            (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * p / ((a + term - 1) * (a + term));
        ahead = 1 + numerator / ahead;
        behind = 1 / (1 + numerator * behind);
        fraction *= ahead * behind;
        if (term % 2 && fabs(ahead * behind - 1) <= 2 * DBL_EPSILON)
            break;
    }
    return 1 / (a * fraction);
}

/* pbeta's power series can underflow, or lose its digits, in tails too small for a double. */
double beta_log_tail(double p, double q, double a, double b, enum tail tail)
{
    const double log_tiny = -400;
    enum tail nearer = b * p < a * q ? TAIL_LOWER : TAIL_UPPER;
    /* The density costs as much as pbeta, and Pearson's statistic bounds how far it has fallen. */
    double gap = b * p - a * q;
    bool central = fabs(gap) <= 1 || (gap * gap < 300 * (a + b) * p * q && a > 1e-9 && b > 1e-9);
    double log_density =
        !central && p > 0 && q > 0 && a + b > 1 ? logit_log_density(p, q, a, b) : 0;
    if (log_density < log_tiny) {
        double ratio =
            nearer == TAIL_LOWER ? tail_over_density(p, a, b) : tail_over_density(q, b, a);
        return log_in_tail(log_density + log(ratio), nearer, tail);
    }
    return p < q ? pbeta(p, a, b, tail == TAIL_LOWER, true)
                 : pbeta(q, b, a, tail == TAIL_UPPER, true);
}

/* The log of P(X < t) times the density of Y at t, on the logit scale, where it is concave. */
static double integrand(struct beta_shapes x, struct beta_shapes y, double logit)
{
    struct chance t = chance_from_logit(logit);
    return beta_log_tail(t.p, t.q, x.a, x.b, TAIL_LOWER) + logit_log_density(t.p, t.q, y.a, y.b);
}

static double integrand_mode(struct beta_shapes x, struct beta_shapes y)
{
    double low = -100, high = 100, resolution = 0.1 / sqrt(x.a + x.b + y.a + y.b);
    for (int i = 0; i < 64 && high - low > resolution; i++) {
        double middle = (low + high) / 2, offset = (high - low) / 32;
        if (integrand(x, y, middle - offset) < integrand(x, y, middle + offset))
            low = middle - offset;
        else
            high = middle + offset;
    }
    return (low + high) / 2;
}

/* The trapezoid rule, outwards from the mode. It converges geometrically if the density is the
 * narrower factor, and 1 - Y < 1 - X is the same event with the roles exchanged. */
double beta_log_less(struct beta_shapes x, struct beta_shapes y)
{
    if (1 / x.a + 1 / x.b < 1 / y.a + 1 / y.b)
        return beta_log_less((struct beta_shapes){y.b, y.a}, (struct beta_shapes){x.b, x.a});
    double mode = integrand_mode(x, y), peak = integrand(x, y, mode), step = 0.25, sum = 1;
    while (2 * peak - integrand(x, y, mode - step) - integrand(x, y, mode + step) > 0.25)
        step /= 2;
    for (int side = -1; side <= 1; side += 2) {
        double height = 1;
        for (int i = 1; height > 1e-17; i++)
            sum += height = exp(integrand(x, y, mode + side * i * step) - peak);
    }
    return fmin(0, peak + log(sum * step));
}
