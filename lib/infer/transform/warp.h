/* An increasing map of the line that takes a standard normal to a given skewed density. It is a
 * cubic spline, and straight beyond its knots, so the tails keep their form. */
#ifndef INFER_TRANSFORM_WARP_H
#define INFER_TRANSFORM_WARP_H

#include "base/simd.h"

#include <stdbool.h>
#include <stddef.h>

enum { WARP_REACH = 4, WARP_KNOTS = 2 * WARP_REACH + 1 }; /* a unit apart, about zero */

struct warp {
    double controls[WARP_KNOTS + 2]; /* of the B-splines */
};

struct warped {
    double value, slope;
    double bend; /* the derivative of the slope's log */
};

/* Fit to a log density that is linear between n increasing points, and negligible beyond them. */
enum { WARP_MOST_POINTS = 200 };
struct warp warp_from_profile(size_t n, const double *at, const double *heights);

/* Fit to a log density whose mode is near 0 and whose curvature there is near 1. False if it does
 * not fall away on both sides. */
bool warp_fit(struct warp *warp, double (*log_density)(void *context, double t), void *context);

/* False if the density was normal enough as it was. */
bool warp_is_worthwhile(const struct warp *warp);

/* The two steps of warp_apply: the first of the four controls that y depends on, and the rest. */
INLINE int warp_knot(double y)
{
    return y < WARP_REACH - 1 ? (int)((y > -WARP_REACH ? y : -WARP_REACH) + WARP_REACH)
                              : WARP_KNOTS - 2;
}

INLINE struct warped warp_between(double c0, double c1, double c2, double c3, double y, double knot)
{
    double along = y + WARP_REACH - knot, above = along > 0 ? along : 0, t = above < 1 ? above : 1;
    double second = c0 - 2 * c1 + c2, third = c3 - c0 + 3 * (c1 - c2);
    double first = (c2 - c0) / 2, slope = first + t * (second + t * third / 2);
    double value = c1 + t * first + (second + t * t * (3 * second + t * third)) * (1.0 / 6);
    return (struct warped){value + (along - t) * slope, slope,
                           (along == t ? second + t * third : 0) / slope};
}

static inline struct warped warp_apply(const struct warp *warp, double y)
{
    int knot = warp_knot(y);
    const double *c = warp->controls + knot;
    return warp_between(c[0], c[1], c[2], c[3], y, knot);
}

double warp_invert(const struct warp *warp, double value);

#endif
