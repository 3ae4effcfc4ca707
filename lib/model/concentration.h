/* The Gibbs step for a concentration, a discount or any other single number, under any prior. */
#ifndef MODEL_CONCENTRATION_H
#define MODEL_CONCENTRATION_H

#include "graph/scalar-prior.h"
#include "num/scalar.h"

/* The next value of a chain that keeps prior x likelihood, from a value where that is positive. A
 * constant prior keeps its value. It costs about six evaluations of the likelihood.
 *
 * A Dirichlet process that seats n points at t tables has the log likelihood
 * t log(alpha) - log_rising(alpha, n); groups that share alpha add theirs. */
double concentration_update(const struct scalar_prior *prior, double value,
                            struct scalar_function log_likelihood, struct random *random);

/* log of x (x + 1) ... (x + n - 1), for x > 0 and real n >= 0. It stays accurate for huge x. */
double log_rising(double x, double n);

#endif
