/* A curved ridge of a density. Where a scale may vanish, the others must take over its work, and
 * the tail that it then has lies off every straight line through the mode. */
#ifndef INFER_TRANSFORM_RIDGE_H
#define INFER_TRANSFORM_RIDGE_H

#include "infer/transform/metric.h"
#include "infer/transform/warp.h"
#include "num/lbfgs.h"

/* mode + t direction, on which one coordinate leads and the others are at their conditional means
 * under the metric. */
struct ridge_line {
    const struct objective *density;
    const struct metric *metric;
    const double *mode, *direction;
    size_t coordinate;
};

/* Roughly how far the ridge is above the line, some way out. */
double ridge_promise(const struct ridge_line *line);

/* Fit a warp to the density along the ridge, and for each coordinate a spline that carries
 * mode + y direction on to it; the leader's is zero. False if the density does not fall away. */
bool ridge_fit(const struct ridge_line *line, struct warp *warp, struct warp *drifts);

#endif
