/* One step of a graph. It sets a run of values from those before it, or adds to the log density, or
 * both. graph/passes.h runs them all; an op need only say what it does in each pass. */
#ifndef GRAPH_OP_H
#define GRAPH_OP_H

#include "graph/graph.h"
#include "graph/stage.h"

#include <math.h>

enum quantity {
    QUANTITY_RESPONSE, /* simulated, and never censored: a column for each of the response's */
    QUANTITY_MEAN,     /* its expectation; for categories, their probabilities */
    QUANTITY_LINK,     /* the linear predictor, or else the mean */
    QUANTITY_LOG_LIK,  /* without weight or Jacobian; if rows are dependent, given all the others */
    QUANTITY_LOG_LIK_PAST /* likewise, but given only earlier rows, so that they add up */
};

/* How the coordinates z of a parameter give its free values, m + s z. The location m and scale s
 * are those of the prior times a pseudo-likelihood for all that depends on the parameter. The
 * pseudo-likelihood is conjugate to the prior, and mostly has two numbers for each element. */
enum pseudo_likelihood {
    PSEUDO_LIKELIHOOD_NONE,      /* z is the free value */
    PSEUDO_LIKELIHOOD_NORMAL,    /* precision, and precision times mean */
    PSEUDO_LIKELIHOOD_BETA,      /* successes and failures */
    PSEUDO_LIKELIHOOD_GAMMA,     /* shape and rate */
    PSEUDO_LIKELIHOOD_INV_GAMMA, /* shape and scale */
    PSEUDO_LIKELIHOOD_JOINT      /* of a field: a matrix of precisions, and that times the means */
};

static inline size_t pseudo_likelihood_size(enum pseudo_likelihood kind, size_t n_elements)
{
    return n_elements * (kind == PSEUDO_LIKELIHOOD_JOINT ? n_elements + 1 : 2);
}

/* The prior of one item of a parameter, given the ops before it. Its free value is what
 * `unconstrain` makes of it in the range. */
struct item_prior {
    const struct dist *dist; /* NULL if it is improper */
    struct law law;
    struct interval range;

    /* See graph/ops/stage.h. The runners of any components have this item in their last block. */
    bool is_relative;
    size_t n_components, item;
    const struct runner *components;
};

double prior_draw(const struct item_prior *prior, struct random *random);
double prior_quantile(const struct item_prior *prior, double p);

/* Any count of rows, from a multiple of BLOCK. Column k of a result starts at k * count. */
struct query {
    enum quantity quantity;
    size_t first, count;
    struct random *random; /* only for QUANTITY_RESPONSE */
};

/* Where values that a fit lacks come from: a key, or else standard normal scores, or neither. */
struct fresh {
    const uint64_t *key;
    const double *scores;
};

static inline struct fresh fresh_after(struct fresh fresh, size_t n_scores)
{
    return (struct fresh){fresh.key, fresh.scores ? fresh.scores + n_scores : NULL};
}

/* Any of these may be NULL. */
struct op_type {
    void *(*state_new)(const struct op *op, struct graph_state *state, struct arena *arena);

    /* The density. The first runs forward, and is false if there is none. The second runs back: it
     * returns the op's share, and adds to the partials of the values that it reads. */
    bool (*set)(const struct op *op, struct graph_state *state);
    double (*score)(const struct op *op, struct graph_state *state);

    /* Set the values that only draws show, once all others are set. The reverse runs back, and is
     * false if they cannot be. */
    void (*report)(const struct op *op, struct graph_state *state);
    bool (*restore)(const struct op *op, struct graph_state *state);

    /* For n <= BLOCK items of a parameter: their priors; and setting z to give them free values,
     * but for those that are NaN. Any other op with a way back from its values has `locate`. */
    void (*priors)(const struct op *op, struct graph_state *state, size_t first, size_t n,
                   struct item_prior *priors);
    void (*place)(const struct op *op, struct graph_state *state, size_t first, size_t n,
                  const double *free);
    bool (*locate)(const struct op *op, struct graph_state *state);

