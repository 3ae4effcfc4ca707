/* A few quantiles, without the cost of sorting all the values. */
#ifndef NUM_SELECT_H
#define NUM_SELECT_H

#include "base/arena.h"

#include <stdbool.h>

/* Work space for up to `capacity` values, which is below 2^32. */
struct selector;

struct selector *selector_new(struct arena *arena, size_t capacity);

/* Borrow n > 0 finite values. False if their range is too wide or too narrow to divide. */
bool selector_load(struct selector *selector, size_t n, const double *x);

/* What sorted_quantile would give. */
double selector_quantile(struct selector *selector, double p);

#endif
