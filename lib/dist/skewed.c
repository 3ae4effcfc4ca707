/* Skewed distributions on the whole line: Azzalini's (1985) normal, and the Laplace whose location
 * is a given quantile (Yu and Moyeed 2001). */
#include "base/simd.h"
#include "dist/entry.h"
#include "num/scalar.h"

TERM(skew_kernel)
{
    double precision = 1 / x[2], z = (x[0] - x[1]) * precision, odds_slope;
    struct chance tilt = chance_from_logit(normal_log_odds(x[3] * z, &odds_slope));
    double pull = tilt.q * odds_slope, slope = x[3] * pull - z;
    d[0] = slope * precision;
    d[1] = -d[0];
    d[2] = -(1 + slope * z) * precision;
    d[3] = z * pull;
    return M_LN2 - LOG_SQRT_2PI - 0.5 * z * z + tilt.log_p - log_x[2];
}
DEFINE_TERM(skew_kernel, VALUE | FIRST | SECOND | THIRD);

struct wedge {
    double z, start;
};

static double wedge_at(double step, void *context)
{
    const struct wedge *wedge = context;
    double u = wedge->start + step;
    return exp(-wedge->z * wedge->z * step * (wedge->start + u) / 2) / (1 + u * u);
}

/* For z <= 0 and alpha >= 0 the CDF is an integral from alpha on, as in Owen's T, and nothing in it
 * cancels. */
static double log_light_tail(double z, double alpha)
{
    enum { N_CUTS = 24 };
    const double faded = 80;
    if (z == 0)
        return log(atan2(1, alpha) / M_PI);
    double reach = faded / (z * z), cuts[N_CUTS] = {0};
    double end = fmin(reach / (alpha + sqrt(alpha * alpha + reach)), 1e16 * (1 + alpha));
    size_t count = (size_t)fmin(fmax(log2(end / (1 + alpha)) / 3, 0) + 3, N_CUTS);
    for (size_t k = 1; k < count; k++)
        cuts[k] = ldexp(end, 3 * ((int)k + 1 - (int)count));
    struct scalar_function f = {wedge_at, &(struct wedge){z, alpha}};
    return log(scalar_integral(f, count, cuts) / M_PI) - z * z * (1 + alpha * alpha) / 2;
}

/* The densities at alpha and -alpha add up to twice the normal's. */
static double skew_log_cdf(double x, const double *a, enum tail tail)
{
    double z = (x - a[0]) / a[1], alpha = z > 0 ? -a[2] : a[2];
    double outer = log_light_tail(-fabs(z), fabs(alpha));
    if (alpha < 0) {
        double both = M_LN2 + pnorm(-fabs(z), 0, 1, true, true);
        outer = isinf(both) ? both : both + log_complement(fmin(outer - both, -M_LN2));
    }
    return log_in_tail(outer, z > 0 ? TAIL_UPPER : TAIL_LOWER, tail);
}

/* Of the standard variate. */
INLINE double skew_mean(double alpha)
{
    return M_SQRT_2dPI * alpha / sqrt(1 + alpha * alpha);
}

static struct moments skew_moments(const double *a)
{
    double mean = skew_mean(a[2]);
    return (struct moments){a[0] + a[1] * mean, a[1] * a[1] * (1 - mean * mean)};
}

static double skew_draw(const double *a, struct random *random)
{
    double folded = fabs(random_normal(random));
    return a[0] + a[1] * (a[2] * folded + random_normal(random)) / hypot(1, a[2]);
}

static void skew_slopes(double x, const double *a, double *slopes)
{
    double z = (x - a[0]) / a[1], w = a[2] * z;
    slopes[0] = -1;
    slopes[1] = -z;
    slopes[2] = -a[1] * exp(dnorm(w, 0, 1, true) - pnorm(w, 0, 1, true, true)) / (1 + a[2] * a[2]);
}

static const struct dist_law skew_law = {
    .log_cdf = skew_log_cdf, .moments = skew_moments, .draw = skew_draw};

const struct dist dist_skew_normal = {
    .name = "skew_normal",
    .n_arguments = 3,
    .arguments = {{"xi", DOMAIN_REAL}, {"omega", DOMAIN_POSITIVE}, {"alpha", DOMAIN_REAL}},
    .support = {-INFINITY, INFINITY},
    .logs = SECOND,
    .kernel = &skew_kernel_term,
    .cdf_slopes = skew_slopes,
    .law = &skew_law,
};

