/* A normal field whose elements add up to zero within each of some sets. Its log density is minus
 * the sum of squares, over twice the square of an sd: of the differences along a graph's edges, and
 * of the elements that have no edge. */
#ifndef GRAPH_OPS_ZERO_SUM_H
#define GRAPH_OPS_ZERO_SUM_H

#include "graph/op.h"

/* The op's detail. The sets are consecutive runs of elements, and any after them are free. */
struct zero_sum {
    size_t sd; /* a value */
    size_t n_sets, n_edges;
    const size_t *ends; /* of each set */
    const struct edge {
        uint32_t from, to;
    } * edges;
    const double *degrees; /* of each element; 0 if it has no edge */
};

extern const struct op_type zero_sum_op;

#endif
