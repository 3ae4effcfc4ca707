/* The ops that run a stage: anything that a model writes as an expression. */
#ifndef GRAPH_OPS_STAGE_H
#define GRAPH_OPS_STAGE_H

#include "graph/op.h"

/* The detail of each. */
struct staged {
    const struct stage *stage;

    /* Of a parameter or a quantity. */
    struct strings labels;
    size_t n_fitted;   /* the elements after those are new to the fit */
    bool is_group;     /* its elements are effects that vary by group */
    const void *joint; /* the same for each member of a multi_normal; or NULL */

    size_t n_alike; /* if it is the least of so many draws that are above its floor */

    /* The distribution is that of its height above its floor, as a share of any whole range. */
    bool is_relative;

    /* In place of a distribution. Each has its share as its RESULT_VALUE. */
    size_t n_components;
    const struct stage *components;

    /* Of a likelihood, whose values are its response unless it has a plan. */
    const double *y; /* NaN where missing */
    size_t category; /* from 1, if y marks one category of a column, ... */
    double label;    /* ... which then has this value */
    size_t link;     /* the operand that is a linear predictor, or 0 */
    size_t path;     /* where an earlier op has simulated it, or 0 */
};

extern const struct op_type parameter_op, quantity_op, likelihood_op;
extern const struct op_type reported_op; /* a quantity that the density does not need */
extern const struct op_type operand_op;  /* a quantity for each row, that only a family reads */
extern const struct op_type factor_op;   /* any other term of the log density */

/* What they share. The state is a struct runner, and then one for each component. */
void *staged_state_new(const struct op *op, struct graph_state *state, struct arena *arena);
double staged_score(const struct op *op, struct graph_state *state);

#endif
