/* Exact variates for any shape or count. GSL's hang or drift on counts in the billions, and round
 * gammas of small shape to 0. */
#ifndef DIST_VARIATE_H
#define DIST_VARIATE_H

#include "base/random.h"

/* With rate 1; and the log of such a variate, which does not underflow. */
double variate_gamma(double shape, struct random *random);
double variate_log_gamma(double shape, struct random *random);

/* The logit of a beta variate. */
double variate_beta_logit(double a, double b, struct random *random);

/* q is 1 - p, given so that neither loses digits. */
double variate_binomial(double trials, double p, double q, struct random *random);
double variate_poisson(double mean, struct random *random);

/* One of 0, ..., n - 1, in proportion to weights of which some are positive. */
size_t variate_category(size_t n, const double *weights, struct random *random);

#endif
