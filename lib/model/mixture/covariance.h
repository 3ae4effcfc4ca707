/* The covariance matrix of a normal component, in the samplers' units, and its prior. */
#ifndef MODEL_MIXTURE_COVARIANCE_H
#define MODEL_MIXTURE_COVARIANCE_H

#include "model/mixture/measure.h"

enum { MOST_JOINT = 64, MOST_ENTRIES = MOST_JOINT * MOST_JOINT };

/* A view of covariance_size(d) doubles. The axes are rows, with a variance along each. */
struct covariance {
    size_t d;
    double *matrix, *axes, *variances;
};

static inline size_t covariance_size(size_t d)
{
    return 2 * d * d + d;
}

static inline struct covariance covariance_at(size_t d, double *room)
{
    return (struct covariance){d, room, room + d * d, room + 2 * d * d};
}

/* Find the axes of the matrix. All the functions that change it do this too. */
void covariance_resolve(struct covariance covariance);

/* The variance that another symmetric matrix has along one of the axes. */
double covariance_project(struct covariance covariance, size_t axis, const double *other);

enum covariance_kind {
    COVARIANCE_KNOWN,
    COVARIANCE_WISHART,  /* inverse Wishart, under which each sd is sqrt_inv_gamma */
    COVARIANCE_SEPARATED /* any priors on the sds, and LKJ on the correlations */
};

struct covariance_prior {
    enum covariance_kind kind;
    size_t d;
    const struct measure *measures;
    double *known; /* the matrix */

    /* The degrees of freedom and the diagonal of the scale: of the inverse Wishart, or else of one
     * that resembles the prior. */
    double freedom, *scales;

    double eta, lkj_constant;
    size_t lkj_position; /* among the model's priors */
};

/* From the measures' priors on sds, and any on their correlations. NULL on failure. */
struct covariance_prior *covariance_prior_new(const struct choosing *choosing, size_t d,
                                              const struct measure *measures);

/* The name of a correlation, for j < k. */
const char *correlation_name(struct arena *arena, const struct measure *measures, size_t j,
                             size_t k);

/* The log density of the matrix's entries. Unless `shares` is NULL, each prior statement's own is
 * added there. */
double covariance_log_prior(const struct covariance_prior *prior, struct covariance covariance,
                            double *shares);

/* What some rows say of a covariance: a count, which need not be whole, and the sum of as many
 * outer products of deviations. */
struct scatter {
    double count;
    const double *squares;
};

/* Draw from a proposal that is near the posterior. It is the posterior itself if the prior is
 * conjugate, or if the count is 0. The second gives log(proposal / prior) at any matrix. */
void covariance_propose(const struct covariance_prior *prior, struct scatter scatter,
                        struct random *random, struct covariance covariance);
double covariance_log_ratio(const struct covariance_prior *prior, struct scatter scatter,
                            struct covariance covariance);

/* The inverse of the proposal's mean precision. The second turns that into a draw from the
 * proposal, and the third gives how far the mean log determinant lies above the estimate's. */
void covariance_estimate(const struct covariance_prior *prior, struct scatter scatter,
                         struct covariance covariance);
void covariance_perturb(const struct covariance_prior *prior, double count, struct random *random,
                        struct covariance covariance);
double covariance_excess(const struct covariance_prior *prior, double count);

/* The estimate at a small part of the cost. Its axes are oblique, so it serves only for densities.
 */
void covariance_sketch(const struct covariance_prior *prior, struct scatter scatter,
                       struct covariance covariance);

/* From covariance-update.c: a Markov move that keeps the posterior. */
void covariance_update(const struct covariance_prior *prior, struct scatter scatter,
                       struct random *random, struct covariance covariance);

#endif
