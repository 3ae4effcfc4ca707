/* Any distribution within a range: its mass, and the quantiles, draws and mean given that range. */
#include "base/arena.h"
#include "dist/domain.h"
#include "dist/entry.h"
#include "num/scalar.h"

#include <float.h>
#include <string.h>

/* The event below < X <= above, measured in the tail where its ends have most digits. */
struct slice {
    const struct dist *dist;
    const double *arguments;
    struct interval range; /* within the support; whole numbers if discrete */
    double below, above;   /* infinite where the range cuts nothing off */
    enum tail tail;
    double log_outer; /* the mass in that tail beyond the slice */
    double log_mass;
    bool thin; /* too thin for a difference of CDFs, so its mass comes from the density */
    double thin_slopes[DIST_ARGUMENTS];
};

static double log_subtract(double log_a, double log_b)
{
    return log_a <= log_b ? -INFINITY : log_a + log_complement(log_b - log_a);
}

/* Add up the density over a few counts, or by Gauss's two-point rule where it is nearly level. */
static void measure_thin(struct slice *s)
{
    enum { MOST_NODES = 64 };
    const double level = 1e-3;
    bool discrete = s->dist->discrete;
    double width = s->range.upper - s->range.lower, spacing = discrete ? 1 : width / sqrt(3);
    double n_nodes = discrete ? width + 1 : 2;
    if (!(n_nodes >= 1 && n_nodes <= MOST_NODES && spacing > 0 && isfinite(width)))
        return;
    double first = s->range.lower + (discrete ? 0 : (width - spacing) / 2);
    double logs[MOST_NODES] = {0}, partials[MOST_NODES][DIST_OPERANDS] = {0};
    for (size_t i = 0; i < n_nodes; i++)
        logs[i] = dist_log_density(s->dist, first + i * spacing, s->arguments, partials[i]);
    if (!discrete && !(fabs(logs[0] - logs[1]) < level))
        return;
    double log_total = log_sum_exp(n_nodes, logs);
    s->thin = true;
    s->log_mass = log_total + (discrete ? 0 : log(width / 2));
    for (size_t i = 0; i < n_nodes; i++)
        for (size_t j = 0; j < DIST_ARGUMENTS && isfinite(logs[i]); j++)
            s->thin_slopes[j] += exp(logs[i] - log_total) * partials[i][j + 1];
}

static struct slice slice_of(const struct dist *dist, struct interval range,
                             const double *arguments)
{
    const double log_thin_share = -8;
    struct interval support = dist_support(dist, arguments);
    if (dist->discrete)
        range = (struct interval){ceil(range.lower), floor(range.upper)};
    struct slice s = {.dist = dist,
                      .arguments = arguments,
                      .range = interval_meet(range, support),
                      .below = -INFINITY,
                      .above = INFINITY,
                      .tail = TAIL_LOWER};
    if (range.lower > support.lower)
        s.below = range.lower - dist->discrete;
    if (range.upper < support.upper)
        s.above = range.upper;
    if (s.above < INFINITY)
        s.log_outer = dist_log_cdf(dist, s.below, arguments, TAIL_LOWER);
    if (s.above == INFINITY || s.log_outer > -M_LN2) {
        s.tail = TAIL_UPPER;
        s.log_outer = dist_log_cdf(dist, s.above, arguments, TAIL_UPPER);
    }
    double inner_end = s.tail == TAIL_LOWER ? s.above : s.below;
    s.log_mass = log_subtract(dist_log_cdf(dist, inner_end, arguments, s.tail), s.log_outer);
    if (s.log_mass < s.log_outer + log_thin_share)
        measure_thin(&s);
    return s;
}

/* The density at one end of a slice, over the slice's mass. */
static double relative_density(const struct slice *s, double end)
{
    return isinf(end) ? 0 : exp(dist_log_density(s->dist, end, s->arguments, NULL) - s->log_mass);
}

/* A shape a sets the distribution's place to within about sqrt(a), so the step follows that. */
static double slope_by_differences(const struct slice *s, struct interval range, size_t argument)
{
    double moved[DIST_ARGUMENTS], at = s->arguments[argument], step = 2e-5 * at / sqrt(1 + at);
    memcpy(moved, s->arguments, s->dist->n_arguments * sizeof *moved);
    step = fmax(step, 4 * DBL_EPSILON * at);
    double high = moved[argument] = at + step;
    double rise = slice_of(s->dist, range, moved).log_mass;
    double low = moved[argument] = at - step;
    return (rise - slice_of(s->dist, range, moved).log_mass) / (high - low);
}

/* Add one end's part to the slopes; those without a closed form become NaN. */
static void add_end(const struct slice *s, double end, double weight, double *slopes)
{
    if (weight == 0)
        return;
    double per_density[DIST_ARGUMENTS] = {NAN, NAN, NAN};
    if (s->dist->cdf_slopes)
        s->dist->cdf_slopes(end, s->arguments, per_density);
    for (size_t j = 0; j < DIST_ARGUMENTS; j++)
        slopes[j] += weight * per_density[j];
}

