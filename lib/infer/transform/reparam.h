/* A reparameterisation: coordinates y in which a target is close to standard normal, found before
 * any sampling: centred on a mode, whitened by the curvature there, warped where it is skewed, and
 * bent along a ridge. The change of variables is exact, so a poor reparameterisation costs time but
 * never changes the answer. */
#ifndef INFER_TRANSFORM_REPARAM_H
#define INFER_TRANSFORM_REPARAM_H

#include "infer/mvt.h"

struct reparam;

/* Climb from `start`, where the density must be finite. That is not done if the target has a false
 * mode. Where no mode is found, the reparameterisation only shifts and scales. METRIC_DIAGONAL
 * leaves correlations as they are. */
struct reparam *reparam_new(struct arena *arena, const struct target *target, void *workspace,
                            const double *start, enum metric_kind kind);

/* The same change of variables, for another workspace of the target. */
struct reparam *reparam_copy(struct arena *arena, const struct reparam *reparam, void *workspace);

bool reparam_has_mode(const struct reparam *reparam);

/* The reparameterisation without its warps, as a normal that shares its arrays. */
struct mvt reparam_mvt(const struct reparam *reparam);

/* The log density of y, Jacobian included. */
double reparam_log_density(struct reparam *reparam, const double *y, double *gradient);

/* The same as a target, whose workspace is the reparameterisation. */
const struct target *reparam_as_target(struct arena *arena, const struct reparam *reparam);

/* Set x from y, and return the log Jacobian that reparam_log_density adds. */
double reparam_to_target(struct reparam *reparam, const double *y, double *x);
void reparam_from_target(const struct reparam *reparam, const double *x, double *y);

#endif
