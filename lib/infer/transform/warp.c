#include "infer/transform/warp.h"

#include "base/arena.h"

#include <math.h>

enum { SIDE_POINTS = 40, MOST_NEWTON_STEPS = 60 };

/* The quantiles of a density of about unit scale are kept this close and this far apart. */
static const double LEAST_GAP = 0.03, MOST_GAP = 40;

/* Beyond the knots, a gap may exceed the last by this factor, so that a heavy tail does not run
 * away. */
static const double MOST_GAP_GROWTH = 1.2;

/* Steps out from the mode, in its sds. They reach past 300 in SIDE_POINTS, and end where the log
 * density has fallen further than at the last knot. Heights are cut to a range that exp can take.
 */
static const double FIRST_STEP = 0.4, STEP_GROWTH = 1.12, DEPTH = 11, MOST_HEIGHT = 50;

/* A slope whose log varies less costs a leapfrog step less than the warp would. */
static const double LEAST_UNEVENNESS = 0.08;

/* The integral of exp(rate s) from 0 to width. */
static double exp_integral(double rate, double width)
{
    return fabs(rate) > 1e-12 ? expm1(rate * width) / rate : width;
}

static double rate_after(const double *at, const double *heights, size_t i)
{
    return (heights[i + 1] - heights[i]) / (at[i + 1] - at[i]);
}

static double mass_after(const double *at, const double *heights, size_t i)
{
    return exp(heights[i]) * exp_integral(rate_after(at, heights, i), at[i + 1] - at[i]);
}

/* Those that a standard normal has at the knots. */
static void find_quantiles(size_t n, const double *at, const double *heights,
                           double quantiles[WARP_KNOTS])
{
    double below[WARP_MOST_POINTS] = {0};
    for (size_t i = 0; i + 1 < n; i++)
        below[i + 1] = below[i] + mass_after(at, heights, i);
    for (size_t k = 0, i = 0; k < WARP_KNOTS; k++) {
        double wanted = below[n - 1] * erfc((WARP_REACH - (double)k) * M_SQRT1_2) / 2;
        while (i + 2 < n && below[i + 1] < wanted)
            i++;
        double rate = rate_after(at, heights, i), share = (wanted - below[i]) / exp(heights[i]);
        quantiles[k] = at[i] + (fabs(rate) > 1e-12 ? log1p(rate * share) / rate : share);
    }
}

struct warp warp_from_profile(size_t n, const double *at, const double *heights)
{
    /* The gaps between the quantiles, with two more on each side that carry on their trend. */
    double quantiles[WARP_KNOTS], gaps[WARP_KNOTS + 3];
    find_quantiles(n, at, heights, quantiles);
    for (size_t k = 1; k < WARP_KNOTS; k++)
        gaps[k + 1] = fmin(fmax(quantiles[k] - quantiles[k - 1], LEAST_GAP), MOST_GAP);
    for (size_t low = 2, high = WARP_KNOTS; low; low--, high++) {
        gaps[low - 1] = gaps[low] * fmin(gaps[low] / gaps[low + 1], MOST_GAP_GROWTH);
        gaps[high + 1] = gaps[high] * fmin(gaps[high] / gaps[high - 1], MOST_GAP_GROWTH);
    }

    /* B-splines smooth their controls by a sixth of the second difference, which is undone here.
     * Controls that increase make the spline increase. */
    struct warp warp = {{0}};
    for (size_t k = 1; k < LENGTH(warp.controls); k++) {
        double sharpened = gaps[k] - (gaps[k - 1] - 2 * gaps[k] + gaps[k + 1]) / 6;
        warp.controls[k] = warp.controls[k - 1] + fmax(sharpened, gaps[k] / 2);
    }
    double shift = quantiles[WARP_REACH] - warp_apply(&warp, 0).value;
    for (size_t k = 0; k < LENGTH(warp.controls); k++)
        warp.controls[k] += shift;
    return warp;
}

/* Walk out from the mode, at index 0, in growing steps until the density is negligible. Returns
 * their number, or 0 if it never is. */
static int trace_side(double *at, double *heights, int side, double top,
                      double (*log_density)(void *context, double t), void *context)
{
    double t = 0, step = FIRST_STEP;
    for (int count = 1, i = side; count <= SIDE_POINTS; count++, i += side) {
        at[i] = t += side * step;
        step *= STEP_GROWTH;
        heights[i] = fmin(fmax(log_density(context, t) - top, -MOST_HEIGHT), MOST_HEIGHT);
        if (heights[i] < -DEPTH)
            return count;
    }
    return 0;
}

bool warp_fit(struct warp *warp, double (*log_density)(void *context, double t), void *context)
{
    double places[2 * SIDE_POINTS + 1] = {0}, *at = places + SIDE_POINTS;
    double levels[2 * SIDE_POINTS + 1] = {0}, *heights = levels + SIDE_POINTS;
    double top = log_density(context, 0);
    int below = trace_side(at, heights, -1, top, log_density, context);
    int above = below ? trace_side(at, heights, 1, top, log_density, context) : 0;
    if (!above)
        return false;
    *warp = warp_from_profile((size_t)below + 1 + (size_t)above, at - below, heights - below);
    return true;
}

bool warp_is_worthwhile(const struct warp *warp)
{
    double unevenness = 0;
    for (int knot = 1 - WARP_REACH; knot < WARP_REACH - 1; knot++)
        unevenness = fmax(unevenness, fabs(log(warp_apply(warp, knot + 0.5).slope)));
    return unevenness > LEAST_UNEVENNESS;
}

/* Newton's method, kept within the piece that holds the answer. */
double warp_invert(const struct warp *warp, double value)
{
    int knot = -WARP_REACH;
    while (knot <= WARP_REACH && warp_apply(warp, knot).value < value)
        knot++;
    double low = knot > -WARP_REACH ? knot - 1.0 : -INFINITY;
    double high = knot <= WARP_REACH ? (double)knot : INFINITY, y = knot;
    for (int i = 0; i < MOST_NEWTON_STEPS; i++) {
        struct warped warped = warp_apply(warp, y);
        double step = (value - warped.value) / warped.slope;
        if (!(fabs(step) > 1e-8 * (1 + fabs(y))))
            return y + step;
        *(step > 0 ? &low : &high) = y;
        y = y + step > low && y + step < high ? y + step : (low + high) / 2;
    }
    return y;
}
