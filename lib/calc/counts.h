/* A count that is binomial(size, theta) or poisson(size * theta), and its conjugate laws. */
#ifndef CALC_COUNTS_H
#define CALC_COUNTS_H

#include "base/arena.h"
#include "dist/dist.h"

enum { MOST_COUNTS = 10000001 }; /* in a window */

/* The Poisson rates that a look-up covers unless it is told otherwise. */
#define USUAL_RATES ((struct interval){0, 50})

struct counter {
    bool bounded; /* binomial */
    double size;
};

/* Consecutive counts. */
struct window {
    size_t first, count;
};

/* Fails unless the size makes sense, and the window for this range is within `most`. */
bool counter_check(struct counter counter, struct interval range, size_t most,
                   struct status *status);

/* The counts that hold all but 1e-18 of the mass, for every theta in the range. */
struct window counter_window(struct counter counter, struct interval range);

/* The window for one theta, with its probabilities. */
struct window counter_masses(struct counter counter, double theta, double *masses);

/* The law beta(shape, total - shape), or if unbounded gamma(shape, total), at a point x. A shape of
 * 0, or of the total, puts all the mass at that end. Since P(count >= k) is such a CDF, look-ups
 * want it at millions of neighbouring shapes and points, and each comes from the last in a few
 * dozen operations. Start with `bounded` and `total`. */
struct slider {
    bool bounded;
    double total;
    double shape, x;
    double below, above; /* both tails, each to about 12 digits or better */
    double height;       /* the density, times x (1 - x) or x */
    double wear;         /* bounds the rounding error in the smaller tail, in units of 1e-16 */
};

void slider_move(struct slider *slider, double shape, double x);

/* x (1 - x), or x. */
static inline double slider_spread(const struct slider *slider)
{
    return slider->bounded ? slider->x * (1 - slider->x) : slider->x;
}

/* The derivative of the log density, times the spread. */
static inline double slider_tilt(const struct slider *slider)
{
    return slider->shape - 1 - (slider->total - 2 * slider->bounded) * slider->x;
}

/* The point with probability p in this tail, from scratch. */
double slider_quantile(const struct slider *slider, double shape, double p, enum tail tail);

#endif
