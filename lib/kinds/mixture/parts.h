/* What the files of the mixture module share. */
#ifndef KINDS_MIXTURE_PARTS_H
#define KINDS_MIXTURE_PARTS_H

#include "kinds/mixture/covariance.h"
#include "kinds/mixture/grid.h"
#include "kinds/mixture/settings.h"

/* Where things lie in a row of the stream. Each parameter has a value for each slot. A finite
 * mixture has a slot for each component; a process has one for each cluster, and pads with NaN. */
struct row_layout {
    size_t n_slots;
    size_t parameters, weights, sizes; /* the first slot of each */

    /* Single values, or ABSENT. */
    size_t n_clusters, n_large, n_components, alpha, discount, rest;
};

#define ABSENT SIZE_MAX

/* Shares whose logs are below this are nothing, and their products would be subnormal numbers. */
enum { LEAST_LOG_SHARE = -60 };

enum { USUAL_STICKS = 20 }; /* of a process, in a variational fit */

/* The clusters of a variational fit to so many rows, with statistics as if of all the rows. */
struct pilot_fit {
    size_t n_rows, n_clusters;
    struct cluster **clusters;
};

struct mixture {
    struct model model; /* first, so that mixture_of can find the rest */
    struct mixture_settings settings;
    struct urn_prior urn;
    struct data_points data;
    struct intervals intervals; /* in a fit with rounded values, whose x is the data's; or zeros */
    double *log_bases; /* each row's part of a log density that the facets leave out; or NULL */
    double log_base;   /* their sum */
    size_t n_measures, n_facets;
    struct measure *measures;
    struct facet *facets;
    const struct dist *margin; /* of one column in one component */
    size_t n_cells;            /* in a cluster */
    struct row_layout layout;
    struct pilot_fit pilot; /* for a model that is to be fitted */
};

static inline const struct mixture *mixture_of(const struct model *model)
{
    return (const struct mixture *)model;
}

static inline bool mixture_is_finite(const struct mixture *mixture)
{
    return mixture->urn.kind == URN_FINITE;
}

static inline bool facet_is_learnt(const struct facet *facet)
{
    return facet->covariance && facet->covariance->kind == COVARIANCE_LEARNT;
}

static inline bool facet_is_rounded(const struct facet *facet)
{
    bool rounded = false;
    for (size_t j = 0; j < facet->d; j++)
        rounded |= facet->measures[j].step != 0;
    return rounded;
}

/* A loop whose variable is `facet`. */
#define EACH_FACET(mixture)                                                                        \
    for (const struct facet *facet = (mixture)->facets;                                            \
         facet < (mixture)->facets + (mixture)->n_facets; facet++)

/* Up to `most` points, from the one numbered `first`. */
static inline struct data_points points_part(struct data_points points, size_t first, size_t most)
{
    return (struct data_points){MIN(most, points.count - first), points.x + first, points.stride};
}

/* From cluster.c: the facets' methods, for all facets. */

/* A list of clusters with no rows, labelled from 0. */
struct cluster **clusters_new(struct arena *arena, const struct mixture *mixture, size_t n);

void cluster_copy(const struct mixture *mixture, const struct cluster *from, struct cluster *to);
void cluster_clear(const struct mixture *mixture, struct cluster *cluster); /* its statistics */
void cluster_gather(const struct mixture *mixture, struct cluster *cluster,
                    struct data_points points, const double *weights);
void cluster_blend(const struct mixture *mixture, struct cluster *cluster, double keep,
                   const struct cluster *other, double share);
void cluster_estimate(const struct mixture *mixture, struct cluster *cluster);
void cluster_propose(const struct mixture *mixture, struct cluster *cluster, struct random *random);
double cluster_log_likelihood(const struct mixture *mixture, const struct cluster *cluster);
double cluster_log_ratio(const struct mixture *mixture, const struct cluster *source,
                         const struct cluster *cluster);

/* The log of the cluster's weight times its density at each point. */
void cluster_densities(const struct mixture *mixture, const struct cluster *cluster,
                       struct data_points points, double *out);

