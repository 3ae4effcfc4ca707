/* A change of variables that follows a Gaussian approximation as its scales move.
 *
 * Some of a model's values, u, have a normal prior whose precision Q depends on other parameters.
 * With a Gaussian approximation to the likelihood, of precision s H, they would be normal with
 * precision P = s H + Q = L L' and some mean m. The latent Gaussian sets u = m + L'^-1 z. Where the
 * Gaussian approximation is exact, z is standard normal whatever the scales are, and need not be
 * sampled: u is integrated out. Where it is not, each effect is centred just as far as its data
 * warrant, so there is still no funnel.
 */
#ifndef PLAN_LATENT_GAUSSIAN_H
#define PLAN_LATENT_GAUSSIAN_H

#include "graph/graph.h"
#include "num/sparse.h"

/* Vectors here have an item for each of the model's values. */
struct latent_gaussian_plan {
    size_t n_values;
    size_t count;
    const uint32_t *order; /* of elimination */
    size_t n_integrated;   /* the first of them have no z, ... */
    size_t n_free;         /* ... and those after n_free are given, not set */

    size_t n_steady; /* the last free ones are only scaled, by constants */

    struct entries prior; /* of the values less their anchors */
    size_t n_uncounted;   /* of its last entries, which shape the latent Gaussian but not
                             latent_gaussian_prior */
    const double *anchor;

    /* The Gaussian approximation for the likelihood: its curvature, and its slope at a point. */
    struct entries curvature;
    const double *point, *slope;

    /* Likewise for other priors, about the anchor. These are not multiplied by s. */
    struct entries fixed_curvature;
    const double *fixed_slope;
};

struct latent_gaussian;

/* NULL if a factorisation would take more than most_cost multiplications. */
struct latent_gaussian *
latent_gaussian_new(struct arena *arena, const struct latent_gaussian_plan *plan, double most_cost);

/* One whose likelihood's slope may be changed. Its states follow at their next factorisation. */
struct latent_gaussian *latent_gaussian_copy(struct arena *arena,
                                             const struct latent_gaussian *latent);
void latent_gaussian_set_slope(struct latent_gaussian *latent, const double *slope);

double latent_gaussian_cost(const struct latent_gaussian *latent);

/* The number of free values. */
size_t latent_gaussian_size(const struct latent_gaussian *latent);

/* The length of z, which runs from the last free value backwards. */
size_t latent_gaussian_dimension(const struct latent_gaussian *latent);

/* The value that an item of z stands for. */
size_t latent_gaussian_value(const struct latent_gaussian *latent, size_t item);

/* The rest works on one thread's state, in this order. */
struct latent_gaussian_state;

struct latent_gaussian_state *latent_gaussian_state_new(struct arena *arena,
                                                        const struct latent_gaussian *latent);

/* False if P is not positive definite. It costs nothing if P is as it last was. */
bool latent_gaussian_factorize(struct latent_gaussian_state *state, double scale,
                               const double *slots);

/* The largest ratio of P's diagonal to the square of L's, given what was factorised. */
double latent_gaussian_cancellation(struct latent_gaussian_state *state, double scale,
                                    const double *slots);

/* The logs of L's diagonal: how narrow each free value is, given those after it. */
void latent_gaussian_log_pivots(const struct latent_gaussian_state *state, double *logs);

/* The variance of a weighted sum of the values, given those that are not free. */
double latent_gaussian_variance(struct latent_gaussian_state *state, const double *weights);

/* Set the free values, and return the log Jacobian. The integrated ones are drawn, or without a
 * random stream take their conditional means, where the density is that of the marginal. */
struct random;
double latent_gaussian_unwhiten(struct latent_gaussian_state *state, const double *z,
                                struct random *random, double *values);

/* The reverse. */
void latent_gaussian_whiten(struct latent_gaussian_state *state, const double *values, double *z);

/* The Gaussian approximation's log likelihood, less that at its point, for s = 1. Adds `scale`
 * times its partials. */
double latent_gaussian_gaussian_approx(struct latent_gaussian_state *state, double scale,
                                       double *partials);

/* -u'Qu / 2. Adds its partials. In both, those in the values may be NULL. */
double latent_gaussian_prior(struct latent_gaussian_state *state, const double *slots,
                             double *partials, double *slot_partials);

/* Carry the partials in the free values back to z and to the given values. */
void latent_gaussian_unwhiten_backward(struct latent_gaussian_state *state, double *partials,
                                       double *z_partials);

/* Carry them, and the Jacobian's, on to the slots, and return the partial in s. */
double latent_gaussian_factorize_backward(struct latent_gaussian_state *state,
                                          double *slot_partials);

#endif
