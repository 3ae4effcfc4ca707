/* Many integrals of smooth, peaked functions over the whole line or plane, found side by side. */
#ifndef NUM_TRAPEZOID_H
#define NUM_TRAPEZOID_H

#include <stdbool.h>
#include <stddef.h>

/* Each dimension multiplies the cost by about 20. */
enum { TRAPEZOID_MOST_DIMENSIONS = 2 };

struct integrands {
    size_t count, dimension;
    bool normal; /* their logs are quadratic, so that three values a dimension settle them */

    /* The log of each at a point of its own, whose coordinate d is x[d * count + i]. */
    void (*evaluate)(void *context, const double *x, double *logs);
    void *context;
};

/* The logs of the integrals, to about 0.001. x holds a point in the bulk of each, and is
 * overwritten. A second peak that lies beyond a deep valley is missed. */
void trapezoid_integrate(const struct integrands *integrands, double *x, double *logs);

#endif
