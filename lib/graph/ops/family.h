/* The likelihood of a graph's linear part, and what a draw says of each of its rows. */
#ifndef GRAPH_OPS_FAMILY_H
#define GRAPH_OPS_FAMILY_H

#include "graph/op.h"

enum { MOST_AVERAGED = 4 }; /* linear predictors with group effects, under GROUPS_AVERAGE */

/* Rows that depend on each other, as autoregressive residuals make them. Each is then a normal of
 * its own, given those that the query conditions on. */
struct dependence {
    void *(*state_new)(struct graph_state *state, struct arena *arena);
    void (*load)(void *own, const struct graph_state *state); /* each draw, as it was stored */

    /* Set those rows' residual means and sds, by row. For a response the means are a joint draw. */
    void (*condition)(void *own, struct graph_state *state, struct query query, double *means,
                      double *sds);

    /* The part of the effects' log density that is the rows', and so no prior. */
    double (*log_constant)(struct graph_state *state);

    /* The rows' density, unless the graph's precision is that. Adds its partials. */
    double (*score)(void *own, struct graph_state *state);
};

extern const struct op_type family_op;

/* The dependence may be NULL. */
void graph_add_family(struct graph *graph, const struct dependence *dependence);

/* List the operands whose predictors have group effects, as far as there is room, and count them.
 */
size_t find_grouped_operands(const struct graph *graph, size_t operands[MOST_AVERAGED]);

#endif
