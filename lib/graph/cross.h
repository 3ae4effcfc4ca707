/* Weighted cross-products of terms, as entries of a symmetric matrix. Which entries there are
 * depends only on the terms' levels, never on the weights. */
#ifndef GRAPH_CROSS_H
#define GRAPH_CROSS_H

#include "graph/rows.h"

struct cross {
    struct arena *arena;
    struct entries *entries;
    const double *weights; /* by row */
    size_t slot;
};

/* Add A'WA if a and b are one and the same, and otherwise A'WB + B'WA. */
void cross_terms(const struct cross *cross, const struct packed *a, const struct packed *b);

/* Add only the diagonal of A'WA, for a term with one level. */
void cross_diagonal(const struct cross *cross, const struct packed *a);

#endif
