/* Maximisation of a smooth function of standardised, unconstrained variables. */
#ifndef NUM_OPTIMIZE_H
#define NUM_OPTIMIZE_H

#include <stdbool.h>
#include <stddef.h>

struct objective {
    size_t dimension;
    double (*evaluate)(void *context, const double *x, double *gradient);
    void *context;
};

struct optimum {
    double value; /* not finite only if it was not at the start */
    bool converged;
};

/* Move x uphill by L-BFGS, until the gain still to be had is below the tolerance. Steps that reach
 * a value that is not finite are shortened. */
struct optimum maximize(const struct objective *objective, double *x, double tolerance,
                        size_t most_steps);

#endif
