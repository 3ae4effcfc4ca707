/* What the files of normal components share. A mean is standard normal in the samplers' units,
 * whatever the covariance, so along the axes of that covariance it is one-dimensional. */
#ifndef KINDS_MIXTURE_NORMAL_H
#define KINDS_MIXTURE_NORMAL_H

#include "kinds/mixture/component-family.h"
#include "kinds/mixture/covariance.h"
#include "kinds/mixture/grid.h"

/* A view of a cell. */
struct normal_cell {
    size_t d;
    double *count, *centre, *squares; /* the squares are about the centre */
    double *mean;
    struct covariance covariance;
    double *peak, *precisions, *log_height; /* of the density, along the axes */
};

INLINE struct normal_cell view(const struct facet *facet, const double *cell)
{
    size_t d = facet->d;
    double *count = (double *)cell, *mean = count + 1 + d + d * d;
    double *peak = mean + d + covariance_size(d);
    return (struct normal_cell){
        d,    count,    count + 1,   count + 1 + d, mean, covariance_at(d, mean + d),
        peak, peak + d, peak + 2 * d};
}

INLINE struct normal_cell view_of(const struct facet *facet, const struct cluster *cluster)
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
INLINE struct moments locate(struct normal_cell rows, struct covariance covariance, size_t axis)
{
    double variance = covariance.variances[axis], per_total = 1 / (variance + *rows.count);
    return (struct moments){*rows.count * per_total * along(covariance, axis, rows.centre, 1),
                            variance * per_total};
}

/* The centre has used up one of the rows. */
static inline struct scatter scatter_about_centre(struct normal_cell cell)
{
    return (struct scatter){*cell.count > 1 ? *cell.count - 1 : 0, cell.squares};
}

/* A group is the clusters that have one covariance. */
static inline size_t group_size(const struct facet *facet, size_t n)
{
    return facet->shared ? n : 1;
}

/* From normal.c. */

/* Make the density that of the cell's mean and covariance. */
void normal_settle(const struct facet *facet, struct normal_cell cell);

/* A draw from the mean's posterior; or without a random stream, its centre. */
void normal_place_mean(struct normal_cell cell, struct random *random);

enum about { ABOUT_CENTRES, ABOUT_MEANS, ABOUT_UNCERTAIN_MEANS };

/* The scatter of all the clusters' rows, in `squares`. */
struct scatter normal_pool(const struct facet *facet, size_t n, struct cluster *const *clusters,
                           enum about about, double *squares);

/* Give the others the first one's covariance. */
void normal_spread(const struct facet *facet, size_t n, struct cluster *const *clusters);

/* The facet's methods of these names, from normal-meanfield.c and normal-values.c. */

double normal_ascend(const struct facet *facet, size_t n, struct cluster *const *clusters);
void normal_perturb(const struct facet *facet, size_t n, struct cluster *const *clusters,
                    struct random *random);
void normal_learn(const struct facet *facet, size_t n, struct cluster *const *clusters);

bool normal_prepare(struct facet *facet, const struct choosing *choosing);
void normal_arguments(const struct facet *facet, const double *cells, size_t j, double *arguments);
void normal_write(const struct facet *facet, const double *cells, double *values, size_t stride);
void normal_read(const struct facet *facet, double *cells, const double *values, size_t stride);
void normal_simulate(const struct facet *facet, const double *cells, struct random *random,
                     double *values, size_t stride);
void normal_widen(const struct facet *facet, double *cells);
double normal_log_prior(const struct facet *facet, const double *cells, bool first, double *shares);

/* From normal-rounded.c, which pass over exact columns. The intervals start at the facet's first
 * column. */

/* Move the values of some rows of a cluster within their intervals, given its parameters. The
 * second moves the parameters with them, and needs all its rows. Both leave the statistics out of
 * date. */
void normal_impute(const struct facet *facet, const double *cells, struct intervals intervals,
                   size_t count, const uint32_t *rows, struct random *random);
void normal_loosen(const struct facet *facet, double *cells, struct intervals intervals,
                   size_t count, const uint32_t *rows, struct random *random);

/* Add the variance of rounding to the covariance, for the distribution of the values as recorded.
 */
void normal_blur(const struct facet *facet, double *cells);

#endif
