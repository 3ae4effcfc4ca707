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
    size_t k, n_fitted;
    size_t own_effects, own_sds;
    const struct correlation *correlation; /* or NULL */
};

/* For a group term with these columns, which began by losing these means. */
struct centring *centring_new(struct regression *regression, const struct group_term *group,
                              const struct basis_column *columns, const double *means);

/* Append the op that reports it, after that of any correlations, which it changes in place. */
void centring_add_op(struct graph *graph, struct centring *centring, size_t own_effects,
                     size_t own_sds, const struct correlation *correlation);

#endif
