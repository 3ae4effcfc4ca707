/* Distributions on the whole line with a location and a scale, and the lognormals. */
#include "base/simd.h"
#include "dist/entry.h"
#include "dist/variate.h"

/* The density of a standard value z, with this log and slope, once moved and stretched. `at` is the
 * operand that holds the location; the scale follows it. */
INLINE double located(const double *x, const double *log_x, double *d, int at, double z,
                      double log_density, double slope)
{
    double precision = 1 / x[at + 1];
    d[0] = slope * precision;
    d[at] = -d[0];
    d[at + 1] = -(1 + slope * z) * precision;
    return log_density - log_x[at + 1];
}

INLINE double standardised(const double *x, int at)
{
    return (x[0] - x[at]) * (1 / x[at + 1]);
}

static void located_slopes(double x, const double *a, double *slopes)
{
    slopes[0] = -1;
    slopes[1] = (a[0] - x) / a[1];
}

/* What most entries here have in common. */
#define LOCATION_SCALE(id, scale_name)                                                             \
    {                                                                                              \
        .name = #id, .n_arguments = 2,                                                             \
        .arguments = {{"mu", DOMAIN_REAL}, {scale_name, DOMAIN_POSITIVE}},                         \
        .support = {-INFINITY, INFINITY}, .logs = SECOND, .kernel = &id##_kernel_term,             \
        .cdf_slopes = located_slopes, .law = &id##_law,                                            \
    }

TERM(normal_kernel)
{
    double z = standardised(x, 1);
    return located(x, log_x, d, 1, z, -0.5 * z * z - LOG_SQRT_2PI, -z);
}
DEFINE_TERM(normal_kernel, VALUE | FIRST | SECOND);

static double normal_log_cdf(double x, const double *a, enum tail tail)
{
    return pnorm(x, a[0], a[1], tail == TAIL_LOWER, true);
}

static double normal_quantile(double log_p, const double *a, enum tail tail)
{
    return qnorm(log_p, a[0], a[1], tail == TAIL_LOWER, true);
}

static struct moments normal_moments(const double *a)
{
    return (struct moments){a[0], a[1] * a[1]};
}

static double normal_draw(const double *a, struct random *random)
{
    return a[0] + a[1] * random_normal(random);
}

static double normal_stein_kernel(UNUSED double x, const double *a)
{
    return a[1] * a[1];
}

static const struct dist_law normal_law = {normal_log_cdf, normal_quantile, normal_moments,
                                           normal_draw, normal_stein_kernel};
const struct dist dist_normal = LOCATION_SCALE(normal, "sigma");

TERM(lognormal_kernel)
{
    double density = normal_kernel((double[]){log_x[0], x[1], x[2]}, log_x, d);
    d[0] = (d[0] - 1) / x[0];
    return x[0] > 0 ? density - log_x[0] : -INFINITY;
}
DEFINE_TERM(lognormal_kernel, VALUE | FIRST | SECOND);

static void lognormal_slopes(double x, const double *a, double *slopes)
{
    slopes[0] = -x;
    slopes[1] = x * (a[0] - log(x)) / a[1];
}

static double lognormal_log_cdf(double x, const double *a, enum tail tail)
{
    return normal_log_cdf(log(x), a, tail);
}

static double lognormal_quantile(double log_p, const double *a, enum tail tail)
{
    return exp(normal_quantile(log_p, a, tail));
}

static struct moments lognormal_moments(const double *a)
{
    double mean = exp(a[0] + a[1] * a[1] / 2);
    return (struct moments){mean, mean * mean * expm1(a[1] * a[1])};
}

static double lognormal_draw(const double *a, struct random *random)
{
    return exp(normal_draw(a, random));
}

/* Weighting the density by x moves mu up by sigma squared. */
static double lognormal_stein_kernel(double x, const double *a)
{
    double z = (log(x) - a[0]) / a[1];
    double log_gap =
        dist_log_mass(&dist_normal, (struct interval){z - a[1], z}, (double[]){0, 1}, NULL);
    return lognormal_moments(a).mean * exp(log_gap - dlnorm(x, a[0], a[1], true));
}

static const struct dist_law lognormal_law = {lognormal_log_cdf, lognormal_quantile,
                                              lognormal_moments, lognormal_draw,
                                              lognormal_stein_kernel};

const struct dist dist_lognormal = {
    .name = "lognormal",
    .n_arguments = 2,
    .arguments = {{"mu", DOMAIN_REAL}, {"sigma", DOMAIN_POSITIVE}},
    .support = {0, INFINITY},
    .logs = VALUE | SECOND,
    .kernel = &lognormal_kernel_term,
    .cdf_slopes = lognormal_slopes,
    .law = &lognormal_law,
};

