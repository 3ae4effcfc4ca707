/* A component's density is a product of "facets": one for all columns if they are jointly normal,
 * and otherwise one a column. Each facet keeps its state for a cluster in a "cell" of doubles,
 * which starts with the statistics of the cluster's rows, the first of them their count. Zeros are
 * the statistics of no rows. */
#ifndef KINDS_MIXTURE_COMPONENT_FAMILY_H
#define KINDS_MIXTURE_COMPONENT_FAMILY_H

#include "kinds/mixture/measure.h"

/* Some rows, in the samplers' units. Column j starts at x + j * stride. */
struct data_points {
    size_t count;
    const double *x;
    size_t stride;
};

/* A component, with the rows that it holds. */
struct cluster {
    size_t label;    /* never changes */
    size_t position; /* in the list that holds it */
    double key;      /* for clusters_sort */
    double log_weight;
    double cells[];
};

static inline double cluster_size(const struct cluster *cluster)
{
    return cluster->cells[0];
}

struct facet {
    const struct facet_methods *methods;
    struct measure *measures;
    size_t first, d; /* its columns */
    bool shared;     /* all components have one covariance, and each cell holds a copy */
    size_t offset;   /* of its cell among a cluster's */

    /* These are for `prepare` to set. */
    size_t size, n_statistics;
    struct strings stems; /* the names of its parameters, the means first */
    double prior[2];      /* the shapes of a beta, or the shape and rate of a gamma */
    struct covariance_prior *covariance;
    double log_constant; /* of its density */
};

static inline struct data_points facet_columns(const struct facet *facet, struct data_points points)
{
    return (struct data_points){points.count, points.x + facet->first * points.stride,
                                points.stride};
}

/* Points start at the facet's first column, and are at most BLOCK. */
struct facet_methods {
    const char *family, *margin; /* the name of the distribution of one column */

    /* Choose the priors, and the measures' origins and units. */
    bool (*prepare)(struct facet *facet, const struct choosing *choosing);

    /* Add rows to the statistics, with weights unless those are NULL; and replace the statistics by
     * `keep` times themselves and `share` times another cell's. */
    void (*gather)(const struct facet *facet, double *cell, struct data_points points,
                   const double *weights);
    void (*blend)(const struct facet *facet, double *cell, double keep, const double *other,
                  double share);

    /* Add each row's log density to `out`; and the total for the rows in the statistics. Both leave
     * out the terms that no parameter affects, if those vary by row. */
    void (*add_densities)(const struct facet *facet, const double *cell, struct data_points points,
                          double *out);
    double (*log_likelihood)(const struct facet *facet, const double *cell);

    /* Draw a cell's own parameters from a proposal near their posterior, which is their prior if it
     * has no rows. The second is log(proposal / prior) at a cell's parameters, for the proposal
     * that the source's statistics give. */
    void (*propose)(const struct facet *facet, double *cell, struct random *random);
    double (*log_ratio)(const struct facet *facet, const double *source, const double *cell);

    /* The same for the parameters that components share; NULL if they never do. */
    void (*propose_shared)(const struct facet *facet, size_t n, struct cluster *const *clusters,
                           struct random *random);
    double (*shared_log_ratio)(const struct facet *facet, size_t n, struct cluster *const *sources,
                               const double *cell);

    /* A Gibbs step for all parameters. False if one has collapsed onto tied values. */
    bool (*update)(const struct facet *facet, size_t n, struct cluster *const *clusters,
                   struct random *random);

    /* For the collapsed sampler. `seat` adds a row, or with a sign of -1 removes it, or with 0
     * only starts. From then until the next `update`, the statistics are only those that the second
     * needs to add a row's log predictive density under each cluster. */
    void (*seat)(const struct facet *facet, double *cell, const double *x, size_t stride,
                 double sign);
    void (*add_predictives)(const struct facet *facet, size_t n, struct cluster *const *clusters,
                            const double *x, size_t stride, double *out);

    /* Make add_densities a guess at the predictive density, from the statistics alone. */
    void (*estimate)(const struct facet *facet, double *cell);

    /* Fit the variational posterior to the statistics, make add_densities the expected log density
     * under it, and return its divergence from the prior. The second replaces it by a draw. */
    double (*ascend)(const struct facet *facet, size_t n, struct cluster *const *clusters);
    void (*perturb)(const struct facet *facet, size_t n, struct cluster *const *clusters,
                    struct random *random);

    /* Suit a prior that is to be learnt to the clusters' statistics; NULL if none ever is. */
    void (*learn)(const struct facet *facet, size_t n, struct cluster *const *clusters);

    /* The parameters in the data's units, a value for each stem, `stride` apart. */
    void (*write)(const struct facet *facet, const double *cell, double *values, size_t stride);
    void (*read)(const struct facet *facet, double *cell, const double *values, size_t stride);

    /* Of one column's distribution, the mean first; and a draw of all columns. In the data's units.
     */
    void (*arguments)(const struct facet *facet, const double *cell, size_t j, double *arguments);
    void (*simulate)(const struct facet *facet, const double *cell, struct random *random,
                     double *values, size_t stride);

    /* Replace a draw from the prior by a smoother density with the same expectation; or NULL. */
    void (*widen)(const struct facet *facet, double *cell);

    /* In the data's units, as covariance_log_prior; what is shared counts only if `first`. */
    double (*log_prior)(const struct facet *facet, const double *cell, bool first, double *shares);
};

extern const struct facet_methods facet_normal, facet_poisson, facet_bernoulli;

#endif
