/* A prior on one number, narrowed to that number's support. */
#ifndef MODEL_SCALAR_PRIOR_H
#define MODEL_SCALAR_PRIOR_H

#include "model/prior.h"

struct marginal {
    enum prior_kind kind; /* one of the first four */
    struct interval range;
    struct dist_fixed fixed;
    double median, spread; /* the spread is an sd, were it normal; infinite if improper */
};

/* Fails, naming the variable, if the prior is of another kind or has no mass in the support. */
bool marginal_new(struct marginal *marginal, const struct prior *prior, const char *name,
                  struct interval support, struct status *status);

bool marginal_is_proper(const struct marginal *marginal);
bool marginal_is_normal(const struct marginal *marginal); /* or flat, and unbounded either way */
double marginal_log_density(const struct marginal *marginal, double x, double *slope);

/* The sum over n values within the range, and the slope at each. */
double marginal_log_densities(const struct marginal *marginal, size_t n, const double *x,
                              double *slopes);

/* It must be proper. */
double marginal_draw(const struct marginal *marginal, struct random *random);

#endif
