/* Where an expression jumps, bends or peaks sharply, found from its parts. Each comparison,
 * rounding, abs(), min() or max() changes where some simpler expression crosses a level; and a
 * narrow peak stands where the base of a power, or a divisor, is 0. */
#ifndef CALC_BREAKS_H
#define CALC_BREAKS_H

#include "base/text.h"

enum break_kind {
    BREAK_SWITCH, /* of an inequality */
    BREAK_STEP,   /* of a rounding */
    BREAK_CENTRE  /* the expression may change on any scale around it */
};

struct break_point {
    double x;
    enum break_kind kind;
};

enum { MOST_BREAKS = 4096 };

/* It belongs to one thread. */
struct breaks;

/* Of an expression that batch_new accepts with these names. */
struct breaks *breaks_new(struct arena *arena, const struct strings *names, const char *text);

/* The breaks within an increasing grid, in order, until the next call. Name j has the value
 * *held[j]; those for which that is NULL all run along the grid. They may be far closer together
 * than its points. */
const struct break_point *breaks_find(struct breaks *breaks, const double *const *held,
                                      size_t n_points, const double *grid, size_t *count);

#endif
