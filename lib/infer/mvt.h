/* The multivariate t (mvt), which with infinite degrees of freedom is the normal, and mixtures of
 * them. They stand in for a posterior, being easy to draw from and of known density. */
#ifndef INFER_MVT_H
#define INFER_MVT_H

#include "base/random.h"
#include "infer/target.h"
#include "infer/transform/metric.h"

enum { MVT_MOST_DENSE = METRIC_MOST_RANK }; /* dimensions, for a full covariance */

/* The law of centre + A z, where A is the metric and z is standard normal or Student's t. A split
 * one (Geweke 1989) first scales each z by one of two factors, according to its sign. */
struct mvt {
    double *centre;
    struct metric metric;
    double df;          /* infinite for the normal */
    double (*split)[2]; /* below and above; or NULL */
    double log_weight;  /* in a mixture, up to a constant */
};

/* With fewer degrees of freedom than dimensions, few draws would be as long as a normal's. */
static inline double mvt_heavy_df(size_t dimension)
{
    return 3 + (double)dimension;
}

/* A standard normal about a copy of the centre. */
struct mvt mvt_new(struct arena *arena, size_t dimension, const double *centre);

/* One with arrays of its own, and no split. */
struct mvt mvt_copy(struct arena *arena, const struct mvt *mvt);

/* Make the covariance the sum of the outer products of these rows, one for each dimension. False
 * if that is not positive definite. */
bool mvt_set_axes(struct mvt *mvt, const double *axes);

/* In place, from z to centre + A z. */
void mvt_place(const struct mvt *mvt, double *z);

/* A A'. */
double *mvt_covariance(struct arena *arena, const struct mvt *mvt);

/* The log determinant of A. */
double mvt_log_volume(const struct mvt *mvt);

/* A mixture. */
struct mvt_mixture {
    size_t count;
    const struct mvt *mvts;
    const double *log_peaks; /* each one's share of the density at its centre; or NULL */
};

/* One whose mvts will not change, and whose density is therefore quicker. */
struct mvt_mixture mvt_mixture_fixed(struct arena *arena, size_t count, const struct mvt *mvts);

/* The log of one mvt's share. */
double mvt_mixture_log_weight(const struct mvt_mixture *mixture, size_t k);

/* Both return the log density. `scratch` has room for a point. */
double mvt_mixture_draw(const struct mvt_mixture *mixture, struct random *random, double *x,
                        double *scratch);
double mvt_mixture_log_density(const struct mvt_mixture *mixture, const double *x, double *scratch);

/* For mvts that are not split. */
double mvt_mixture_log_density_with_gradient(const struct mvt_mixture *mixture, const double *x,
                                             double *gradient, double *scratch);

#endif
