/* Rounded values. Each stands for an interval, and the samplers work with a value inside it. */
#ifndef KINDS_MIXTURE_GRID_H
#define KINDS_MIXTURE_GRID_H

#include "base/arena.h"

/* The step of a column that is rounded, but not to an even grid: the logs of whole numbers, say. */
#define GRID_UNEVEN (-1.0)

/* Give each value the width of its interval, which is 0 if it seems exact. Returns the step of the
 * values' grid; GRID_UNEVEN; or 0 if all seem exact. */
double grid_find(size_t n, const double *values, double *widths);

/* Of all the rows. Column j of each array starts at j * stride. */
struct intervals {
    const double *centres, *widths;
    double *x; /* within them */
    size_t stride;
};

static inline struct intervals intervals_from(struct intervals all, size_t column)
{
    size_t at = column * all.stride;
    return (struct intervals){all.centres + at, all.widths + at, all.x + at, all.stride};
}

#endif
