/* Coordinates y in which a target is close to standard normal, found before any sampling: centred
 * on a mode, whitened by the curvature there, warped where it is skewed, and bent along a ridge.
 * The change of variables is exact, so a poor chart costs time but never changes the answer. */
#ifndef INFER_TRANSFORM_REPARAM_H
#define INFER_TRANSFORM_REPARAM_H

#include "infer/mvt.h"

struct chart;

/* Climb from `start`, where the density must be finite. That is not done if the target has a false
 * mode. Where no mode is found, the chart only shifts and scales. METRIC_DIAGONAL leaves
 * correlations as they are. */
struct chart *chart_new(struct arena *arena, const struct target *target, void *workspace,
                        const double *start, enum metric_kind kind);

bool chart_has_mode(const struct chart *chart);

/* The chart without its warps, as a normal that shares its arrays. */
struct bell chart_bell(const struct chart *chart);

/* The log density of y, Jacobian included. */
double chart_log_density(struct chart *chart, const double *y, double *gradient);

/* The same as a target, whose workspace is the chart. */
const struct target *chart_as_target(struct arena *arena, const struct chart *chart);

/* Set x from y, and return the log Jacobian that chart_log_density adds. */
double chart_to_target(struct chart *chart, const double *y, double *x);
void chart_from_target(const struct chart *chart, const double *x, double *y);

#endif
