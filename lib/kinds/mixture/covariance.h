/* The covariance matrix of a normal component, in the samplers' units, and its prior. */
#ifndef KINDS_MIXTURE_COVARIANCE_H
#define KINDS_MIXTURE_COVARIANCE_H

#include "kinds/mixture/measure.h"

enum { MOST_JOINT = 64, MOST_ENTRIES = MOST_JOINT * MOST_JOINT };
enum { MOST_COVARIANCE = 2 * MOST_ENTRIES + MOST_JOINT + 1 };

/* A view of covariance_size(d) doubles. The axes are rows, with a variance along each. */
struct covariance {
    size_t d;
    double *matrix, *axes, *variances;
    double *freedom; /* of the proposal, where the matrix is an estimate */
};

static inline size_t covariance_size(size_t d)
{
    return 2 * d * d + d + 1;
}

static inline struct covariance covariance_at(size_t d, double *room)
{
    return (struct covariance){d, room, room + d * d, room + 2 * d * d, room + 2 * d * d + d};
}

/* Find the axes of the matrix. All the functions that change it do this too. */
void covariance_resolve(struct covariance covariance);

/* The variance that another symmetric matrix has along one of the axes. */
double covariance_project(struct covariance covariance, size_t axis, const double *other);

/* One row of the matrix's inverse. */
void covariance_invert_row(struct covariance covariance, size_t j, double *row);

/* Multiply one row of a symmetric matrix by a factor, and its column too. */
void covariance_stretch(size_t d, size_t j, double factor, double *matrix);

enum covariance_kind {
    COVARIANCE_KNOWN,
    COVARIANCE_WISHART,  /* inverse Wishart, under which each sd is sqrt_inv_gamma */
    COVARIANCE_LEARNT,   /* a mixture of inverse Wisharts, which a pilot fit chooses */
    COVARIANCE_SEPARATED /* any priors on the sds, and LKJ on the correlations */
};

/* An inverse Wishart, as a term of a mixture. */
struct wishart {
    double freedom, *scale;
    double log_constant; /* of its density, times its weight */
};

/* A learnt prior has two terms for what clusters have in common, and may have one for each. */
enum { MOST_SCATTERS = 100, MOST_TERMS = MOST_SCATTERS + 2 };

struct covariance_prior {
    struct arena *arena;
    enum covariance_kind kind;
    size_t d;
    const struct measure *measures;
    double *known; /* the matrix */

    /* The prior itself; or if it is separated, one term that resembles it. */
    size_t n_terms;
    struct wishart terms[MOST_TERMS];

    double crowding;  /* as in `struct choosing` */
    size_t n_columns; /* in all facets */

    double eta, lkj_constant;
    size_t lkj_position; /* among the model's priors */
};

/* From the measures' priors on sds, and any on their correlations. NULL on failure. */
struct covariance_prior *covariance_prior_new(const struct choosing *choosing, size_t d,
                                              struct measure *measures);

/* Append a term, and return it with a scale that is yet to be filled in. Then weigh it. */
struct wishart *covariance_add_term(struct covariance_prior *prior, double freedom);
void wishart_weigh(size_t d, struct wishart *term, double log_weight);

/* The lower Cholesky factor of a scale matrix, whose pivots are kept positive. */
void wishart_factor(size_t d, const double *scale, double *factor);

/* About the sd that a cluster has in a column, before any has been seen. */
double covariance_guess_sd(const struct covariance_prior *prior, size_t j);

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

/* Without its powers of 2 pi. */
double covariance_log_likelihood(struct scatter scatter, struct covariance covariance);

/* Draw from a proposal that is near the posterior. It is the posterior itself if the prior is
 * conjugate, or if the count is 0. The second gives log(proposal / prior) at any matrix. */
void covariance_propose(const struct covariance_prior *prior, struct scatter scatter,
                        struct random *random, struct covariance covariance);
double covariance_log_ratio(const struct covariance_prior *prior, struct scatter scatter,
                            struct covariance covariance);

/* The inverse of the mean precision of the proposal's likeliest term. The second turns that into a
 * draw from the term, and the third gives how far the mean log determinant lies above the
 * estimate's. */
void covariance_estimate(const struct covariance_prior *prior, struct scatter scatter,
                         struct covariance covariance);
void covariance_perturb(const struct covariance_prior *prior, struct random *random,
                        struct covariance covariance);
double covariance_excess(const struct covariance_prior *prior, struct covariance covariance);

/* The estimate at a small part of the cost. Its axes are oblique, so it serves only for densities.
 */
void covariance_sketch(const struct covariance_prior *prior, struct scatter scatter,
                       struct covariance covariance);

/* From covariance-update.c: a Markov move that keeps the posterior. */
void covariance_update(const struct covariance_prior *prior, struct scatter scatter,
                       struct random *random, struct covariance covariance);

/* From covariance-learn.c. */

#define LEARNT_KEY "design-covariance"

/* Replace the terms by those that suit clusters with these scatters. */
void covariance_learn(struct covariance_prior *prior, size_t n, const struct scatter *scatters);

/* The terms as text, in the data's units; and the reverse, which gives them equal weights. */
const char *covariance_record(const struct covariance_prior *prior);
bool covariance_recall(struct covariance_prior *prior, const char *text, struct status *status);

#endif
