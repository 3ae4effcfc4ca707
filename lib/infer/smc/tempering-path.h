/* The densities origin^(1 - power) x target^power, which lead to a target from a distribution that
 * can be drawn from. */
#ifndef INFER_SMC_TEMPERING_PATH_H
#define INFER_SMC_TEMPERING_PATH_H

#include "infer/mvt.h"

/* A mixture; or, if that has no mvts, the target's prior, which needs its batch_density. */
struct origin {
    const struct target *target;
    struct mvt_mixture mixture;

    /* For the prior. A draw is false if it lies outside the target's coordinates. */
    const void *context;
    void *(*drawer_new)(const void *context, struct arena *arena);
    bool (*draw)(void *drawer, struct random *random, double *x);
};

/* Student's t at each mode that a search finds, or one with the target's moments if that is better.
 * It has no mvts if no point with a density was found. */
struct mvt_mixture origin_fit(struct arena *arena, const struct target *target, size_t threads,
                              struct random *random);

/* It is its own target's workspace, and so belongs to one thread. */
struct tempering_path {
    struct target target; /* the density at this power */
    double power;

    /* The rest is private. */
    const struct origin *origin;
    void *workspace, *drawer;
    bool remembers; /* the two densities at x, which serve for any power */
    double *x, base, *base_gradient, whole, *whole_gradient, *scratch;
};

struct tempering_path *tempering_path_new(struct arena *arena, const struct origin *origin);

/* The log of the target over the origin: minus infinity if either has no density. The gradient may
 * be NULL. */
double tempering_path_log_ratio(void *tempering_path, const double *x, double *gradient);

/* Draw from the origin, and return the log ratio there. */
double tempering_path_draw(struct tempering_path *tempering_path, struct random *random, double *x);

#endif
