/* The loss of a search over some of its worlds, and where to look for the least. */
#ifndef POST_DECIDE_SPAN_H
#define POST_DECIDE_SPAN_H

#include "post/decide/search.h"

enum { SCALES = 64, LANDMARKS = 64, MOST_STEPS = 2 * SCALES };

struct span {
    const struct search *search;
    const double **sources; /* the variables that the loss reads, and then any theta */
    size_t n_sources;
    const double *weights;
    size_t first, count;
};

/* The loss, infinite where it is undefined, of `count` actions: each in its own world of the span,
 * or else all in the first. */
void span_try(const struct span *span, size_t count, const double *actions, bool by_world,
              double *losses);

/* The weighted sum for one action. The loss in each world is left in the search's values. */
double span_loss(double action, void *span);

/* Actions in increasing order, and room for their losses. */
struct scan {
    size_t count;
    size_t lowest; /* the position of the first of the least values */
    double points[MOST_STEPS + 1 + LANDMARKS], values[MOST_STEPS + 1 + LANDMARKS];
};

/* Even steps over a range; or on the whole line, 0 and powers of two of both signs. */
void scan_lay(struct scan *scan, struct interval range, int n_steps);

/* Add some of the values that the variables take inside that range, since a loss may dip at each.
 * On the whole line, the ends move out to well beyond them. */
void scan_add_landmarks(struct scan *scan, struct interval range, const struct span *span);

/* Call when the values are in. */
void scan_finish(struct scan *scan);

/* From `reach` points below the lowest to as many above; or the whole line, if that is the range
 * and the lowest is an end. */
struct interval scan_narrow(const struct scan *scan, struct interval range, size_t reach);

/* Whether each step away from the lowest point rises, or falls by no more than the slack. */
bool scan_is_valley(const struct scan *scan, double slack);

#define SCAN_ROUNDING 1e-12

/* The least loss in each world of weight by itself. False if one of them has none. */
bool span_floors(const struct span *span, struct interval range, double *floors);

#endif
