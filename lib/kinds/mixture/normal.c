/* Normal components: their statistics, their densities and their Gibbs steps. */
#include "kinds/mixture/normal.h"

#include "base/simd.h"
#include "num/vector.h"

#include <float.h>

void normal_settle(const struct facet *facet, struct normal_cell cell)
{
    *cell.log_height = facet->log_constant;
    for (size_t a = 0; a < cell.d; a++) {
        cell.peak[a] = along(cell.covariance, a, cell.mean, 1);
        cell.precisions[a] = 1 / cell.covariance.variances[a];
        *cell.log_height += log(cell.precisions[a]) / 2;
    }
}

void normal_place_mean(struct normal_cell cell, struct random *random)
{
    for (size_t j = 0; j < cell.d; j++)
        cell.mean[j] = 0;
    for (size_t a = 0; a < cell.d; a++) {
        struct moments place = locate(cell, cell.covariance, a);
        double value = place.mean + (random ? sqrt(place.variance) * random_normal(random) : 0);
        for (size_t j = 0; j < cell.d; j++)
            cell.mean[j] += value * cell.covariance.axes[a * cell.d + j];
    }
}

static void add_outer(size_t d, double weight, const double *x, double *squares)
{
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < d; k++)
            squares[j * d + k] += weight * (x[j] * x[k]);
}

/* Chan, Golub and LeVeque's (1983) update, in which nothing cancels. */
static void blend(const struct facet *facet, double *cells, double keep, const double *others,
                  double share)
{
    struct normal_cell cell = view(facet, cells), other = view(facet, others);
    double kept = keep * *cell.count, added = share * *other.count, gap[MOST_JOINT];
    double part = added > 0 ? added / (kept + added) : 0;
    *cell.count = kept + added;
    for (size_t j = 0; j < cell.d; j++) {
        gap[j] = other.centre[j] - cell.centre[j];
        cell.centre[j] += part * gap[j];
    }
    for (size_t i = 0; i < cell.d * cell.d; i++)
        cell.squares[i] = keep * cell.squares[i] + share * other.squares[i];
    add_outer(cell.d, kept * part, gap, cell.squares);
}

static void subtract(size_t n, const double *x, double centre, double *deviations)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        deviations[i] = x[i] - centre;
}

static void gather(const struct facet *facet, double *cell, struct data_points points,
                   const double *weights)
{
    size_t d = facet->d, n = points.count;
    double count = weights ? vector_sum(n, weights) : (double)n;
    if (!(count > 0))
        return;
    _Alignas(64) double deviations[MOST_JOINT * BLOCK], weighted[BLOCK];
    double statistics[1 + MOST_JOINT + MOST_ENTRIES], *centre = statistics + 1;
    double *squares = centre + d;
    statistics[0] = count;
    for (size_t j = 0; j < d; j++) {
        const double *x = points.x + j * points.stride;
        double *deviation = deviations + j * BLOCK;
        centre[j] = (weights ? vector_dot(n, x, weights) : vector_sum(n, x)) / count;
        subtract(n, x, centre[j], deviation);
        if (weights)
            vector_multiply(n, weights, deviation, weighted);
        for (size_t k = 0; k <= j; k++)
            squares[j * d + k] = 0;
        vectors_project(j + 1, n, deviations, BLOCK, weights ? weighted : deviation,
                        squares + j * d);
        for (size_t k = 0; k < j; k++)
            squares[k * d + j] = squares[j * d + k];
    }
    blend(facet, cell, 1, statistics, 1);
}

INLINE double log_density(const struct facet *facet, const double *cells, const double *x,
                          size_t stride)
{
    struct normal_cell cell = view(facet, cells);
    double squares = 0;
    for (size_t a = 0; a < cell.d; a++) {
        double gap = along(cell.covariance, a, x, stride) - cell.peak[a];
        squares += cell.precisions[a] * gap * gap;
    }
    return *cell.log_height - squares / 2;
}

typedef double lanes
    __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double)), may_alias));

