/* A function of a whole run of values, such as their sd or their softmax. */
#ifndef GRAPH_OPS_REDUCTION_H
#define GRAPH_OPS_REDUCTION_H

#include "calc/reduction.h"
#include "graph/op.h"

/* The op's detail. */
struct reducing {
    const struct reduction *reduction;
    size_t first, count;       /* the values that it reads */
    const char *const *labels; /* of those, or NULL */
    double parameter;
};

extern const struct op_type reduction_op, reported_reduction_op;

#endif
