/* Maps from unconstrained numbers to intervals and to correlation matrices. */
#ifndef NUM_TRANSFORM_H
#define NUM_TRANSFORM_H

#include <stdbool.h>
#include <stddef.h>

struct constrained {
    double value, slope;
    double log_jacobian, jacobian_slope; /* log |slope|, and its derivative */
};

/* Onto an interval, either end of which may be infinite: by the identity, exp or the logistic. */
struct constrained constrain(double x, double lower, double upper);

/* Not finite unless the value is strictly inside. */
double unconstrain(double value, double lower, double upper);

/* The k x k lower Cholesky factor of the correlation matrix whose canonical partial correlations
 * are 2 shares - 1, for (row, column) = (1, 0), (2, 0), (2, 1), ... Under LKJ(eta) the shares are
 * independent, and symmetric beta with the shape below (Lewandowski, Kurowicka and Joe 2009). */
void correlation_factor(size_t k, const double *shares, double *factor);
double correlation_share_shape(size_t k, size_t column, double eta);

/* Add to the partials in the shares those that come through the factor. */
void correlation_factor_backward(size_t k, const double *shares, const double *factor,
                                 const double *factor_partials, double *share_partials);

/* Correlations are in the order of the shares. The second of these also sets the factor, and is
 * false if the matrix is not positive definite. */
void correlations_from_factor(size_t k, const double *factor, double *correlations);
bool correlations_to_shares(size_t k, const double *correlations, double *shares, double *factor);

#endif
