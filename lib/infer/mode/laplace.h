/* The normal that matches a target's curvature at a mode. */
#ifndef INFER_MODE_LAPLACE_H
#define INFER_MODE_LAPLACE_H

#include "infer/mode/search.h"

/* Finish the climb by Newton's method. Unless the mode then proves smooth, its mvt is only moved
 * to the highest point: that is a kink, an edge or a plateau, or there are more than
 * MVT_MOST_DENSE dimensions. */
void laplace_refine(struct arena *arena, const struct target *target, struct mode *mode);

/* The one mode that a climb from the centre reaches, refined. */
struct mode_set laplace_mode_near_centre(struct arena *arena, const struct target *target);

/* The target's modes, each refined. */
struct mode_set laplace_modes(struct arena *arena, const struct target *target, enum mode_rank rank,
                              struct random *random);

/* Split an mvt that is centred on a smooth mode, so that it falls no faster than the target does
 * along any half axis (Geweke 1989, section 4). */
void laplace_split(struct arena *arena, const struct target *target, struct mvt *mvt);

#endif
