/* A prior on one number, narrowed to that number's support. */
#ifndef GRAPH_SCALAR_PRIOR_H
#define GRAPH_SCALAR_PRIOR_H

#include "graph/prior.h"

struct scalar_prior {
    enum prior_kind kind; /* one of the first four */
    struct interval range;
    struct dist_fixed fixed;
    double median, spread; /* the spread is an sd, were it normal; infinite if improper */
};

/* Fails, naming the variable, if the prior is of another kind or has no mass in the support. */
bool scalar_prior_new(struct scalar_prior *scalar_prior, const struct prior *prior,
                      const char *name, struct interval support, struct status *status);

bool scalar_prior_is_proper(const struct scalar_prior *scalar_prior);
bool scalar_prior_is_normal(
    const struct scalar_prior *scalar_prior); /* or flat, and unbounded either way */
double scalar_prior_log_density(const struct scalar_prior *scalar_prior, double x, double *slope);

/* The sum over n values within the range, and the slope at each. */
double scalar_prior_log_densities(const struct scalar_prior *scalar_prior, size_t n,
                                  const double *x, double *slopes);

/* It must be proper. */
double scalar_prior_draw(const struct scalar_prior *scalar_prior, struct random *random);

#endif
