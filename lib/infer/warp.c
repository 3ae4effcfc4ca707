#include "infer/warp.h"

#include "base/arena.h"
#include "num/vector.h"

#include <math.h>

enum { SIDE_POINTS = 30, QUANTILES = WARP_KNOTS - 1 };

/* The knots are a unit apart, and the quantiles lie between them, at -3, ..., 3 sds. */
static const double FIRST_KNOT = -(WARP_KNOTS - 1) / 2.0;

/* A log density at increasing points, taken as linear between them. */
struct profile {
    size_t first, last;
    double at[2 * SIDE_POINTS + 1], heights[2 * SIDE_POINTS + 1];
};

/* The integral of exp(rate s) from 0 to width. */
static double exp_integral(double rate, double width)
{
    return fabs(rate) > 1e-12 ? expm1(rate * width) / rate : width;
}

/* Walk out from the mode in growing steps until the density is negligible. */
static bool trace_side(struct profile *profile, int side, double top,
                       double (*log_density)(void *context, double t), void *context)
{
    double t = 0, step = 0.4;
    for (size_t i = SIDE_POINTS + side; i < LENGTH(profile->at); i += side) {
        t += side * step;
        step *= 1.12;
        double height = log_density(context, t) - top;
        profile->at[i] = t;
        profile->heights[i] = height > -50 ? height : -50;
        *(side < 0 ? &profile->first : &profile->last) = i;
        if (!(height > -11))
            return true;
    }
    return false;
}

static double rate_after(const struct profile *profile, size_t i)
{
    return (profile->heights[i + 1] - profile->heights[i]) / (profile->at[i + 1] - profile->at[i]);
}

static void find_quantiles(const struct profile *profile, double quantiles[QUANTILES])
{
    double masses[LENGTH(profile->at)] = {0};
    for (size_t i = profile->first; i < profile->last; i++)
        masses[i] = exp(profile->heights[i]) *
                    exp_integral(rate_after(profile, i), profile->at[i + 1] - profile->at[i]);
    double total = vector_sum(LENGTH(masses), masses), below = 0;
    size_t i = profile->first;
    for (size_t k = 0; k < QUANTILES; k++) {
        double wanted = total * erfc(-(FIRST_KNOT + 0.5 + k) * M_SQRT1_2) / 2;
        while (i + 1 < profile->last && below + masses[i] < wanted)
            below += masses[i++];
        double rate = rate_after(profile, i), share = (wanted - below) / exp(profile->heights[i]);
        quantiles[k] = profile->at[i] + (fabs(rate) > 1e-12 ? log1p(rate * share) / rate : share);
    }
}

bool warp_fit(struct warp *warp, double (*log_density)(void *context, double t), void *context)
{
    struct profile profile = {0};
    double top = log_density(context, 0), quantiles[QUANTILES], *logs = warp->log_slopes;
    if (!trace_side(&profile, -1, top, log_density, context) ||
        !trace_side(&profile, 1, top, log_density, context))
        return false;
    find_quantiles(&profile, quantiles);

    double unevenness = 0;
    for (size_t k = 1; k < QUANTILES; k++) {
        logs[k] = fmin(fmax(log(quantiles[k] - quantiles[k - 1]), -1.5), 2);
        unevenness = fmax(unevenness, fabs(logs[k]));
    }
    logs[0] = logs[1] + (logs[1] - logs[2]) / 2;
    logs[QUANTILES] = logs[QUANTILES - 1] + (logs[QUANTILES - 1] - logs[QUANTILES - 2]) / 2;

    warp->values[0] = 0;
    for (size_t k = 0; k < WARP_KNOTS; k++) {
        warp->slopes[k] = exp(logs[k]);
        if (k < QUANTILES)
            warp->values[k + 1] =
                warp->values[k] + warp->slopes[k] * exp_integral(logs[k + 1] - logs[k], 1);
    }
    double shift = quantiles[QUANTILES / 2] - warp_apply(warp, 0).value;
    for (size_t k = 0; k < WARP_KNOTS; k++)
        warp->values[k] += shift;
    return unevenness > 0.08 && vector_finite(WARP_KNOTS, warp->values);
}

static double bend_after(const struct warp *warp, size_t knot)
{
    return knot + 1 < WARP_KNOTS ? warp->log_slopes[knot + 1] - warp->log_slopes[knot] : 0;
}

struct warped warp_apply(const struct warp *warp, double y)
{
    double position = y - FIRST_KNOT;
    size_t k = position > 0 ? (size_t)fmin(position, WARP_KNOTS - 1) : 0;
    double past = position - k, bend = past > 0 ? bend_after(warp, k) : 0;
    double integral = exp_integral(bend, past);
    return (struct warped){.value = warp->values[k] + warp->slopes[k] * integral,
                           .slope = warp->slopes[k] * (1 + bend * integral),
                           .log_slope = warp->log_slopes[k] + bend * past,
                           .bend = bend};
}

double warp_invert(const struct warp *warp, double value)
{
    size_t k = 0;
    while (k + 1 < WARP_KNOTS && warp->values[k + 1] <= value)
        k++;
    double integral = (value - warp->values[k]) / warp->slopes[k];
    double bend = integral > 0 ? bend_after(warp, k) : 0;
    return FIRST_KNOT + k + (fabs(bend) > 1e-12 ? log1p(bend * integral) / bend : integral);
}
