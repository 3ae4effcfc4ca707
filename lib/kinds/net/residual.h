/* What a network may have missed where it had no data. Trained networks all bridge a gap, and leave
 * the data, by much the same straight line, so their spread there says little. Each draw therefore
 * gets a random smooth function, whose sd is 0 among the rows and grows with the distance from them
 * (after Kristiadi, Hein and Hennig 2021). */
#ifndef KINDS_NET_RESIDUAL_H
#define KINDS_NET_RESIDUAL_H

#include "kinds/net/parts.h"

#define RESIDUAL_KEY "design-residual"

/* For each input, the square of how fast the sd should grow along it, judging by the loaded
 * weights.
 */
void residual_measure(struct net_work *work, double *squares);

/* Add the comments that describe the function, from the mean of those squares over the members. */
void residual_record(const struct net *net, const double *squares, struct header *comments);

/* From those, set the residual of a net whose inputs are ready. */
bool residual_recall(struct arena *arena, struct net *net, const struct header *stored,
                     struct status *status);

/* Add to a block's predictors the function that a draw's seed gives. A seed of 0 gives none, and
 * seeds of opposite signs give mirror images. */
void residual_add(struct net_work *work, struct row_span block);

#endif
