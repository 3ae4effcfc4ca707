/* The loss of a search over some of its scenarios, and where to look for the least. */
#ifndef BDADECIDE_SPAN_H
#define BDADECIDE_SPAN_H

#include "bdadecide/search.h"

enum { SCALES = 64, LANDMARKS = 64, SCANNED_BREAKS = 128, MOST_STEPS = 2 * SCALES };

enum { MOST_POINTS = MOST_STEPS + 1 + LANDMARKS + SCANNED_BREAKS };

struct span {
    struct search *search;
    const double **sources; /* of its formula */
    size_t n_sources;
    const double *weights;
    size_t first, count;
};

/* The loss, infinite where it is undefined, of `count` actions: each in its own scenario of the
 * span, or else all in the first. */
void span_try(const struct span *span, size_t count, const double *actions, bool by_scenario,
              double *losses);

/* Make a span hold all the scenarios of its search, as they now are. */
void span_take_all(struct span *span);

/* The weighted sum for one action, for which a quadrature is cut anew. The loss in each scenario is
 * left in the search's values. */
double span_loss(double action, void *span);

/* Actions in increasing order, and room for their losses. */
struct scan {
    size_t count;
    size_t lowest; /* the position of the first of the least values */
    double points[MOST_POINTS], values[MOST_POINTS];
};

/* Even steps over a range; or on the whole line, 0 and powers of two of both signs. */
void scan_lay(struct scan *scan, struct interval range, int n_steps);

/* Add some of the values that the variables take inside that range, since a loss may dip at each.
 * On the whole line, the ends move out to well beyond them. */
void scan_add_landmarks(struct scan *scan, struct interval range, const struct span *span);

/* Add, among the points, the actions on which the loss is centred in one scenario, and one between
 * each two of its jumps. */
void scan_add_breaks(struct scan *scan, const struct span *span, size_t scenario);

/* Call when the values are in. */
void scan_finish(struct scan *scan);

/* From `reach` points below the lowest to as many above; or the whole line, if that is the range
 * and the lowest is an end. */
struct interval scan_narrow(const struct scan *scan, struct interval range, size_t reach);

/* Where to look next within that range: at all the dips, if they lie in under half of it, and
 * otherwise around the lowest. */
struct interval scan_zoom(const struct scan *scan, struct interval range);

/* Whether all the values are the same but for rounding. */
bool scan_is_level(const struct scan *scan);

/* Whether each step away from the lowest point rises, or falls by no more than the slack. */
bool scan_is_valley(const struct scan *scan, double slack);

#define SCAN_ROUNDING 1e-12

/* The closer looks that a rugged loss gets. */
enum { MOST_ZOOMS = 5 };

/* The least loss in each scenario of weight by itself. False if one of them has none. `scale` is
 * the size of a loss beside which rounding errors are judged. */
bool span_floors(const struct span *span, struct interval range, double scale, double *floors);

#endif