/* Four vectors of points at a time, whose places along an axis then stay in registers. */
static void add_densities(const struct facet *facet, const double *cells, struct data_points points,
                          double *out)
{
    enum { GROUP = 4 * sizeof(lanes) / sizeof(double) };
    struct normal_cell cell = view(facet, cells);
    size_t d = cell.d, first = 0;
    for (; first + GROUP <= points.count; first += GROUP) {
        lanes *total = (lanes *)(out + first), s0 = {0}, s1 = {0}, s2 = {0}, s3 = {0};
        for (size_t a = 0; a < d; a++) {
            lanes g0 = cell.peak[a] - (lanes){0}, g1 = g0, g2 = g0, g3 = g0;
            for (size_t j = 0; j < d; j++) {
                const lanes *x = (const lanes *)(points.x + j * points.stride + first);
                double cosine = cell.covariance.axes[a * d + j];
                g0 -= cosine * x[0], g1 -= cosine * x[1], g2 -= cosine * x[2], g3 -= cosine * x[3];
            }
            double bend = cell.precisions[a];
            s0 += bend * g0 * g0, s1 += bend * g1 * g1, s2 += bend * g2 * g2, s3 += bend * g3 * g3;
        }
        double height = *cell.log_height;
        total[0] += height - s0 / 2, total[1] += height - s1 / 2;
        total[2] += height - s2 / 2, total[3] += height - s3 / 2;
    }
    for (; first < points.count; first++)
        out[first] += log_density(facet, cells, points.x + first, points.stride);
}

static double log_likelihood(const struct facet *facet, const double *cells)
{
    struct normal_cell cell = view(facet, cells);
    double sum = *cell.count * log_density(facet, cells, cell.centre, 1);
    for (size_t a = 0; a < cell.d; a++)
        sum -= cell.precisions[a] * covariance_project(cell.covariance, a, cell.squares) / 2;
    return sum;
}

static void add_predictives(const struct facet *facet, size_t n, struct cluster *const *clusters,
                            const double *x, size_t stride, double *out)
{
    for (size_t k = 0; k < n; k++)
        out[k] += log_density(facet, clusters[k]->cells + facet->offset, x, stride);
}

static void seat(const struct facet *facet, double *cells, const double *x, size_t stride,
                 double sign)
{
    struct normal_cell cell = view(facet, cells);
    *cell.count += sign;
    double pull = *cell.count > 0 ? sign / *cell.count : 0;
    for (size_t j = 0; sign && j < cell.d; j++)
        cell.centre[j] += pull * (x[j * stride] - cell.centre[j]);
    *cell.log_height = facet->log_constant;
    for (size_t a = 0; a < cell.d; a++) {
        struct moments place = locate(cell, cell.covariance, a);
        double variance = cell.covariance.variances[a] + place.variance;
        cell.peak[a] = place.mean;
        cell.precisions[a] = 1 / variance;
        *cell.log_height -= log(variance) / 2;
    }
}

static void estimate(const struct facet *facet, double *cells)
{
    struct normal_cell cell = view(facet, cells);
    if (!facet->shared)
        covariance_sketch(facet->covariance, scatter_about_centre(cell), cell.covariance);
    seat(facet, cells, cell.centre, 1, 0);
}

static void propose(const struct facet *facet, double *cells, struct random *random)
{
    struct normal_cell cell = view(facet, cells);
    if (!facet->shared)
        covariance_propose(facet->covariance, scatter_about_centre(cell), random, cell.covariance);
    normal_place_mean(cell, random);
    normal_settle(facet, cell);
}

static double log_ratio(const struct facet *facet, const double *sources, const double *cells)
{
    struct normal_cell source = view(facet, sources), cell = view(facet, cells);
    double sum = facet->shared
                     ? 0
                     : covariance_log_ratio(facet->covariance, scatter_about_centre(source),
                                            cell.covariance);
    for (size_t a = 0; a < cell.d; a++) {
        struct moments place = locate(source, cell.covariance, a);
        double gap = cell.peak[a] - place.mean;
        sum += (cell.peak[a] * cell.peak[a] - gap * gap / place.variance - log(place.variance)) / 2;
    }
    return sum;
}

