/* A variational posterior for a mixture, in which the rows' components, the weights, alpha and each
 * component's parameters are independent (Blei and Jordan 2006). */
#ifndef KINDS_MIXTURE_MEANFIELD_H
#define KINDS_MIXTURE_MEANFIELD_H

#include "kinds/mixture/parts.h"

/* The clusters run from the largest. Those after the first n_live have no rows, and so are at their
 * priors, as are all of a Dirichlet process's further sticks. */
struct meanfield {
    struct cluster **clusters; /* one for each slot */
    size_t n_live;
    double tilt;       /* the posterior of alpha is its prior times c(alpha) exp(alpha tilt) */
    double divergence; /* from the prior */
    double elbo;       /* as it was before the last step, without the mixture's log_base */
    size_t worst;      /* the point that fitted least well in that step */
};

/* What the steps on any posterior of one mixture need. */
struct stepper;

/* If it is learning, priors that are to be learnt follow the clusters of each posterior in turn. */
struct stepper *stepper_new(struct arena *arena, const struct mixture *mixture, size_t n_slots,
                            bool learning, size_t threads);

/* Fit all else to the clusters' statistics. */
void meanfield_refresh(struct stepper *stepper, struct meanfield *field);

/* Share out the points, each of which counts `scale` times, and move the statistics towards theirs.
 * At a rate of 1 that is a step of coordinate ascent; at less, a natural gradient step (Hoffman,
 * Blei, Wang and Paisley 2013). */
void meanfield_step(struct stepper *stepper, struct meanfield *field, struct data_points points,
                    double scale, double rate);

/* Fill in the rows of `draws` with independent draws. */
void meanfield_draw(struct stepper *stepper, struct meanfield *field,
                    const struct sampler_options *options, struct model_draws *draws);

#endif
