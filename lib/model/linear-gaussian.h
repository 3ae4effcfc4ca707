/* A model that is linear and Gaussian once some scales are given.
 *
 * Each scale governs `count` independent normal deviations: residuals, or effects. Their sum of
 * squares is all that the scale has to do with the rest of the model. */
#ifndef MODEL_LINEAR_GAUSSIAN_H
#define MODEL_LINEAR_GAUSSIAN_H

#include "graph/scalar-prior.h"

struct gaussian_scale {
    size_t variable;
    double count;
    double power; /* its precision is the scale to this power: -2 for an sd */
    struct scalar_prior prior;
    double start;
};

struct gaussian {
    struct strings names;    /* of its variables: the scales, and linear functions of the rest */
    size_t n_main;           /* those that come first, and are not effects */
    const size_t *variables; /* their places in the model's row; NULL for 0, 1, ... */
    size_t dimension;        /* of the Gaussian part */
    double cost;             /* multiplications to condition on new scales */
    size_t n_scales;         /* those that are unknown */
    struct gaussian_scale *scales;
    bool is_scale_free; /* every normal deviation has an unknown scale */

    /* A state belongs to one thread. */
    void *(*state_new)(const struct gaussian *gaussian, struct arena *arena);

    /* The other two concern the posterior given these scales. Equal scales cost nothing again. */
    void (*condition)(void *state, const double *scales);

    /* log p(data | scales). `squares` gets the expectation of each scale's sum of squares. */
    double (*log_evidence)(void *state, double *squares);

    /* The variables at the point whose standard normal scores are z, with `scales` in place of
     * those conditioned on. Unless NULL, `squares` gets the sums of squares there. */
    void (*fill)(void *state, const double *z, const double *scales, double *row, double *squares);
};

/* A state, with room for the arguments of those functions. */
struct gaussian_work {
    const struct gaussian *gaussian;
    void *state;
    double *z, *scales, *squares;
};

struct gaussian_work *gaussian_work_new(const struct gaussian *gaussian, struct arena *arena);

/* Given the scales: the variables' means and sds, and the covariance of the first n_joint. */
void gaussian_moments(struct gaussian_work *work, const double *scales, double *means, double *sds,
                      size_t n_joint, double *covariance);

/* Whether finding them so many times is quicker than summarising draws. */
bool gaussian_affords_moments(const struct gaussian *gaussian, size_t times);

#endif
