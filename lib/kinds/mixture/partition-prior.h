/* The prior on how rows fall into clusters. Given its parameters each kind is a Pitman-Yor urn:
 * k components with Dirichlet(alpha) weights have a concentration of k alpha and a discount of
 * -alpha (Pitman 2006, section 3.2). */
#ifndef KINDS_MIXTURE_PARTITION_PRIOR_H
#define KINDS_MIXTURE_PARTITION_PRIOR_H

#include "dist/process.h"
#include "kinds/mixture/component-family.h"

enum urn_kind { URN_FINITE, URN_DP, URN_PY, URN_MFM };

enum { MFM_MOST_COMPONENTS = 1000 };

struct urn_prior {
    enum urn_kind kind;
    size_t k; /* of a finite mixture */
    struct stated alpha, discount;
    double *log_masses; /* for MFM, of each number of components from 0 to the limit */
};

/* Fill in the priors, given the first two fields. */
bool urn_prior_choose(struct urn_prior *prior, const struct choosing *choosing);

/* A number of clusters among n_rows that the prior hardly ever passes. */
double urn_prior_reach(const struct urn_prior *prior, size_t n_rows);

struct urn {
    const struct urn_prior *prior;
    size_t n_rows;
    double alpha, discount;
    size_t k;

    /* For MFM: the last few answers of urn_opening, by the number of clusters. */
    struct opening {
        size_t n_clusters;
        double alpha, weight;
    } openings[8];
};

/* With the parameters at their priors' medians; or drawn from them, if there is a random stream. */
struct urn urn_start(const struct urn_prior *prior, size_t n_rows, struct random *random);

struct process urn_process(const struct urn *urn);

/* The next row joins a cluster with a weight of its size plus the bonus, and opens one more than
 * n_clusters with the second weight, in which MFM's number of components is summed out. */
double urn_bonus(const struct urn *urn);
double urn_opening(struct urn *urn, size_t n_clusters);
double urn_opening_given_k(const struct urn *urn, size_t n_clusters);

/* In all that follows, the clusters are those that have rows. */

/* The log probability of the partition. */
double urn_log_probability(const struct urn *urn, size_t n, struct cluster *const *clusters);

/* A Gibbs step for the parameters. */
void urn_update(struct urn *urn, size_t n, struct cluster *const *clusters, struct random *random);

/* Draw the clusters' log weights, and return the weight that is left for all others. A finite
 * mixture gives its empty components too, and has none left. */
double urn_draw_weights(const struct urn *urn, size_t n, struct cluster *const *clusters,
                        struct random *random);

#endif
