/* Priors that shrink most coefficients to zero and leave a few alone: horseshoe() and r2d2(). As in
 * brms, they act on the coefficients as they are, and `autoscale` multiplies their scale by sigma.
 */
#ifndef MODEL_REGRESSION_SHRINKAGE_H
#define MODEL_REGRESSION_SHRINKAGE_H

#include "model/regression/parts.h"

void add_shrinkage(struct regression *regression, struct term *term, const struct prior *prior);

bool is_horseshoe(const struct term *term);

/* The first of the values that give each coefficient a scale of its own. */
size_t shrinkage_locals(const struct term *term);

/* A coefficient has precision 1 / (global local)^2 + slab_precision, and its local is half-t. */
struct horseshoe {
    double global, slab_precision, df;
};

struct horseshoe horseshoe_at(const struct term *term, const double *values);

#endif
