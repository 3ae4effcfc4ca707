/* Normal components. A mean is standard normal in the samplers' units, whatever the covariance, so
 * along the axes of that covariance everything about it is one-dimensional. */
#include "model/mixture/covariance.h"
#include "model/mixture/facet.h"

#include "io/number.h"
#include "num/special.h"
#include "num/vector.h"

#include <float.h>

/* The default prior of a variance is worth three rows, and its mean is one row's square. */
static const double DEFAULT_SHAPE = 1.5;

/* A view of a cell. */
struct bell_cell {
    size_t d;
    double *count, *centre, *squares; /* the squares are about the centre */
    double *mean;
    struct covariance covariance;
    double *peak, *precisions, *log_height; /* of the density, along the axes */
};

INLINE struct bell_cell view(const struct facet *facet, const double *cell)
{
    size_t d = facet->d;
    double *count = (double *)cell, *mean = count + 1 + d + d * d;
    double *peak = mean + d + covariance_size(d);
    return (struct bell_cell){
        d,    count,    count + 1,   count + 1 + d, mean, covariance_at(d, mean + d),
        peak, peak + d, peak + 2 * d};
}

INLINE struct bell_cell view_of(const struct facet *facet, const struct cluster *cluster)
{
    return view(facet, cluster->cells + facet->offset);
}

INLINE double along(struct covariance covariance, size_t axis, const double *x, size_t stride)
{
    double sum = 0;
    for (size_t j = 0; j < covariance.d; j++)
        sum += covariance.axes[axis * covariance.d + j] * x[j * stride];
    return sum;
}

/* The posterior of the mean along an axis, given the covariance and the rows of a cell. */
INLINE struct moments locate(struct bell_cell rows, struct covariance covariance, size_t axis)
{
    double variance = covariance.variances[axis], per_total = 1 / (variance + *rows.count);
    return (struct moments){*rows.count * per_total * along(covariance, axis, rows.centre, 1),
                            variance * per_total};
}

/* Make the density that of the cell's mean and covariance. */
static void settle(const struct facet *facet, struct bell_cell cell)
{
    *cell.log_height = facet->log_constant;
    for (size_t a = 0; a < cell.d; a++) {
        cell.peak[a] = along(cell.covariance, a, cell.mean, 1);
        cell.precisions[a] = 1 / cell.covariance.variances[a];
        *cell.log_height += log(cell.precisions[a]) / 2;
    }
}

/* A draw from the mean's posterior; or without a random stream, its centre. */
static void place_mean(struct bell_cell cell, struct random *random)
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
    struct bell_cell cell = view(facet, cells), other = view(facet, others);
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

VECTORIZED static void subtract(size_t n, const double *x, double centre, double *deviations)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        deviations[i] = x[i] - centre;
}