double dist_log_mass(const struct dist *dist, struct interval range, const double *arguments,
                     struct mass_partials *partials)
{
    struct slice s = slice_of(dist, range, arguments);
    if (!partials)
        return s.log_mass;
    *partials = (struct mass_partials){.wanted = partials->wanted};
    if (!isfinite(s.log_mass))
        return s.log_mass;
    double at_lower = relative_density(&s, s.below), at_upper = relative_density(&s, s.above);
    double slopes[DIST_ARGUMENTS] = {0};
    add_end(&s, s.below, -at_lower, slopes);
    add_end(&s, s.above, at_upper, slopes);
    if (s.thin)
        memcpy(slopes, s.thin_slopes, sizeof slopes);
    for (size_t j = 0; j < dist->n_arguments; j++)
        if (partials->wanted >> j & 1 && dist->arguments[j].domain != DOMAIN_COUNT)
            partials->arguments[j] =
                isnan(slopes[j]) ? slope_by_differences(&s, range, j) : slopes[j];
    if (!dist->discrete) {
        partials->lower = -at_lower;
        partials->upper = at_upper;
    }
    return s.log_mass;
}

/* The point that has this share of the slice between it and the slice's end in its tail. */
static double slice_point(const struct slice *s, double log_share)
{
    if (!isfinite(s->log_mass))
        return NAN;
    double log_p = fmin(0, logspace_add(s->log_outer, log_share + s->log_mass));
    double x = dist_quantile(s->dist, log_share == -INFINITY ? s->log_outer : log_p, s->arguments,
                             s->tail);
    return fmin(fmax(x, s->range.lower), s->range.upper);
}

/* The same from either end. A slice that spans the middle has digits only in that end's tail. */
static double slice_quantile(const struct slice *s, double log_share, enum tail tail)
{
    struct slice turned = *s;
    turned.tail = tail;
    turned.log_outer =
        dist_log_cdf(s->dist, tail == TAIL_LOWER ? s->below : s->above, s->arguments, tail);
    return logspace_add(turned.log_outer, log_share + s->log_mass) < -M_LN2
               ? slice_point(&turned, log_share)
               : slice_point(s, log_in_tail(log_share, tail, s->tail));
}

static bool cuts_support(const struct dist *dist, struct interval range, const double *arguments)
{
    struct interval support = dist_support(dist, arguments);
    return range.lower > support.lower || range.upper < support.upper;
}

double dist_truncated_quantile(const struct dist *dist, double p, struct interval range,
                               const double *arguments)
{
    struct slice s = slice_of(dist, range, arguments);
    return p >= 0 && p <= 1 ? slice_point(&s, s.tail == TAIL_LOWER ? log(p) : log1p(-p)) : NAN;
}

double dist_truncated_log_quantile(const struct dist *dist, double log_p, struct interval range,
                                   const double *arguments, enum tail tail)
{
    if (!cuts_support(dist, range, arguments))
        return dist_quantile(dist, log_p, arguments, tail);
    struct slice s = slice_of(dist, range, arguments);
    return log_p <= 0 ? slice_quantile(&s, log_p, tail) : NAN;
}

double dist_truncated_draw(const struct dist *dist, struct interval range, const double *arguments,
                           struct random *random)
{
    /* Most ranges hold most of the mass, and a plain draw costs far less than a quantile. */
    for (int attempt = 0; attempt < 4; attempt++) {
        double x = dist_draw(dist, arguments, random);
        if (interval_holds(range, x))
            return x;
    }
    return dist_truncated_quantile(dist, random_uniform(random), range, arguments);
}

static double mean_by_stein(const struct slice *s, double mean)
{
    double room[DIST_ARGUMENTS];
    const double *a = dist_law_arguments(s->dist, s->arguments, room);
    if (isfinite(s->below))
        mean += s->dist->law->stein_kernel(s->below, a) * relative_density(s, s->below);
    if (isfinite(s->above))
        mean -= s->dist->law->stein_kernel(s->above, a) * relative_density(s, s->above);
    return mean;
}

/* Add a weighted point to running moments; the variance is yet to be divided by the mass. */
static void add_point(struct moments *sums, double *mass, double x, double weight)
{
    if (!isfinite(x) || !(weight > 0))
        return;
    double gap = x - sums->mean, before = *mass;
    *mass += weight;
    sums->mean += gap * (weight / *mass);
    sums->variance += gap * weight * gap * (before / *mass);
}

static struct moments moments_by_sum(const struct slice *s, double first, size_t count)
{
    struct moments sums = {0};
    double mass = 0;
    for (size_t i = 0; i < count; i++)
        add_point(&sums, &mass, i, relative_density(s, first + i));
    return (struct moments){first + sums.mean, sums.variance / mass};
}