    /* Set the values from the prior, in place of `set`. `given` is NULL, or has an item for each of
     * the graph's values, which is imposed unless it is NaN. False asks for the whole graph to be
     * drawn again. */
    bool (*draw)(const struct op *op, struct graph_state *state, const double *given);

    /* These concern a stored draw. The first sets what that lacks, and returns how many scores it
     * takes. The second returns the op's log prior, and adds it to its statements' parts. */
    size_t (*renew)(const struct op *op, struct graph_state *state, struct fresh fresh);
    double (*log_prior)(const struct op *op, struct graph_state *state, double *parts);

    /* A likelihood adds to the log likelihoods, or else fills columns and returns their number. */
    size_t (*evaluate)(const struct op *op, struct graph_state *state, struct query query,
                       double *out);
    void (*cdf)(const struct op *op, struct graph_state *state, struct query query,
                const double *at, double *out);
};

/* In the order in which a target has them. */
enum coordinates {
    COORDINATES_NONE,
    COORDINATES_SCALAR,
    COORDINATES_WHITENED,
    COORDINATES_VECTOR,
    COORDINATES_STEPPED /* the density has steps in them */
};

struct op {
    const struct op_type *type;
    const void *detail;  /* the type's own */
    size_t first, count; /* the values that it sets */
    const char *name;
    struct place place;
    ptrdiff_t statement; /* its position among the model's priors, or -1 */
    size_t n_rows;       /* that its share of the density is a sum over, if that is the data's */
    bool is_named;       /* a quantity that the user defined */
    bool absorbed;       /* its score is part of another op's */

    /* A parameter follows from `count` values z, which are the target's from `coordinate` on. */
    enum coordinates coordinates;
    size_t z, coordinate;
    size_t free; /* the first of its free values */
    double unit; /* a large change in z, if its start is a guess from the data; or 0 */
    bool has_floor, has_ceiling, has_moving_range;
    bool improper, hierarchical;
    bool standardised; /* z is roughly standard normal, and not the free value */
    bool held;         /* z has no coordinates; see plan/blocks.c */
    enum pseudo_likelihood pseudo_likelihood;
    size_t pseudo_likelihood_slot;

    /* A field has this many values, and each depends on all of z. While it is ignored, it leaves
     * them as they are. 0 for any other op. */
    size_t field_size;
};

#define EACH_OP(each, of)                                                                          \
    for (struct op * (each) = (of)->ops; (each) < (of)->ops + (of)->n_ops; (each)++)

/* Append an op, and return it; the pointer lasts until the next call. */
struct op *graph_add_op(struct graph *graph, struct op op);

/* The first of this type, or NULL. */
struct op *graph_find_op(const struct graph *graph, const struct op_type *type);

static inline void *op_state(const struct op *op, const struct graph_state *state)
{
    return state->of_ops[op - state->graph->ops];
}

static inline size_t op_size(const struct op *op)
{
    return op->field_size ? op->field_size : op->count;
}

/* Put in place of the op's values any that are given, as `draw` has them. */
static inline void op_impose(const struct op *op, const double *given, double *values)
{
    for (size_t at = op->first; given && at < op->first + op_size(op); at++)
        values[at] = isnan(given[at]) ? values[at] : given[at];
}

static inline bool op_is_bounded(const struct op *op)
{
    return op->has_floor || op->has_ceiling;
}

/* The `renew` of an op whose values follow from those before it. */
static inline size_t op_renew_by_setting(const struct op *op, struct graph_state *state,
                                         struct fresh fresh)
{
    (void)fresh;
    op->type->set(op, state);
    return 0;
}

/* For `log_prior`. */
static inline double add_to_part(double *parts, ptrdiff_t statement, double log_prior)
{
    if (statement >= 0)
        parts[statement] += log_prior;
    return log_prior;
}

#endif
