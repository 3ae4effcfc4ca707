/* Sorting in linear time. No value may be NaN. */
#ifndef NUM_SORT_H
#define NUM_SORT_H

#include "base/arena.h"

#include <stdint.h>

/* Work space for sorting up to `capacity` values, which is below 2^32. */
struct sorter;

struct sorter *sorter_new(struct arena *arena, size_t capacity);

/* Put x in increasing order in `sorted`, and where each came from in `order`. Ties keep their
 * order. `sorted` must not overlap x. */
void sorter_run(struct sorter *sorter, size_t n, const double *x, double *sorted, uint32_t *order);

/* Sort in place, with work space of its own. */
void sort_doubles(size_t n, double *x);

/* The items 0 to n - 1 in the order of their keys, where ties keep their order. Those of key k are
 * from starts[k] up to starts[k + 1]. */
struct buckets {
    uint32_t *items, *starts;
};

struct buckets sort_by_key(struct arena *arena, size_t n, const uint32_t *keys, size_t n_keys);

/* The quantile of n > 0 sorted values, by linear interpolation (Hyndman and Fan's type 7). */
double sorted_quantile(size_t n, const double *sorted, double p);

#endif
