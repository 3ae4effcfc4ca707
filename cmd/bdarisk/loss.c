#include "bdarisk/loss.h"

#include "base/simd.h"
#include "calc/loss.h"
#include "dist/entry.h"
#include "num/scalar.h"
#include "num/sort.h"
#include "num/vector.h"

bool loss_parse(struct arena *arena, const char *text, struct loss *loss, struct status *status)
{
    static const char *const names[] = {"squared", "weighted", "absolute"};
    for (loss->kind = 0; loss->kind < LENGTH(names); loss->kind++)
        if (text_equal(text, names[loss->kind]))
            return true;
    if (written_is_call(text, "zero_one"))
        return loss_tolerance(arena, text, &loss->tolerance, status);
    loss->kind = LOSS_WRITTEN;
    const char *list = "theta,a";
    if (!(text = loss_expression(arena, text, "a", status)) ||
        !written_compile(arena, text, list, NAMED_LOSSES ",weighted", status))
        return false;
    struct strings inputs = text_split(arena, list, ',');
    if (!(loss->written = batch_new(arena, &inputs, text, status)))
        return false;
    loss->breaks = breaks_new(arena, &inputs, text);
    return true;
}

void loss_add_breaks(const struct loss *loss, const double *theta, const double *a,
                     struct points grid, size_t most, struct points *cuts)
{
    if (loss->kind != LOSS_WRITTEN)
        return;
    size_t count;
    const struct break_point *found =
        breaks_find(loss->breaks, (const double *[]){theta, a}, grid.count, grid.values, &count);
    for (size_t i = 0; i < count && cuts->count < most; i++)
        vector_insert(&cuts->count, cuts->values, found[i].x);
}

/* For many values of theta and one estimate, or the other way about. */
static void written_losses(const struct loss *loss, size_t count, const double *theta,
                           const double *a, bool many_thetas, double *losses)
{
    size_t n_feeds;
    struct feed *feeds = batch_feeds(loss->written, &n_feeds);
    for (struct feed *feed = feeds; feed < feeds + n_feeds; feed++)
        *feed =
            feed->name ? (struct feed){1, a, !many_thetas} : (struct feed){0, theta, many_thetas};
    batch_run(loss->written, count, losses);
}

double loss_at(const struct loss *loss, double theta, double a)
{
    const double *v = loss->variance, rounding = 1 + 1e-12;
    double written;
    switch (loss->kind) {
    case LOSS_SQUARED:
        return (a - theta) * (a - theta);
    case LOSS_WEIGHTED:
        return (a - theta) * (a - theta) / (v[0] + theta * (v[1] + theta * v[2]));
    case LOSS_ABSOLUTE:
        return fabs(a - theta);
    case LOSS_ZERO_ONE:
        return fabs(a - theta) > loss->tolerance * rounding;
    default:
        written_losses(loss, 1, &theta, &a, true, &written);
        return written;
    }
}

static double mean_error(double theta, bool squared, size_t count, const double *estimates,
                         const double *masses)
{
    double total = 0;
    SIMD_SUM(total)
    for (size_t i = 0; i < count; i++) {
        double error = fabs(estimates[i] - theta);
        total += masses[i] * error * (squared ? error : 1);
    }
    return total;
}

double loss_mean(const struct loss *loss, double theta, size_t count, const double *estimates,
                 const double *masses)
{
    if (loss->kind == LOSS_SQUARED || loss->kind == LOSS_ABSOLUTE)
        return mean_error(theta, loss->kind == LOSS_SQUARED, count, estimates, masses);
    double total = 0, losses[BLOCK];
    bool written = loss->kind == LOSS_WRITTEN;
    for (size_t i = 0; i < count; i++) {
        if (written && i % BLOCK == 0)
            written_losses(loss, MIN(BLOCK, count - i), &theta, estimates + i, false, losses);
        if (masses[i] > 0)
            total += masses[i] * (written ? losses[i % BLOCK] : loss_at(loss, theta, estimates[i]));
    }
    return total;
}

static double tail(const struct belief *belief, double x, enum tail side)
{
    return exp(dist_log_cdf(belief->law, x, belief->arguments, side));
}

/* The square of an error, times the mean of 1 / theta, which is this ratio or else infinite. */
static double times_inverse(double error, double numerator, double denominator)
{
    return error == 0 ? 0 : denominator > 0 ? error * error * numerator / denominator : INFINITY;
}