TERM(shifted_kernel)
{
    double rest = x[0] > x[3] ? x[0] - x[3] : 1;
    double density =
        lognormal_kernel((double[]){rest, x[1], x[2]}, (double[]){log(rest), 0, log_x[2]}, d);
    d[3] = -d[0];
    return x[0] > x[3] ? density : -INFINITY;
}
DEFINE_TERM(shifted_kernel, VALUE | FIRST | SECOND | THIRD);

static void shifted_slopes(double x, const double *a, double *slopes)
{
    lognormal_slopes(x - a[2], a, slopes);
    slopes[2] = -1;
}

static double shifted_log_cdf(double x, const double *a, enum tail tail)
{
    return lognormal_log_cdf(x - a[2], a, tail);
}

static double shifted_quantile(double log_p, const double *a, enum tail tail)
{
    return a[2] + lognormal_quantile(log_p, a, tail);
}

static struct moments shifted_moments(const double *a)
{
    struct moments rest = lognormal_moments(a);
    return (struct moments){a[2] + rest.mean, rest.variance};
}

static double shifted_stein_kernel(double x, const double *a)
{
    return lognormal_stein_kernel(x - a[2], a);
}

static const struct dist_law shifted_law = {shifted_log_cdf, shifted_quantile, shifted_moments,
                                            NULL, shifted_stein_kernel};

const struct dist dist_shifted_lognormal = {
    .name = "shifted_lognormal",
    .n_arguments = 3,
    .arguments = {{"mu", DOMAIN_REAL}, {"sigma", DOMAIN_POSITIVE}, {"ndt", DOMAIN_NONNEGATIVE}},
    .support = {0, INFINITY},
    .lower_operand = 3,
    .logs = SECOND,
    .kernel = &shifted_kernel_term,
    .cdf_slopes = shifted_slopes,
    .law = &shifted_law,
};

TERM(student_kernel)
{
    double nu = x[1], z = standardised(x, 2), excess = z * z / nu;
    double log_spread = log_1p(excess), weight = (nu + 1) / (nu + z * z);
    d[1] = 0.5 * (weight * excess - log_spread);
    return located(x, log_x, d, 2, z, -0.5 * (nu + 1) * log_spread, -weight * z);
}
DEFINE_TERM(student_kernel, VALUE | FIRST | SECOND | THIRD);

TERM(student_normaliser)
{
    double half = x[1] / 2, upper_slope, lower_slope, log_ratio = log_1p(1 / x[1]);
    double rest = log_gamma_rest(half + 0.5, &upper_slope) - log_gamma_rest(half, &lower_slope);
    d[1] = 0.5 * (upper_slope - lower_slope + log_ratio - 1 / x[1]);
    return rest + (half + 0.5) * log_ratio - 0.5 - LOG_SQRT_2PI;
}
DEFINE_TERM(student_normaliser, FIRST);

static void student_slopes(double x, const double *a, double *slopes)
{
    located_slopes(x, a + 1, slopes + 1);
}

static double student_log_cdf(double x, const double *a, enum tail tail)
{
    return pt((x - a[1]) / a[2], a[0], tail == TAIL_LOWER, true);
}

/* Below one degree of freedom, qt bisects on the lower tail's p, which is blind to the upper. */
static double student_quantile(double log_p, const double *a, enum tail tail)
{
    bool past_median = log_p > -M_LN2;
    double z = qt(past_median ? log_complement(log_p) : log_p, a[0], true, true);
    return a[1] + a[2] * (past_median == (tail == TAIL_LOWER) ? -z : z);
}

static struct moments student_moments(const double *a)
{
    if (a[0] <= 1)
        return (struct moments){NAN, NAN};
    return (struct moments){a[1], a[0] > 2 ? a[2] * a[2] * a[0] / (a[0] - 2) : INFINITY};
}

static double student_draw(const double *a, struct random *random)
{
    double spread = sqrt(a[0] / 2) * exp(-variate_log_gamma(a[0] / 2, random) / 2);
    return a[1] + a[2] * spread * random_normal(random);
}

static double student_stein_kernel(double x, const double *a)
{
    return (a[0] * a[2] * a[2] + (x - a[1]) * (x - a[1])) / (a[0] - 1);
}

static const struct dist_law student_law = {student_log_cdf, student_quantile, student_moments,
                                            student_draw, student_stein_kernel};

const struct dist dist_student_t = {
    .name = "student_t",
    .n_arguments = 3,
    .arguments = {{"nu", DOMAIN_POSITIVE}, {"mu", DOMAIN_REAL}, {"sigma", DOMAIN_POSITIVE}},
    .support = {-INFINITY, INFINITY},
    .logs = THIRD,
    .kernel = &student_kernel_term,
    .normaliser = &student_normaliser_term,
    .cdf_slopes = student_slopes,
    .law = &student_law,
};

