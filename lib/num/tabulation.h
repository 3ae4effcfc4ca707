/* A smooth density on the line, known up to a constant, on a grid so fine that its integral and
 * expectations are good to about 12 digits and its quantiles to about 7. */
#ifndef NUM_TABULATION_H
#define NUM_TABULATION_H

#include "base/arena.h"

#include <stdbool.h>

/* Sums over every so many nodes still integrate smooth functions to about 8 digits. */
enum { TABULATION_STRIDE = 4 };

struct tabulation {
    size_t count;
    double first, step;
    double *masses; /* of the nodes; they add up to 1 */
    double *cdf;
    double log_integral;
    bool endless; /* after a failure: the density was found never to die away */
};

/* Climb from `start` to a mode, and go out until the density is negligible. False if it never is,
 * or cannot be computed that far.
 */
bool tabulate(struct arena *arena, double (*log_density)(void *context, double x), void *context,
              double start, struct tabulation *table);

static inline double tabulation_node(const struct tabulation *table, size_t i)
{
    return table->first + table->step * i;
}

double tabulation_quantile(const struct tabulation *table, double p);

/* The expectation of a function with these values at the nodes 0, stride, 2 stride, ... It is
 * infinite if the terms have not died away at the ends. */
double tabulation_expect(const struct tabulation *table, size_t stride, const double *values);

#endif
