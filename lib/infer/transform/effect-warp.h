/* A warp for each coordinate of a target's strands.
 *
 * Every effect's small departure from the normal adds to the error of a leap, so that steps shrink
 * as effects grow in number, and one effect that meets a wall holds back all. But one gradient
 * gives the slope of every conditional density in a strand, so a few dozen give all their shapes.
 */
#ifndef INFER_TRANSFORM_EFFECT_WARP_H
#define INFER_TRANSFORM_EFFECT_WARP_H

#include "infer/target.h"

struct comb;

/* Fit about x, which is near a mode, and take x to the comb's coordinates. NULL if the strands are
 * normal enough as they are. The comb shares the workspace. */
struct comb *comb_new(struct arena *arena, const struct target *target, void *workspace, double *x);

/* In place, from the comb's coordinates to the target's; returns the log Jacobian. */
double comb_apply(struct comb *comb, double *x);
void comb_invert(const struct comb *comb, double *x);

/* Carry a gradient at the last point back, and add the Jacobian's. */
void comb_pull_back(const struct comb *comb, double *gradient);

/* The mean log density at two opposite points, an sd away in each warped coordinate. With many of
 * those, the others' bulk is at the mode of this, and far from the joint mode. */
double comb_blur(void *comb, const double *x, double *gradient);

#endif