TERM(cauchy_kernel)
{
    double z = standardised(x, 1), spread = 1 + z * z;
    return located(x, log_x, d, 1, z, -log(M_PI * spread), -2 * z / spread);
}
DEFINE_TERM(cauchy_kernel, VALUE | FIRST | SECOND);

static double cauchy_log_cdf(double x, const double *a, enum tail tail)
{
    return pcauchy(x, a[0], a[1], tail == TAIL_LOWER, true);
}

static double cauchy_quantile(double log_p, const double *a, enum tail tail)
{
    return qcauchy(log_p, a[0], a[1], tail == TAIL_LOWER, true);
}

static struct moments cauchy_moments(UNUSED const double *a)
{
    return (struct moments){NAN, NAN};
}

static const struct dist_law cauchy_law = {
    .log_cdf = cauchy_log_cdf, .quantile = cauchy_quantile, .moments = cauchy_moments};
const struct dist dist_cauchy = LOCATION_SCALE(cauchy, "sigma");

TERM(double_exponential_kernel)
{
    double z = standardised(x, 1);
    return located(x, log_x, d, 1, z, -fabs(z) - M_LN2, z == 0 ? 0 : -copysign(1, z));
}
DEFINE_TERM(double_exponential_kernel, VALUE | FIRST | SECOND);

static double double_exponential_log_cdf(double x, const double *a, enum tail tail)
{
    return log_in_tail(-fabs(x - a[0]) / a[1] - M_LN2, x < a[0] ? TAIL_LOWER : TAIL_UPPER, tail);
}

static double double_exponential_quantile(double log_p, const double *a, enum tail tail)
{
    double z = log_p < -M_LN2 ? log_p + M_LN2 : -log_complement(log_p) - M_LN2;
    return a[0] + a[1] * (tail == TAIL_LOWER ? z : -z);
}

static struct moments double_exponential_moments(const double *a)
{
    return (struct moments){a[0], 2 * a[1] * a[1]};
}

static double double_exponential_stein_kernel(double x, const double *a)
{
    return a[1] * (a[1] + fabs(x - a[0]));
}

static const struct dist_law double_exponential_law = {
    double_exponential_log_cdf, double_exponential_quantile, double_exponential_moments, NULL,
    double_exponential_stein_kernel};
const struct dist dist_double_exponential = LOCATION_SCALE(double_exponential, "sigma");

TERM(logistic_kernel)
{
    double z = standardised(x, 1);
    struct chance below = chance_from_logit(z);
    return located(x, log_x, d, 1, z, below.log_p + below.log_q, below.q - below.p);
}
DEFINE_TERM(logistic_kernel, VALUE | FIRST | SECOND);

static double logistic_log_cdf(double x, const double *a, enum tail tail)
{
    return plogis(x, a[0], a[1], tail == TAIL_LOWER, true);
}

static double logistic_quantile(double log_p, const double *a, enum tail tail)
{
    return qlogis(log_p, a[0], a[1], tail == TAIL_LOWER, true);
}

static struct moments logistic_moments(const double *a)
{
    return (struct moments){a[0], a[1] * a[1] * M_PI * M_PI / 3};
}

static const struct dist_law logistic_law = {
    .log_cdf = logistic_log_cdf, .quantile = logistic_quantile, .moments = logistic_moments};
const struct dist dist_logistic = LOCATION_SCALE(logistic, "sigma");

TERM(gumbel_kernel)
{
    double z = standardised(x, 1), hazard = exp_bounded(-z);
    return located(x, log_x, d, 1, z, -z - hazard, hazard - 1);
}
DEFINE_TERM(gumbel_kernel, VALUE | FIRST | SECOND);

static double gumbel_log_cdf(double x, const double *a, enum tail tail)
{
    return hazard_log_tail((a[0] - x) / a[1], tail == TAIL_LOWER);
}

static double gumbel_quantile(double log_p, const double *a, enum tail tail)
{
    return a[0] - a[1] * hazard_log_quantile(log_p, tail == TAIL_LOWER);
}

static struct moments gumbel_moments(const double *a)
{
    const double euler_gamma = 0.57721566490153286;
    return (struct moments){a[0] + euler_gamma * a[1], a[1] * a[1] * M_PI * M_PI / 6};
}

static const struct dist_law gumbel_law = {
    .log_cdf = gumbel_log_cdf, .quantile = gumbel_quantile, .moments = gumbel_moments};
const struct dist dist_gumbel = LOCATION_SCALE(gumbel, "beta");
