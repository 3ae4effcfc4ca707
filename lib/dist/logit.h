/* The likelihood of successes, given their log odds, in one pass over a block. */
#ifndef DIST_LOGIT_H
#define DIST_LOGIT_H

#include <stddef.h>

/* Without the binomial coefficients, and with no check of y. Trials and weights may be NULL. Sets
 * the partials in eta. */
double logit_total(size_t count, const double *y, const double *trials, const double *weights,
                   const double *eta, double *partials);

#endif
