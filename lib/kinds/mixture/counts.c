/* A column of Poisson or Bernoulli components, under the conjugate gamma or beta prior. Either has
 * a log density of slope x + level, and a posterior with two shapes. */
#include "base/simd.h"
#include "kinds/mixture/component-family.h"

#include "dist/variate.h"
#include "model/concentration.h"
#include "num/special.h"
#include "num/vector.h"

#include <float.h>

enum { COUNT, TOTAL, N_STATISTICS, MEAN = N_STATISTICS, SLOPE, LEVEL, CELL_SIZE };

/* Past this total, rounding would show in a cluster's log likelihood. */
static const double MOST_TOTAL = 1e12;

static bool is_poisson(const struct facet *facet)
{
    return facet->methods == &facet_poisson;
}

/* Of a gamma, the shape and the rate. */
struct shapes {
    double a, b;
};

static struct shapes posterior(const struct facet *facet, const double *cell)
{
    double rest = is_poisson(facet) ? cell[COUNT] : fmax(cell[COUNT] - cell[TOTAL], 0);
    return (struct shapes){facet->prior[0] + cell[TOTAL], facet->prior[1] + rest};
}

/* The slope is the log of the mean, or its logit. */
static void set_slope(const struct facet *facet, double *cell, double slope)
{
    double bound = exp_bound;
    cell[SLOPE] = slope = fmax(-bound, fmin(slope, bound));
    cell[MEAN] = is_poisson(facet) ? exp(slope) : inv_logit(slope);
    cell[LEVEL] = is_poisson(facet) ? -cell[MEAN] : -log_1p_exp(slope);
}

static void gather(const struct facet *facet, double *cell, struct data_points points,
                   const double *weights)
{
    (void)facet;
    size_t n = points.count;
    cell[COUNT] += weights ? vector_sum(n, weights) : (double)n;
    cell[TOTAL] += weights ? vector_dot(n, points.x, weights) : vector_sum(n, points.x);
}

static void blend(const struct facet *facet, double *cell, double keep, const double *other,
                  double share)
{
    (void)facet;
    for (size_t i = 0; i < N_STATISTICS; i++)
        cell[i] = keep * cell[i] + share * other[i];
}

static void add_densities(const struct facet *facet, const double *cell, struct data_points points,
                          double *out)
{
    (void)facet;
    double slope = cell[SLOPE], level = cell[LEVEL];
    SIMD
    for (size_t i = 0; i < points.count; i++)
        out[i] += slope * points.x[i] + level;
}

static double log_likelihood(const struct facet *facet, const double *cell)
{
    (void)facet;
    return cell[TOTAL] * cell[SLOPE] + cell[COUNT] * cell[LEVEL];
}

static void propose(const struct facet *facet, double *cell, struct random *random)
{
    struct shapes shapes = posterior(facet, cell);
    set_slope(facet, cell,
              is_poisson(facet) ? variate_log_gamma(shapes.a, random) - log(shapes.b)
                                : variate_beta_logit(shapes.a, shapes.b, random));
}

static double log_marginal(const struct facet *facet, const double *cell)
{
    double a = facet->prior[0], b = facet->prior[1], n = cell[COUNT], total = cell[TOTAL];
    return log_rising(a, total) + (is_poisson(facet)
                                       ? -a * log1p(n / b) - total * log(b + n)
                                       : log_rising(b, fmax(n - total, 0)) - log_rising(a + b, n));
}

static double log_ratio(const struct facet *facet, const double *source, const double *cell)
{
    return source[TOTAL] * cell[SLOPE] + source[COUNT] * cell[LEVEL] - log_marginal(facet, source);
}

static void perturb(const struct facet *facet, size_t n, struct cluster *const *clusters,
                    struct random *random)
{
    for (size_t k = 0; k < n; k++)
        propose(facet, clusters[k]->cells + facet->offset, random);
}

static bool update(const struct facet *facet, size_t n, struct cluster *const *clusters,
                   struct random *random)
{
    perturb(facet, n, clusters, random);
    return true;
}

/* At the posterior mean, which for Bernoulli rows is the predictive distribution itself. */
static void estimate(const struct facet *facet, double *cell)
{
    struct shapes shapes = posterior(facet, cell);
    cell[MEAN] = shapes.a / (is_poisson(facet) ? shapes.b : shapes.a + shapes.b);
    cell[SLOPE] = log(shapes.a / shapes.b);
    cell[LEVEL] = is_poisson(facet) ? -cell[MEAN] : log(shapes.b / (shapes.a + shapes.b));
}

static void seat(const struct facet *facet, double *cell, const double *x, size_t stride,
                 double sign)
{
    (void)stride;
    cell[COUNT] += sign;
    cell[TOTAL] += sign * *x;
    if (!is_poisson(facet)) {
        estimate(facet, cell);
        return;
    }
    struct shapes shapes = posterior(facet, cell);
    cell[SLOPE] = -log1p(shapes.b);
    cell[LEVEL] = -shapes.a * log1p(1 / shapes.b);
}

