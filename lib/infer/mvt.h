/* Distributions that stand in for a posterior: easy to draw from, with a known density. */
#ifndef INFER_MVT_H
#define INFER_MVT_H

#include "base/random.h"
#include "infer/target.h"
#include "infer/transform/metric.h"

enum { BELL_MOST_DENSE = METRIC_MOST_RANK }; /* dimensions, for a full covariance */

/* The law of centre + A z, where A is the metric and z is standard normal or Student's t. A split
 * one (Geweke 1989) first scales each z by one of two factors, according to its sign. */
struct bell {
    double *centre;
    struct metric metric;
    double df;          /* infinite for the normal */
    double (*split)[2]; /* below and above; or NULL */
    double log_weight;  /* in a blend, up to a constant */
};

/* With fewer degrees of freedom than dimensions, few draws would be as long as a normal's. */
static inline double bell_heavy_df(size_t dimension)
{
    return 3 + (double)dimension;
}

/* A standard normal about a copy of the centre. */
struct bell bell_new(struct arena *arena, size_t dimension, const double *centre);

/* One with arrays of its own, and no split. */
struct bell bell_copy(struct arena *arena, const struct bell *bell);

/* Make the covariance the sum of the outer products of these rows, one for each dimension. False
 * if that is not positive definite. */
bool bell_set_axes(struct bell *bell, const double *axes);

/* In place, from z to centre + A z. */
void bell_place(const struct bell *bell, double *z);

/* The log determinant of A. */
double bell_log_volume(const struct bell *bell);

/* A mixture. */
struct blend {
    size_t count;
    const struct bell *bells;
};

/* The log of one bell's share. */
double blend_log_weight(const struct blend *mixture, size_t k);

/* Both return the log density. `scratch` has room for a point. */
double blend_draw(const struct blend *mixture, struct random *random, double *x, double *scratch);
double blend_log_density(const struct blend *mixture, const double *x, double *scratch);

/* For bells that are not split. */
double blend_log_density_with_gradient(const struct blend *mixture, const double *x,
                                       double *gradient, double *scratch);

#endif
