/* A warp for each coordinate of a target's independent blocks.
 *
 * Every effect's small departure from the normal adds to the error of a leapfrog step, so that
 * steps shrink as effects grow in number, and one effect that meets a wall holds back all. But one
 * gradient gives the slope of every conditional density in an independent block, so a few dozen
 * give all their shapes.
 */
#ifndef INFER_TRANSFORM_EFFECT_WARP_H
#define INFER_TRANSFORM_EFFECT_WARP_H

#include "infer/target.h"

struct effect_warp;

/* Fit about x, which is near a mode, and take x to the effect warp's coordinates. NULL if the
 * independent blocks are normal enough as they are. The effect warp shares the workspace. */
struct effect_warp *effect_warp_new(struct arena *arena, const struct target *target,
                                    void *workspace, double *x);

/* For another thread, without the blur. */
struct effect_warp *effect_warp_copy(struct arena *arena, const struct effect_warp *effect_warp);

/* In place, from the effect warp's coordinates to the target's; returns the log Jacobian. */
double effect_warp_apply(struct effect_warp *effect_warp, double *x);
void effect_warp_invert(const struct effect_warp *effect_warp, double *x);

/* Carry a gradient at the last point back, and add the Jacobian's. */
void effect_warp_pull_back(const struct effect_warp *effect_warp, double *gradient);

/* The mean log density at two opposite points, an sd away in each warped coordinate. With many of
 * those, the others' bulk is at the mode of this, and far from the joint mode. */
double effect_warp_blur(void *effect_warp, const double *x, double *gradient);

#endif