/* For a proportion, (a - t)^2 / (t (1 - t)) = a^2 / t + (1 - a)^2 / (1 - t) - 1. */
static double expected_weighted(const struct belief *belief, double a)
{
    double first = belief->arguments[0], second = belief->arguments[1];
    if (belief->law == &dist_gamma)
        return times_inverse(a, second, first - 1) + first / second - 2 * a;
    return times_inverse(a, first + second - 1, first - 1) +
           times_inverse(1 - a, first + second - 1, second - 1) - 1;
}

static double expected_absolute(const struct belief *belief, double mean, double a)
{
    const struct dist *law = belief->law;
    if (a <= law->support.lower || a >= law->support.upper)
        return fabs(a - mean);
    return (a - mean) * (2 * tail(belief, a, TAIL_LOWER) - 1) +
           2 * law->law->stein_kernel(a, belief->arguments) *
               exp(dist_log_density(law, a, belief->arguments, NULL));
}

struct prospect {
    const struct loss *loss;
    const struct belief *belief;
    struct dist_fixed density;
    double a;
    double offset; /* taken off the loss in its integral */
};

static void weighted_losses(size_t count, const double *theta, double *values, void *context)
{
    const struct prospect *prospect = context;
    const struct belief *belief = prospect->belief;
    const struct operand operands[DIST_OPERANDS] = {
        {theta, .per_row = true}, {.values = belief->arguments}, {.values = belief->arguments + 1}};
    double log_densities[INTEGRAL_NODES];
    dist_log_density_block(belief->law, count, operands, NULL, log_densities);
    written_losses(prospect->loss, count, theta, &prospect->a, true, values);
    for (size_t i = 0; i < count; i++) {
        double density = exp(log_densities[i]);
        values[i] = density > 0 ? density * (values[i] - prospect->offset) : 0;
    }
}

static double within_support(const struct belief *belief, double x)
{
    return fmin(fmax(x, belief->law->support.lower), belief->law->support.upper);
}

static struct prospect prospect_new(const struct loss *loss, const struct belief *belief, double a)
{
    return (struct prospect){loss, belief, dist_fix(belief->law, belief->arguments, WHOLE_LINE), a,
                             0};
}

/* Whether the integrand grows like one over the distance from an end, or faster. Quadrature cannot
 * tell when the multiple is small. */
static bool diverges(struct prospect *prospect, double end, double inwards)
{
    const double far = 0x1p-44, near = 0x1p-50;
    double values[2];
    weighted_losses(2, (double[]){end + inwards * near, end + inwards * far}, values, prospect);
    return near * values[0] > 0.999 * far * fabs(values[1]);
}

static double expected_written(const struct loss *loss, const struct belief *belief,
                               struct moments moments, double a)
{
    bool normal = belief->law == &dist_normal, bounded = belief->law == &dist_beta;
    double mean = moments.mean, sd = sqrt(moments.variance);
    double room = normal ? INFINITY : bounded ? fmin(mean, 1 - mean) : mean;
    double far = 30 * sd + 40 * sd * sd / room; /* the second term is for skew */
    double places[MOST_CUTS], grid[INTEGRAL_NODES];
    struct points cuts = {0, places};
    const double usual[] = {mean - far, mean - 7 * sd, a, mean + 7 * sd, mean + far};
    for (size_t i = 0; i < LENGTH(usual); i++)
        vector_insert(&cuts.count, places,
                      within_support(belief, fmin(fmax(usual[i], mean - far), mean + far)));
    double first = places[0], last = places[cuts.count - 1];
    const size_t n_steps = LENGTH(grid) - 1;
    for (size_t i = 0; i < LENGTH(grid); i++)
        grid[i] = first + (last - first) * (double)i / (double)n_steps;
    loss_add_breaks(loss, NULL, &a, (struct points){LENGTH(grid), grid}, MOST_CUTS, &cuts);

