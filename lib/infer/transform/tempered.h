/* A target with its likelihood, or all of it, raised to a power. */
#ifndef INFER_TRANSFORM_TEMPERED_H
#define INFER_TRANSFORM_TEMPERED_H

#include "infer/target.h"

enum tempering {
    TEMPER_LIKELIHOOD, /* prior x likelihood^power; the target must have a batch_density */
    TEMPER_POSTERIOR   /* (prior x likelihood)^power, as a density without the log_jacobian */
};

extern const char *const tempering_names[]; /* ends with NULL */

/* The power is one over the temperature. The result has the same coordinates, and batches if the
 * target has them. It borrows the target, and offers none of its own moves. */
struct target target_tempered(struct arena *arena, const struct target *target,
                              enum tempering tempering, double power);

/* The result's workspace. */
struct tempered {
    const struct target *target;
    void *inner; /* a workspace of that target's */
    enum tempering tempering;
    double power, *base_gradient;
};

/* base^(1 - power) x whole^power, for a gradient that holds the whole's and gets the result's. */
double tempered_mvt_mixture(size_t dimension, double power, double base,
                            const double *base_gradient, double whole, double *gradient);

#endif
