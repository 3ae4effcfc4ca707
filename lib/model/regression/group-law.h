/* The normal law of a group term's effects: their precision, and fresh draws of them. */
#ifndef MODEL_REGRESSION_GROUP_LAW_H
#define MODEL_REGRESSION_GROUP_LAW_H

#include "model/regression/parts.h"

/* Give it to a term that has those coefficients, and whose columns have no members' weights yet.
 * `correlation` may be NULL. */
void group_law_add(struct graph *graph, struct term *term, const struct group_term *group,
                   size_t sds, const struct correlation *correlation);

#endif