/* From the mean, the sd and alpha to xi, omega and alpha. */
INLINE void uncentre(const double *a, double *direct)
{
    double mean = skew_mean(a[2]);
    direct[1] = a[1] / sqrt(1 - mean * mean);
    direct[0] = a[0] - direct[1] * mean;
    direct[2] = a[2];
}

/* And partials the other way, in place. */
INLINE void centre_partials(const double *a, double *d)
{
    double mean = skew_mean(a[2]), rest = 1 - mean * mean, widening = 1 / sqrt(rest);
    double square = 1 + a[2] * a[2], mean_slope = M_SQRT_2dPI / (square * sqrt(square));
    double in_omega = d[1] - mean * d[0];
    d[2] += mean_slope * a[1] * widening * (in_omega * mean / rest - d[0]);
    d[1] = in_omega * widening;
}

TERM(centred_kernel)
{
    double direct[DIST_OPERANDS] = {x[0]};
    uncentre(x + 1, direct + 1);
    double density = skew_kernel(direct, (double[]){0, 0, log(direct[2])}, d);
    centre_partials(x + 1, d + 1);
    return density;
}
DEFINE_TERM(centred_kernel, VALUE | FIRST | SECOND | THIRD);

static void centred_arguments(const double *a, double *direct)
{
    uncentre(a, direct);
}

static void centred_slopes(double x, const double *a, double *slopes)
{
    double direct[DIST_ARGUMENTS];
    uncentre(a, direct);
    skew_slopes(x, direct, slopes);
    centre_partials(a, slopes);
}

const struct dist dist_centred_skew_normal = {
    .name = "centred_skew_normal",
    .n_arguments = 3,
    .arguments = {{"mu", DOMAIN_REAL}, {"sigma", DOMAIN_POSITIVE}, {"alpha", DOMAIN_REAL}},
    .support = {-INFINITY, INFINITY},
    .kernel = &centred_kernel_term,
    .cdf_slopes = centred_slopes,
    .law = &skew_law,
    .law_arguments = centred_arguments,
};

TERM(check_kernel)
{
    double precision = 1 / x[2], z = (x[0] - x[1]) * precision, slope = (z < 0 ? 1 : 0) - x[3];
    d[0] = slope * precision;
    d[1] = -d[0];
    d[2] = -(1 + slope * z) * precision;
    d[3] = -z;
    return slope * z - log_x[2];
}
DEFINE_TERM(check_kernel, VALUE | FIRST | SECOND | THIRD);

TERM(check_normaliser)
{
    double product = x[3] * (1 - x[3]);
    d[3] = (1 - 2 * x[3]) / product;
    return log(product);
}
DEFINE_TERM(check_normaliser, THIRD);

static double check_log_cdf(double x, const double *a, enum tail tail)
{
    double z = (x - a[0]) / a[1];
    return z < 0 ? log_in_tail(log(a[2]) + (1 - a[2]) * z, TAIL_LOWER, tail)
                 : log_in_tail(log1p(-a[2]) - a[2] * z, TAIL_UPPER, tail);
}

static double check_quantile(double log_p, const double *a, enum tail tail)
{
    double below = log_in_tail(log_p, tail, TAIL_LOWER) - log(a[2]);
    double above = log_in_tail(log_p, tail, TAIL_UPPER) - log1p(-a[2]);
    return a[0] + a[1] * (below < 0 ? below / (1 - a[2]) : -above / a[2]);
}

static struct moments check_moments(const double *a)
{
    double up = a[1] / a[2], down = a[1] / (1 - a[2]);
    return (struct moments){a[0] + up - down, up * up + down * down};
}

static void check_slopes(double x, const double *a, double *slopes)
{
    double z = (x - a[0]) / a[1];
    slopes[0] = -1;
    slopes[1] = -z;
    slopes[2] = a[1] * (z < 0 ? (1 / a[2] - z) / (1 - a[2]) : (1 / (1 - a[2]) + z) / a[2]);
}

static const struct dist_law check_law = {
    .log_cdf = check_log_cdf, .quantile = check_quantile, .moments = check_moments};

const struct dist dist_asym_laplace = {
    .name = "asym_laplace",
    .n_arguments = 3,
    .arguments = {{"mu", DOMAIN_REAL}, {"sigma", DOMAIN_POSITIVE}, {"quantile", DOMAIN_SHARE}},
    .support = {-INFINITY, INFINITY},
    .logs = SECOND,
    .kernel = &check_kernel_term,
    .normaliser = &check_normaliser_term,
    .cdf_slopes = check_slopes,
    .law = &check_law,
};
