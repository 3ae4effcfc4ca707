/* Tails of beta distributions, on which the CDFs of the binomial and its relatives stand. */
#ifndef DIST_INCOMPLETE_H
#define DIST_INCOMPLETE_H

#include "dist/dist.h"

/* The log of a tail of beta(a, b) at p. q is 1 - p, given so that neither loses digits. */
double beta_log_tail(double p, double q, double a, double b, enum tail tail);

struct beta_shapes {
    double a, b;
};

/* log P(X < Y) for independent betas, of which one has both shapes at least 1. */
double beta_log_less(struct beta_shapes x, struct beta_shapes y);

#endif
