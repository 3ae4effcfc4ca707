/* Group effects about the centre of the data.
 *
 * The intercept of (year | g) is an effect in the year 0, whose sd is huge and whose correlation
 * with the slope is all but -1. No default prior on those can be sensible. So the term's own
 * effects, sds and correlations are those of centred columns, and what is reported is computed from
 * them. */
#ifndef MODEL_REGRESSION_CENTRING_H
#define MODEL_REGRESSION_CENTRING_H

#include "model/regression/basis.h"

enum { MOST_CORRELATED = 32, SQUARE = MOST_CORRELATED * MOST_CORRELATED };

struct centring {
    size_t sds, effects; /* the first of the values that are reported */
    double *lower;       /* row j makes the term's column j from the design's */
};

/* For a group term with these columns, which began by losing these means. */
const struct centring *centring_new(struct regression *regression, const struct group_term *group,
                                    const struct basis_column *columns, const double *means);

/* Set the reported values from the term's own, and the reverse. Both change the correlations in
 * place. The second is false if no covariance has such values. */
void centring_report(const struct term *term, double *values);
bool centring_restore(const struct term *term, double *values);

/* Turns a log density of the term's own scales into one of the reported scales. */
double centring_log_jacobian(const struct term *term, const double *values);

#endif
