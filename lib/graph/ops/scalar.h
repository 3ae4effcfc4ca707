/* Parameters whose prior is fixed, so that they need no stage. */
#ifndef GRAPH_OPS_SCALAR_H
#define GRAPH_OPS_SCALAR_H

#include "graph/op.h"

/* One number, whose detail is its struct scalar_prior. */
extern const struct op_type scalar_op;

/* Append `op` for its values under this prior, which may be a constant. Several at once are
 * positive, proper and "local": there may be thousands, and each matters little. */
struct op *graph_add_parameter(struct graph *graph, struct op op, const struct scalar_prior *prior);

#endif