/* Integrals of the quantile function by the tanh-sinh rule, which copes with its poles. It runs
 * from the middle outward, so that the running mean never has to come back from a pole. `error` is
 * how far every second node alone differs, or what the outermost add if that is more. */
static struct moments moments_by_rule(const struct slice *s, struct moments *error)
{
    enum { NODES_A_SIDE = 36 };
    struct moments sums = {0}, halved = {0}, inner = {0};
    double mass = 0, halved_mass = 0;
    for (int i = 0; i <= NODES_A_SIDE; i = i > 0 ? -i : 1 - i) {
        struct chance share = chance_from_logit(M_PI * sinh(i / 8.0));
        double x = slice_point(s, share.log_p), weight = cosh(i / 8.0) * share.p * share.q;
        inner = i == NODES_A_SIDE ? sums : inner;
        add_point(&sums, &mass, x, weight);
        if (i % 2 == 0)
            add_point(&halved, &halved_mass, x, weight);
    }
    struct moments found = {sums.mean, sums.variance / mass};
    error->mean = fmax(fabs(found.mean - halved.mean), fabs(found.mean - inner.mean));
    error->variance = fmax(fabs(found.variance - halved.variance / halved_mass),
                           found.variance - inner.variance / mass);
    return found;
}

struct power {
    const struct slice *slice;
    double centre;
    int order;
};

/* At the point with these log odds of the slice. A far one's square alone could overflow. */
static double weighted_power(double logit, void *context)
{
    const struct power *power = context;
    double log_share = -log1pexp(fabs(logit));
    double gap = slice_quantile(power->slice, log_share, logit < 0 ? TAIL_LOWER : TAIL_UPPER) -
                 power->centre;
    if (power->order == 1 && fabs(gap) > 1e150)
        return NAN; /* some laws work with the square */
    double size = exp(power->order * log(fabs(gap)) + 2 * log_share + fabs(logit));
    return power->order == 1 ? copysign(size, gap) : size;
}

/* E[(X - centre)^order] by adaptive quadrature, for tails that are too heavy for the rule. */
static double moment_about(const struct slice *s, double centre, int order)
{
    const double cuts[] = {-40, -10, 0, 10, 40}, limits[] = {-700, 700};
    struct scalar_function f = {weighted_power, &(struct power){s, centre, order}};
    return scalar_open_integral(scalar_as_batch(&f), LENGTH(cuts), cuts, limits);
}

/* The rule's error is about the square of the one that it shows. Its variance is left unchecked
 * unless that is wanted. The steps of a wide count do not let the adaptive one settle. */
static struct moments moments_by_quadrature(const struct slice *s, bool with_variance)
{
    const double settled = 1e-6;
    struct moments error, found = moments_by_rule(s, &error);
    if (s->dist->discrete)
        return found;
    if (!(error.mean <= settled * fabs(found.mean - slice_point(s, -1)))) {
        double median = slice_point(s, -M_LN2);
        found.mean = median + moment_about(s, median, 1);
        error.variance = INFINITY;
    }
    if (with_variance && !(error.variance <= settled * found.variance))
        found.variance = moment_about(s, found.mean, 2);
    return found;
}

static struct moments slice_moments(const struct slice *s, bool with_variance)
{
    enum { MOST_TERMS = 100000 };
    const double log_negligible = -36;
    if (s->dist->discrete) {
        double one_end = slice_point(s, log_negligible);
        double other = s->tail == TAIL_UPPER ? s->range.lower : s->range.upper;
        if (fabs(one_end - other) < MOST_TERMS)
            return moments_by_sum(s, fmin(one_end, other), fabs(one_end - other) + 1);
    }
    return moments_by_quadrature(s, with_variance);
}

double dist_truncated_mean(const struct dist *dist, struct interval range, const double *arguments)
{
    const double log_small_mass = -10, most_cancelled = 1e-5;
    double mean = dist_moments(dist, arguments).mean;
    if (!cuts_support(dist, range, arguments))
        return mean;
    struct slice s = slice_of(dist, range, arguments);
    if (!isfinite(s.log_mass))
        return NAN;
    if (!isfinite(mean) && (isinf(s.range.lower) || isinf(s.range.upper)))
        return isinf(s.range.lower) ? -INFINITY : INFINITY;
    bool has_form = isfinite(mean) && dist->law->stein_kernel && s.log_mass > log_small_mass;
    double found = has_form ? mean_by_stein(&s, mean) : NAN;
    return fabs(found) >= most_cancelled * fabs(mean) ? found : slice_moments(&s, false).mean;
}

double dist_truncated_variance(const struct dist *dist, struct interval range,
                               const double *arguments)
{
    double variance = dist_moments(dist, arguments).variance;
    if (!cuts_support(dist, range, arguments))
        return variance;
    struct slice s = slice_of(dist, range, arguments);
    if (!isfinite(s.log_mass))
        return NAN;
    if (!isfinite(variance) && (isinf(s.range.lower) || isinf(s.range.upper)))
        return INFINITY;
    return slice_moments(&s, true).variance;
}