    /* A shape below 1 gives the density a pole, which is tamed if the loss is made 0 there. */
    struct prospect prospect = prospect_new(loss, belief, a);
    for (int end = 0; !normal && end <= bounded; end++) {
        if (belief->arguments[end] < 1 && isfinite(loss_at(loss, end, a)))
            prospect.offset = loss_at(loss, end, a);
        else if (!isfinite(loss_at(loss, end, a)) && diverges(&prospect, end, end ? -1 : mean))
            return INFINITY;
    }
    /* Past these the density underflows. A finite end is taken in at once. */
    double farthest = UNDERFLOW_SCORE * sd + UNDERFLOW_SCORE * UNDERFLOW_SCORE / 2 * sd * sd / room;
    double limits[] = {within_support(belief, mean - farthest),
                       within_support(belief, mean + farthest)};
    return prospect.offset + scalar_open_integral((struct scalar_batch){weighted_losses, &prospect},
                                                  cuts.count, places, limits);
}

double loss_expected(const struct loss *loss, const struct belief *belief, double a)
{
    struct moments moments = dist_moments(belief->law, belief->arguments);
    double squared = moments.variance + (a - moments.mean) * (a - moments.mean);
    switch (loss->kind) {
    case LOSS_SQUARED:
        return squared;
    case LOSS_WEIGHTED:
        return belief->law == &dist_normal ? squared / loss->variance[0]
                                           : expected_weighted(belief, a);
    case LOSS_ABSOLUTE:
        return expected_absolute(belief, moments.mean, a);
    case LOSS_ZERO_ONE:
        return tail(belief, a - loss->tolerance, TAIL_LOWER) +
               tail(belief, a + loss->tolerance, TAIL_UPPER);
    default:
        return expected_written(loss, belief, moments, a);
    }
}

static double density_lean(double a, void *context, double *slope)
{
    const struct prospect *prospect = context;
    double tolerance = prospect->loss->tolerance, left, right;
    double lean = dist_fixed_log_density(&prospect->density, a - tolerance, &left) -
                  dist_fixed_log_density(&prospect->density, a + tolerance, &right);
    *slope = left - right;
    return lean;
}

/* The centre of the most probable interval that is twice the tolerance wide. */
static double modal_centre(struct prospect *prospect, double mean, double shape, double other)
{
    double lowest = prospect->loss->tolerance;
    double highest = prospect->belief->law->support.upper - lowest;
    if (lowest >= highest)
        return 0.5;
    if (fmin(shape, other) <= 1)
        return shape <= other ? lowest : highest;
    return scalar_newton(density_lean, prospect, lowest, highest, mean);
}

static double expected_at(double a, void *context)
{
    const struct prospect *prospect = context;
    return loss_expected(prospect->loss, prospect->belief, a);
}

/* Look ever further from the mean, which finds the estimate even for another scale than theta's. */
static double search_best(struct prospect *prospect, struct moments moments)
{
    static const double distances[] = {-1e6, -1e3, -30, -8, -3, -1, 0, 1, 3, 8, 30, 1e3, 1e6};
    enum { COUNT = LENGTH(distances) + 2 };
    double points[COUNT] = {0, 1}, values[COUNT]; /* only an end may give a finite loss */
    for (size_t i = 0; i < LENGTH(distances); i++)
        points[i + 2] = moments.mean + distances[i] * sqrt(moments.variance);
    sort_doubles(COUNT, points);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = fmin(expected_at(points[i], prospect), INFINITY);
    double a = scalar_minimum((struct scalar_function){expected_at, prospect}, COUNT, points,
                              values, (struct extremum){NAN, INFINITY})
                   .at;
    return a > points[0] && a < points[COUNT - 1] ? a : NAN;
}

double loss_best(const struct loss *loss, const struct belief *belief)
{
    bool bounded = belief->law == &dist_beta, normal = belief->law == &dist_normal;
    double shape = belief->arguments[0], other = bounded ? belief->arguments[1] : INFINITY;
    if (!normal && fmin(shape, other) <= 0)
        return shape > 0;
    struct moments moments = dist_moments(belief->law, belief->arguments);
    if (loss->kind == LOSS_SQUARED || (normal && loss->kind != LOSS_WRITTEN))
        return moments.mean;
    if (loss->kind == LOSS_ABSOLUTE)
        return dist_quantile(belief->law, -M_LN2, belief->arguments, TAIL_LOWER);
    if (loss->kind == LOSS_WEIGHTED)
        return fmin(shape, other) <= 1
                   ? shape > other
                   : (shape - 1) / (bounded ? shape + other - 2 : belief->arguments[1]);
    struct prospect prospect = prospect_new(loss, belief, NAN);
    return loss->kind == LOSS_ZERO_ONE ? modal_centre(&prospect, moments.mean, shape, other)
                                       : search_best(&prospect, moments);
}