struct scatter normal_pool(const struct facet *facet, size_t n, struct cluster *const *clusters,
                           enum about about, double *squares)
{
    size_t d = facet->d;
    double count = 0, gap[MOST_JOINT];
    vector_fill(d * d, 0, squares);
    for (size_t k = 0; k < n; k++) {
        struct normal_cell cell = view_of(facet, clusters[k]);
        vector_axpy(d * d, 1, cell.squares, squares);
        count += about == ABOUT_CENTRES ? scatter_about_centre(cell).count : *cell.count;
        if (about == ABOUT_CENTRES)
            continue;
        vector_add_scaled(d, cell.centre, -1, cell.mean, gap);
        add_outer(d, *cell.count, gap, squares);
        for (size_t a = 0; about == ABOUT_UNCERTAIN_MEANS && a < d; a++)
            add_outer(d, *cell.count * locate(cell, cell.covariance, a).variance,
                      cell.covariance.axes + a * d, squares);
    }
    return (struct scatter){count, squares};
}

void normal_spread(const struct facet *facet, size_t n, struct cluster *const *clusters)
{
    for (size_t k = 1; k < n; k++)
        vector_copy(covariance_size(facet->d), view_of(facet, *clusters).covariance.matrix,
                    view_of(facet, clusters[k]).covariance.matrix);
}

static void propose_shared(const struct facet *facet, size_t n, struct cluster *const *clusters,
                           struct random *random)
{
    double squares[MOST_ENTRIES];
    covariance_propose(facet->covariance, normal_pool(facet, n, clusters, ABOUT_CENTRES, squares),
                       random, view_of(facet, *clusters).covariance);
    normal_spread(facet, n, clusters);
}

static double shared_log_ratio(const struct facet *facet, size_t n, struct cluster *const *sources,
                               const double *cell)
{
    double squares[MOST_ENTRIES];
    return covariance_log_ratio(facet->covariance,
                                normal_pool(facet, n, sources, ABOUT_CENTRES, squares),
                                view(facet, cell).covariance);
}

/* A prior that lets an sd approach 0 has no posterior if enough values are tied. The sd then falls
 * until it is lost in rounding. */
static bool has_collapsed(const struct facet *facet, struct normal_cell cell)
{
    const double lost = 64 * DBL_EPSILON;
    if (facet->covariance->kind != COVARIANCE_SEPARATED || *cell.count < 2)
        return false;
    double of_columns = INFINITY, along_axes = INFINITY; /* the least variances */
    for (size_t j = 0; j < cell.d; j++) {
        double variance = cell.covariance.matrix[j * cell.d + j];
        if (!(sqrt(variance) > lost * (fabs(cell.centre[j]) + lost)))
            return true;
        of_columns = fmin(of_columns, variance);
        along_axes = fmin(along_axes, cell.covariance.variances[j]);
    }
    return !(along_axes > lost * of_columns);
}

static bool update(const struct facet *facet, size_t n, struct cluster *const *clusters,
                   struct random *random)
{
    size_t size = group_size(facet, n);
    double squares[MOST_ENTRIES];
    bool sound = true;
    for (size_t k = 0; k < n; k++)
        normal_place_mean(view_of(facet, clusters[k]), random);
    for (struct cluster *const *group = clusters; group < clusters + n; group += size) {
        covariance_update(facet->covariance, normal_pool(facet, size, group, ABOUT_MEANS, squares),
                          random, view_of(facet, *group).covariance);
        normal_spread(facet, size, group);
    }
    for (size_t k = 0; k < n; k++) {
        normal_settle(facet, view_of(facet, clusters[k]));
        sound &= !has_collapsed(facet, view_of(facet, clusters[k]));
    }
    return sound;
}

const struct facet_methods facet_normal = {
    .family = "gaussian",
    .margin = "normal",
    .prepare = normal_prepare,
    .gather = gather,
    .blend = blend,
    .add_densities = add_densities,
    .log_likelihood = log_likelihood,
    .propose = propose,
    .log_ratio = log_ratio,
    .propose_shared = propose_shared,
    .shared_log_ratio = shared_log_ratio,
    .update = update,
    .seat = seat,
    .add_predictives = add_predictives,
    .estimate = estimate,
    .ascend = normal_ascend,
    .perturb = normal_perturb,
    .learn = normal_learn,
    .write = normal_write,
    .read = normal_read,
    .arguments = normal_arguments,
    .simulate = normal_simulate,
    .widen = normal_widen,
    .log_prior = normal_log_prior,
};