static void gather(const struct facet *facet, double *cell, struct points points,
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
    struct bell_cell cell = view(facet, cells);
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
VECTORIZED static void add_densities(const struct facet *facet, const double *cells,
                                     struct points points, double *out)
{
    enum { GROUP = 4 * sizeof(lanes) / sizeof(double) };
    struct bell_cell cell = view(facet, cells);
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
    struct bell_cell cell = view(facet, cells);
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
    struct bell_cell cell = view(facet, cells);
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

/* The centre has used up one of the rows. */
static struct scatter scatter_about_centre(struct bell_cell cell)
{
    return (struct scatter){*cell.count > 1 ? *cell.count - 1 : 0, cell.squares};
}

static void estimate(const struct facet *facet, double *cells)
{
    struct bell_cell cell = view(facet, cells);
    if (!facet->shared)
        covariance_sketch(facet->covariance, scatter_about_centre(cell), cell.covariance);
    seat(facet, cells, cell.centre, 1, 0);
}

static void propose(const struct facet *facet, double *cells, struct random *random)
{
    struct bell_cell cell = view(facet, cells);
    if (!facet->shared)
        covariance_propose(facet->covariance, scatter_about_centre(cell), random, cell.covariance);
    place_mean(cell, random);
    settle(facet, cell);
}

static double log_ratio(const struct facet *facet, const double *sources, const double *cells)
{
    struct bell_cell source = view(facet, sources), cell = view(facet, cells);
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

enum about { ABOUT_CENTRES, ABOUT_MEANS, ABOUT_UNCERTAIN_MEANS };

/* The scatter of all the clusters' rows. */
static struct scatter pool(const struct facet *facet, size_t n, struct cluster *const *clusters,
                           enum about about, double *squares)
{
    size_t d = facet->d;
    double count = 0, gap[MOST_JOINT];
    vector_fill(d * d, 0, squares);
    for (size_t k = 0; k < n; k++) {
        struct bell_cell cell = view_of(facet, clusters[k]);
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

/* Give the others the first one's covariance. */
static void spread(const struct facet *facet, size_t n, struct cluster *const *clusters)
{
    for (size_t k = 1; k < n; k++)
        vector_copy(covariance_size(facet->d), view_of(facet, *clusters).covariance.matrix,
                    view_of(facet, clusters[k]).covariance.matrix);
}

static void propose_shared(const struct facet *facet, size_t n, struct cluster *const *clusters,
                           struct random *random)
{
    double squares[MOST_ENTRIES];
    covariance_propose(facet->covariance, pool(facet, n, clusters, ABOUT_CENTRES, squares), random,
                       view_of(facet, *clusters).covariance);
    spread(facet, n, clusters);
}

static double shared_log_ratio(const struct facet *facet, size_t n, struct cluster *const *sources,
                               const double *cell)
{
    double squares[MOST_ENTRIES];
    return covariance_log_ratio(facet->covariance, pool(facet, n, sources, ABOUT_CENTRES, squares),
                                view(facet, cell).covariance);
}

/* A prior that lets an sd approach 0 has no posterior if enough values are tied. The sd then falls
 * until it is lost in rounding. */
static bool has_collapsed(const struct facet *facet, struct bell_cell cell)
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

/* From here on, a group is the clusters that have one covariance. */
static size_t group_size(const struct facet *facet, size_t n)
{
    return facet->shared ? n : 1;
}

static bool update(const struct facet *facet, size_t n, struct cluster *const *clusters,
                   struct random *random)
{
    size_t size = group_size(facet, n);
    double squares[MOST_ENTRIES];
    bool sound = true;
    for (size_t k = 0; k < n; k++)
        place_mean(view_of(facet, clusters[k]), random);
    for (struct cluster *const *group = clusters; group < clusters + n; group += size) {
        covariance_update(facet->covariance, pool(facet, size, group, ABOUT_MEANS, squares), random,
                          view_of(facet, *group).covariance);
        spread(facet, size, group);
    }
    for (size_t k = 0; k < n; k++) {
        settle(facet, view_of(facet, clusters[k]));
        sound &= !has_collapsed(facet, view_of(facet, clusters[k]));
    }
    return sound;
}

/* The mean and the covariance are independent, as in the prior. A cell holds the inverse of the
 * expected precision. Two turns bring them as near their joint optimum as matters. */
static double ascend_group(const struct facet *facet, size_t n, struct cluster *const *group)
{
    struct covariance covariance = view_of(facet, *group).covariance;
    double squares[MOST_ENTRIES];
    struct scatter scatter;
    for (int turn = 0; turn < 2; turn++) {
        scatter = pool(facet, n, group, turn ? ABOUT_UNCERTAIN_MEANS : ABOUT_CENTRES, squares);
        covariance_estimate(facet->covariance, scatter, covariance);
        spread(facet, n, group);
        for (size_t k = 0; k < n; k++)
            place_mean(view_of(facet, group[k]), NULL);
    }
    double excess = covariance_excess(facet->covariance, scatter.count);
    double divergence =
        covariance_log_ratio(facet->covariance, scatter, covariance) - scatter.count * excess / 2;
    for (size_t k = 0; k < n; k++) {
        struct bell_cell cell = view_of(facet, group[k]);
        settle(facet, cell);
        *cell.log_height -= excess / 2;
        for (size_t a = 0; a < cell.d; a++) {
            struct moments place = locate(cell, covariance, a);
            *cell.log_height -= place.variance * cell.precisions[a] / 2;
            divergence += (place.variance + place.mean * place.mean - 1 - log(place.variance)) / 2;
        }
    }
    return divergence;
}

static double ascend(const struct facet *facet, size_t n, struct cluster *const *clusters)
{
    double divergence = 0;
    for (size_t k = 0, size = group_size(facet, n); k < n; k += size)
        divergence += ascend_group(facet, size, clusters + k);
    return divergence;
}

static void perturb(const struct facet *facet, size_t n, struct cluster *const *clusters,
                    struct random *random)
{
    size_t size = group_size(facet, n);
    for (struct cluster *const *group = clusters; group < clusters + n; group += size) {
        double count = 0;
        for (size_t k = 0; k < size; k++) {
            place_mean(view_of(facet, group[k]), random);
            count += cluster_size(group[k]);
        }
        covariance_perturb(facet->covariance, count, random, view_of(facet, *group).covariance);
        spread(facet, size, group);
    }
}

static void find_arguments(const struct facet *facet, const double *cells, size_t j,
                           double *arguments)
{
    struct bell_cell cell = view(facet, cells);
    const struct measure *measure = &facet->measures[j];
    arguments[0] = measure->origin + measure->unit * cell.mean[j];
    arguments[1] = measure->unit * sqrt(cell.covariance.matrix[j * cell.d + j]);
}

static void write_values(const struct facet *facet, const double *cells, double *values,
                         size_t stride)
{
    size_t d = facet->d, v = 2 * d;
    const double *matrix = view(facet, cells).covariance.matrix;
    for (size_t j = 0; j < d; j++) {
        double arguments[2];
        find_arguments(facet, cells, j, arguments);
        values[j * stride] = arguments[0];
        values[(d + j) * stride] = arguments[1];
        for (size_t k = j + 1; k < d; k++)
            values[v++ * stride] =
                matrix[j * d + k] / (sqrt(matrix[j * d + j]) * sqrt(matrix[k * d + k]));
    }
}

static void read_values(const struct facet *facet, double *cells, const double *values,
                        size_t stride)
{
    struct bell_cell cell = view(facet, cells);
    size_t d = cell.d, v = 2 * d;
    double sds[MOST_JOINT], *matrix = cell.covariance.matrix;
    for (size_t j = 0; j < d; j++) {
        const struct measure *measure = &facet->measures[j];
        cell.mean[j] = (values[j * stride] - measure->origin) / measure->unit;
        sds[j] = values[(d + j) * stride] / measure->unit;
    }
    for (size_t j = 0; j < d; j++)
        for (size_t k = j; k < d; k++)
            matrix[j * d + k] = matrix[k * d + j] =
                sds[j] * sds[k] * (j == k ? 1 : values[v++ * stride]);
    covariance_resolve(cell.covariance);
    settle(facet, cell);
}

static void simulate(const struct facet *facet, const double *cells, struct random *random,
                     double *values, size_t stride)
{
    struct bell_cell cell = view(facet, cells);
    double scores[MOST_JOINT];
    for (size_t a = 0; a < cell.d; a++)
        scores[a] = sqrt(cell.covariance.variances[a]) * random_normal(random);
    for (size_t j = 0; j < cell.d; j++) {
        double x = cell.mean[j];
        for (size_t a = 0; a < cell.d; a++)
            x += scores[a] * cell.covariance.axes[a * cell.d + j];
        values[j * stride] = facet->measures[j].origin + facet->measures[j].unit * x;
    }
}

/* Integrate the mean out. */
static void widen(const struct facet *facet, double *cells)
{
    struct bell_cell cell = view(facet, cells);
    for (size_t j = 0; j < cell.d; j++) {
        cell.mean[j] = 0;
        cell.covariance.matrix[j * cell.d + j]++;
        cell.covariance.variances[j]++;
    }
    settle(facet, cell);
}

static double log_prior(const struct facet *facet, const double *cells, bool first, double *shares)
{
    bool counts = (first || !facet->shared) && facet->covariance->kind != COVARIANCE_KNOWN;
    double sum = 0, arguments[2];
    for (size_t j = 0; j < facet->d; j++) {
        find_arguments(facet, cells, j, arguments);
        sum += stated_log_density(&facet->measures[j].mean, arguments[0], shares);
        sum -= counts ? (double)(facet->d + 1) * log(facet->measures[j].unit) : 0;
    }
    return sum +
           (counts ? covariance_log_prior(facet->covariance, view(facet, cells).covariance, shares)
                   : 0);
}

static bool choose_priors(struct measure *measure, const struct choosing *choosing)
{
    struct arena *arena = choosing->arena;
    struct span span = measure_span(measure, choosing);
    double reach = fmax((span.greatest - span.least) / 2, span.spread);
    char rate[NUMBER_SIZE];
    number_print(rate, pow(span.spread / choosing->crowding, 2) / 2, 3);
    if (!stated_choose(&measure->mean, choosing, "mu", measure->suffix,
                       default_normal(arena, span.least / 2 + span.greatest / 2, reach),
                       WHOLE_LINE) ||
        !stated_choose(&measure->sd, choosing, "sigma", measure->suffix,
                       text_format(arena, "sqrt_inv_gamma(%g, %s)", DEFAULT_SHAPE, rate),
                       (struct interval){0, INFINITY}))
        return false;
    if (!stated_is(&measure->mean, "normal"))
        return FAIL_AT(measure->mean.statement, choosing->status,
                       "the prior of a normal component's mean must be normal, and not truncated");
    measure->origin = stated_arguments(&measure->mean)[0];
    measure->unit = stated_arguments(&measure->mean)[1];
    return true;
}

static bool prepare(struct facet *facet, const struct choosing *choosing)
{
    struct arena *arena = choosing->arena;
    size_t d = facet->d;
    if (d > MOST_JOINT)
        return FAIL(choosing->status,
                    "%zu columns are more than the limit of %d for a covariance matrix\n"
                    "use --covariance diagonal, or fewer columns",
                    d, MOST_JOINT);
    for (size_t j = 0; j < d; j++) {
        if (!choose_priors(&facet->measures[j], choosing))
            return false;
        facet->log_constant -= LOG_SQRT_2PI + log(facet->measures[j].unit);
    }
    if (!(facet->covariance = covariance_prior_new(choosing, d, facet->measures)))
        return false;
    facet->shared |= facet->covariance->kind == COVARIANCE_KNOWN;
    facet->n_statistics = 1 + d + d * d;
    facet->size = facet->n_statistics + 3 * d + covariance_size(d) + 1;
    for (size_t j = 0; j < 2 * d; j++)
        strings_add(arena, &facet->stems,
                    text_format(arena, j < d ? "mu%s" : "sigma%s", facet->measures[j % d].suffix));
    for (size_t j = 0; j < d; j++)
        for (size_t k = j + 1; k < d; k++)
            strings_add(arena, &facet->stems, correlation_name(arena, facet->measures, j, k));
    return true;
}

const struct facet_methods facet_normal = {
    .family = "gaussian",
    .margin = "normal",
    .prepare = prepare,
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
    .ascend = ascend,
    .perturb = perturb,
    .write = write_values,
    .read = read_values,
    .arguments = find_arguments,
    .simulate = simulate,
    .widen = widen,
    .log_prior = log_prior,
};
