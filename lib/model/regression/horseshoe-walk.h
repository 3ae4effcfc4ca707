/* Metropolis moves for a wide horseshoe under any family. Most coefficients are too small for the
 * likelihood to notice, and are drawn from their prior in blocks. The few that are ever large get
 * many moves of their own, by which they appear, vanish and stand in for each other. */
#ifndef MODEL_REGRESSION_HORSESHOE_WALK_H
#define MODEL_REGRESSION_HORSESHOE_WALK_H

#include "model/regression/parts.h"

struct horseshoe_walk {
    const struct packed *packed;
    double *units; /* of each coefficient: about its standard error, given the others */
    const struct scalar_prior
        *scale_priors[2]; /* of the global scale, and the square of the slab's */
    size_t n_ties;
    struct tie { /* a further prior that the coefficients reach, as that of an intercept does */
        const struct form_prior *prior;
        double *weights;
    } * ties;
    size_t n_picks;
    uint32_t *picks; /* coefficients, each as often as it deserves a move */
};

/* Learn the units and the picks by walking from the workspace's values, which this moves. */
struct horseshoe_walk *horseshoe_walk_new(struct arena *arena, struct plan_state *work,
                                          const struct packed *packed, struct random *random);

/* Move the workspace's coefficients and all their scales. */
void horseshoe_walk(struct plan_state *work, const struct horseshoe_walk *walk,
                    struct random *random);

#endif
