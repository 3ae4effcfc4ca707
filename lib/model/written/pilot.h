/* A search of the posterior before it is sampled. Private to model/written. */
#ifndef MODEL_WRITTEN_PILOT_H
#define MODEL_WRITTEN_PILOT_H

#include "model/written/parts.h"

/* The search stands at the origin of its map. The units of the leading coordinates follow their
 * conditional sds. */
struct pilot {
    struct written *written;
    struct workspace *workspace;
    size_t dimension, n_leading;
    struct affine map;
    size_t held;          /* a coordinate that climbing leaves alone, or NO_SLOT */
    double *x, *gradient; /* x is scratch, and is left as zeros */
};

/* The log density where the search stands. */
double pilot_density(struct pilot *pilot);

/* Move to a mode, or as far as the search can go, and give the log density there. */
double pilot_climb(struct pilot *pilot);

/* From improper.c. Fails if the density does not fall away from here along an improper prior. */
bool pilot_check_proper(struct pilot *pilot, struct status *status);

#endif
