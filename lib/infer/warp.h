/* An increasing map of the line that takes a standard normal to a given skewed density. The log of
 * its slope is linear between knots, and constant beyond them, so the tails keep their form. */
#ifndef INFER_WARP_H
#define INFER_WARP_H

#include <stdbool.h>

enum { WARP_KNOTS = 8 };

struct warp {
    double values[WARP_KNOTS], log_slopes[WARP_KNOTS], slopes[WARP_KNOTS];
};

struct warped {
    double value, slope, log_slope;
    double bend; /* the derivative of log_slope */
};

/* Fit to a log density whose mode is near 0 and whose curvature there is near 1. False if it is
 * normal enough as it is, or does not fall away on both sides. */
bool warp_fit(struct warp *warp, double (*log_density)(void *context, double t), void *context);

struct warped warp_apply(const struct warp *warp, double y);
double warp_invert(const struct warp *warp, double value);

#endif