static void add_predictives(const struct facet *facet, size_t n, struct cluster *const *clusters,
                            const double *x, size_t stride, double *out)
{
    (void)stride;
    for (size_t k = 0; k < n; k++) {
        const double *cell = clusters[k]->cells + facet->offset;
        out[k] += cell[SLOPE] * *x + cell[LEVEL];
        if (is_poisson(facet) && *x)
            out[k] += log_rising(facet->prior[0] + cell[TOTAL], *x);
    }
}

static double digamma_of(double x)
{
    double slope;
    log_gamma(x, &slope);
    return slope;
}

static double ascend(const struct facet *facet, size_t n, struct cluster *const *clusters)
{
    double divergence = 0;
    for (size_t k = 0; k < n; k++) {
        double *cell = clusters[k]->cells + facet->offset;
        struct shapes shapes = posterior(facet, cell);
        estimate(facet, cell);
        cell[SLOPE] =
            digamma_of(shapes.a) - (is_poisson(facet) ? log(shapes.b) : digamma_of(shapes.b));
        if (!is_poisson(facet))
            cell[LEVEL] = digamma_of(shapes.b) - digamma_of(shapes.a + shapes.b);
        divergence += log_ratio(facet, cell, cell);
    }
    return divergence;
}

static void write_values(const struct facet *facet, const double *cell, double *values,
                         size_t stride)
{
    (void)facet, (void)stride;
    *values = cell[MEAN];
}

static void read_values(const struct facet *facet, double *cell, const double *values,
                        size_t stride)
{
    (void)stride;
    set_slope(facet, cell,
              log(*values) - (is_poisson(facet) ? 0 : log(fmax(1 - *values, DBL_EPSILON))));
}

static void find_arguments(const struct facet *facet, const double *cell, size_t j,
                           double *arguments)
{
    write_values(facet, cell, arguments, j);
}

static void simulate(const struct facet *facet, const double *cell, struct random *random,
                     double *values, size_t stride)
{
    (void)stride;
    *values = is_poisson(facet) ? variate_poisson(cell[MEAN], random)
                                : random_uniform(random) < cell[MEAN];
}

static double log_prior(const struct facet *facet, const double *cell, bool first, double *shares)
{
    (void)first;
    return stated_log_density(&facet->measures->mean, cell[MEAN], shares);
}

static bool choose_gamma(struct facet *facet, const struct choosing *choosing)
{
    struct measure *measure = facet->measures;
    struct stated *mean = &measure->mean;
    double typical = fmax(measure->span.greatest / 2, 1);
    if (!choosing->stored && vector_sum(measure->n_rows, measure->values) > MOST_TOTAL)
        return FAIL(choosing->status,
                    "the counts of %s add up to more than the limit of %g\nuse normal components",
                    measure->name, MOST_TOTAL);
    if (!stated_choose(mean, choosing, "mu", measure->suffix,
                       default_exponential(choosing->arena, typical),
                       (struct interval){0, INFINITY}))
        return false;
    bool gamma = stated_is(mean, "gamma");
    facet->prior[0] = gamma ? stated_arguments(mean)[0] : 1;
    facet->prior[1] = stated_arguments(mean)[gamma];
    return gamma || stated_is(mean, "exponential") ||
           FAIL_AT(mean->statement, choosing->status,
                   "the prior of a Poisson component's mean must be gamma or exponential, and not "
                   "truncated");
}

static bool choose_beta(struct facet *facet, const struct choosing *choosing)
{
    struct stated *mean = &facet->measures->mean;
    if (!stated_choose(mean, choosing, "mu", facet->measures->suffix, "beta(1, 1)",
                       (struct interval){0, 1}))
        return false;
    bool beta = stated_is(mean, "beta");
    for (size_t i = 0; i < 2; i++)
        facet->prior[i] = beta ? stated_arguments(mean)[i] : 1;
    return beta ||
           (stated_is(mean, "uniform") && stated_arguments(mean)[0] == 0 &&
            stated_arguments(mean)[1] == 1) ||
           FAIL_AT(mean->statement, choosing->status,
                   "the prior of a Bernoulli component's mean must be beta, and not truncated");
}

static bool prepare(struct facet *facet, const struct choosing *choosing)
{
    facet->n_statistics = N_STATISTICS;
    facet->size = CELL_SIZE;
    facet->measures->unit = 1;
    strings_add(choosing->arena, &facet->stems,
                text_format(choosing->arena, "mu%s", facet->measures->suffix));
    return (is_poisson(facet) ? choose_gamma : choose_beta)(facet, choosing);
}

#define COUNT_METHODS                                                                              \
    .prepare = prepare, .gather = gather, .blend = blend, .add_densities = add_densities,          \
    .log_likelihood = log_likelihood, .propose = propose, .log_ratio = log_ratio,                  \
    .update = update, .seat = seat, .add_predictives = add_predictives, .estimate = estimate,      \
    .ascend = ascend, .perturb = perturb, .write = write_values, .read = read_values,              \
    .arguments = find_arguments, .simulate = simulate, .log_prior = log_prior

const struct facet_methods facet_poisson = {"poisson", "poisson", COUNT_METHODS};
const struct facet_methods facet_bernoulli = {"bernoulli", "bernoulli", COUNT_METHODS,
                                              .widen = estimate};
