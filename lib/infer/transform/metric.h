/* A linear map A = D (I + U' S U) from coordinates in which a density is close to standard normal:
 * a scale for each coordinate, and a stretch along a few orthonormal directions. A A' is the
 * inverse mass matrix. Rank 0 makes it diagonal, and full rank dense. */
#ifndef INFER_TRANSFORM_METRIC_H
#define INFER_TRANSFORM_METRIC_H

#include "base/arena.h"

#include <stdbool.h>

enum metric_kind { METRIC_AUTO, METRIC_DIAGONAL, METRIC_DENSE, METRIC_LOW_RANK };
extern const char *const metric_names[]; /* ends with NULL */

enum { METRIC_MOST_RANK = 1000 };

struct metric {
    struct arena *arena;
    size_t dimension, rank;
    double *scales;
    double *directions; /* rank rows */
    double *stretches;  /* each less 1 */
};

/* The identity. */
struct metric metric_new(struct arena *arena, size_t dimension);

/* In place: v = A v, v = A' v, and their inverses. */
void metric_apply(const struct metric *metric, double *v);
void metric_apply_transposed(const struct metric *metric, double *v);
void metric_invert(const struct metric *metric, double *v);
void metric_invert_transposed(const struct metric *metric, double *v);

/* Set v to one sd of a coordinate, with the others at their conditional means. */
void metric_aim(const struct metric *metric, size_t coordinate, double *v);

/* Set the directions from a covariance matrix, which is overwritten, given in the coordinates of k
 * orthonormal rows. Directions whose sd is within a factor `ignored` of 1 are left out. */
void metric_set_covariance(struct metric *metric, size_t k, const double *basis, double *covariance,
                           double ignored);

/* Fit to n draws and their gradients, a row each, by minimising the Fisher divergence from a
 * standard normal (Seyboldt, Carlson and Carpenter, arXiv 2603.18845). Both arrays are overwritten.
 * Returns the largest factor by which the old metric misjudged a scale. */
double metric_fit(struct metric *metric, enum metric_kind kind, size_t n, double *draws,
                  double *gradients);

#endif
