/* Hidden states: a discrete parameter, or the component of a mixture that each row came from.
 *
 * Each row depends on the state of one level, and levels are independent or form Markov chains. So
 * the states can be summed out in time that is linear in the rows. */
#ifndef GRAPH_OPS_HIDDEN_H
#define GRAPH_OPS_HIDDEN_H

#include "graph/op.h"
#include "graph/stage.h"

enum { MOST_CHAIN_STATES = 40 };

/* The detail of each op. */
struct hidden {
    size_t n_states, n_rows;
    const double *values; /* of the states, increasing */

    size_t first; /* of the levels' values; NONE for a mixture, whose levels are its rows */
    size_t n_levels, n_fitted;
    struct strings labels;
    const uint32_t *level; /* of each row */

    /* What likelihoods read in the place of the parameter. With a plan it is one value, since all
     * levels are put in each state together, and without one there is a value for each row. */
    size_t current;

    /* The prior is in proportion to values[weights + state * n_laws + level], or ignores the level
     * if n_laws is 1. In a chain that serves only the first level, and the rest have
     * values[transitions + state * n_states + the state before]. */
    size_t weights, n_laws, transitions;
    const size_t *order;      /* of the rows, each after the one before it */
    const size_t *row_before; /* in its chain, or else with its level; or NONE */
    const size_t
        *level_before; /* in the chain of each row, which may go on from a fit's; or NONE */

    size_t n_terms;
    struct hidden_term {
        size_t state; /* that it is the likelihood under; or NONE for all */
        size_t op;    /* without a plan */

        /* With one. Its items may be only some of the rows, and it has no op. */
        const struct stage *stage;
        const double *y;     /* NaN where missing */
        const double *bases; /* what the stage leaves out of each log density; or NULL */
        size_t base_stride;  /* between those of two states */
    } * terms;

    /* With a plan, the density has one sum over the states for each row of a chain. Otherwise it
     * has one for each class of levels whose rows are alike. */
    size_t n_sums;
    const size_t *sum_of_item; /* NULL if each has its own */
    const size_t *sum_of_level;
    const double *counts; /* of the levels in each class */

    bool leaves_out; /* each row gets a state that is drawn without it */
};

static inline bool hidden_is_chain(const struct hidden *hidden)
{
    return hidden->transitions != NONE;
}

/* hidden-sum.c: the log density with the states summed out, and their draws given the rest. */
extern const struct op_type hidden_sum_op;

/* The item at a quantile of weights that need not add up to 1; or for NaN, the heaviest. */
size_t hidden_pick(size_t count, const double *weights, size_t stride, double p);

/* The rest are for a model without a plan. hidden-prior.c: the parameter itself. */
extern const struct op_type hidden_prior_op;

/* Scale the prior of a level, given the state before it or NONE, to add up to 1. */
void hidden_chances(const struct hidden *hidden, const double *values, size_t level, size_t before,
                    double *chances);

/* hidden-rows.c. A fitted row has told on its own state, so it is scored with that summed out. Its
 * likelihoods have the second type, and leave their scores to an op of the first. */
extern const struct op_type hidden_rows_op, summed_op;

/* mixture.c: the likelihood, which comes after its components. */
extern const struct op_type mixture_op, component_op;

#endif
