/* A correlation matrix under an LKJ prior, from independent beta shares; see num/transform.h. */
#ifndef GRAPH_OPS_CORRELATION_H
#define GRAPH_OPS_CORRELATION_H

#include "graph/op.h"

/* The first of the values that hold each form of a k x k matrix. */
struct correlation {
    size_t k, shares, factor, reported;
    double eta;
};

/* Append the shares and the matrix. `names` has one for each pair. */
const struct correlation *graph_add_correlation(struct graph *graph, size_t k, double eta,
                                                const char *const *names, ptrdiff_t statement);

#endif
