/* Methods for an objective of which only noisy gradients can be had, in coordinates of about unit
 * scale. All of them climb by Adam (Kingma and Ba 2015), whose steps are about `rate` long. */
#ifndef INFER_VI_ADAM_H
#define INFER_VI_ADAM_H

#include "base/arena.h"
#include "base/random.h"
#include "num/lbfgs.h"

struct adam {
    struct objective objective; /* its value is not used */
    size_t n_steps;             /* so far */
    double *gradient, *mean, *square;
};

struct adam adam_new(struct arena *arena, struct objective objective);

/* Move x by n_steps, at a rate that goes evenly from the first towards the last. */
void adam_climb(struct adam *adam, double *x, size_t n_steps, double first_rate, double last_rate);

/* Bayes by Backprop (Blundell and others 2015): the independent normals that maximise the evidence
 * lower bound of a log density. They start narrow, at `mean`. */
void backprop_fit(struct objective log_density, size_t n_steps, double rate, struct random *random,
                  double *mean, double *sd);

/* SWAG (Maddox and others 2019): a normal fitted to the points that a climb at a constant rate
 * visits. Its covariance is half their variances, and half that of the last `rank` of them. */
struct swag {
    size_t dimension, rank;
    double *mean, *sd, *deviations;
};

/* From x, it takes a point after each n_apart steps. 2 <= rank <= n_points. */
struct swag swag_fit(struct arena *arena, struct adam *adam, double *x, size_t n_points,
                     size_t n_apart, size_t rank, double rate);
void swag_draw(const struct swag *swag, struct random *random, double *x);

#endif