/* Of its distribution in the first column, the mean first. */
void cluster_arguments(const struct mixture *mixture, const struct cluster *cluster,
                       double arguments[2]);

/* What they share, and then each one's own. */
void clusters_propose(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                      struct random *random);

/* For at most BLOCK points, each cluster's probability, starting at shares + k * BLOCK; and unless
 * it is NULL, each point's log density under the mixture. */
void clusters_share(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                    struct data_points points, double *shares, double *log_densities);

/* The log densities alone, of any number of points. `room` is as large as the shares. */
void clusters_score(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                    struct data_points points, double *room, double *log_densities);

/* Draw the position of a cluster for each of at most BLOCK points. */
void clusters_draw(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                   struct data_points points, double *room, struct random *random,
                   uint32_t *chosen);

/* By increasing key, keeping ties in order; by decreasing size; and by increasing mean of the first
 * column. Positions are left alone. */
void clusters_sort(size_t n, struct cluster **clusters);
void clusters_sort_by_size(size_t n, struct cluster **clusters);
void clusters_sort_by_mean(const struct mixture *mixture, size_t n, struct cluster **clusters);

/* From kmeans.c. */

/* Copy the rows with these numbers to `room`, whose stride is their count. */
struct data_points points_pick(const struct mixture *mixture, struct data_points from, size_t count,
                               const uint32_t *rows, double *room);

/* From row.c. */

/* Name the model's variables, and fill in the layout. */
void row_lay_out(struct arena *arena, struct mixture *mixture, size_t n_slots);

/* The clusters go into the slots in order, and `rest` is the weight that they leave. */
void row_write(const struct mixture *mixture, const struct urn *urn, size_t n,
               struct cluster *const *clusters, double rest, double *row);

/* How many of a row's clusters have at least this size. */
double row_count_clusters(const struct mixture *mixture, const double *row, size_t least_size);

/* The reverse of row_write, but for the statistics. Returns how many slots are in use. */
size_t row_read(const struct mixture *mixture, const double *row, struct urn *urn,
                struct cluster *const *clusters);

/* From columns.c: read the columns that the model names, into the observations and the measures.
 * NULL on failure. */
struct design *mixture_observe(struct arena *arena, const struct model_request *request,
                               struct mixture *mixture, struct status *status);

/* From rounding.c. Only columns whose covariance has a learnt prior are taken as rounded. */

/* Give the measures the steps that a stream has; and record them. */
bool rounding_recall(struct mixture *mixture, const struct header *stored, struct status *status);
void rounding_record(struct mixture *mixture);

/* Find the intervals, and hide the ties in noise, for a first search. The second takes the noise
 * away, and goes back to exact values where the grid is too fine to matter to the clusters that
 * were found. A stored model keeps the choice that it made. */
void rounding_start(struct arena *arena, struct mixture *mixture, bool stored);
void rounding_review(struct mixture *mixture, size_t n, struct cluster *const *clusters,
                     bool stored);

/* Move the data within their intervals, as these clusters would have them. */
void rounding_impute(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                     struct random *random);

/* From pilot.c: make the pilot fit if one is needed, and settle and record any learnt priors. */
bool mixture_pilot(struct arena *arena, const struct model_request *request,
                   struct mixture *mixture, struct status *status);

/* From gibbs.c: the most clusters that a process has in a short run, which owes nothing to the
 * seed. The run has room for about twice the layout's slots. */
size_t mixture_scout(const struct mixture *mixture);

/* The model's methods, from gibbs.c, variational.c and evidence.c. The first two fill the rows that
 * `draws` already has room for. */
bool mixture_sample(const struct mixture *mixture, struct arena *arena,
                    const struct sampler_options *options, struct model_draws *draws,
                    struct status *status);
bool mixture_approximate(const struct mixture *mixture, struct arena *arena,
                         const struct sampler_options *options, struct model_draws *draws,
                         struct status *status);
bool mixture_evidence(const struct model *model, const struct sampler_options *options,
                      struct bridge *evidence, struct status *status);

#endif
