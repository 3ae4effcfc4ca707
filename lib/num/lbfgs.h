/* L-BFGS: maximisation of a smooth function of standardised, unconstrained variables. */
#ifndef NUM_LBFGS_H
#define NUM_LBFGS_H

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

/* The same, showing `watch` the start and each point that a step reaches. It returns true to
 * stop there. */
struct optimum maximize_watched(const struct objective *objective,
                                bool (*watch)(void *context, const double *x,
                                              const double *gradient),
                                double *x, double tolerance, size_t most_steps);

/* The same without derivatives, by Nelder and Mead, for a few variables of about unit scale. The
 * value at x must be finite. */
struct optimum maximize_by_simplex(size_t n, double (*evaluate)(void *context, const double *x),
                                   void *context, double *x);

#endif
