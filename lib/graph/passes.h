/* The passes over a graph's ops, each on one thread's state. */
#ifndef GRAPH_PASSES_H
#define GRAPH_PASSES_H

#include "graph/op.h"

void graph_start_ops(struct graph_state *state, struct arena *arena);

/* From the parameters' z: the values that the density needs; and then that density, whose partials
 * are complete if it is finite. The first is false if there is none. */
bool graph_set(struct graph_state *state);
double graph_score(struct graph_state *state);

/* Between the values that are set and a row of the model's variables, which may be NULL. Where the
 * row is NaN the second keeps what was last reported, and it is false if no values give that row.
 */
void graph_report(struct graph_state *state, double *row);
bool graph_restore(struct graph_state *state, const double *row);

/* The free value that is wanted of an item, or NaN to keep its z. */
typedef double free_value_function(void *context, const struct op *op, size_t item,
                                   const struct item_prior *prior);

/* Set the z of any parameter, and then the op's values. False if a free value is infinite. */
bool op_place(const struct op *op, struct graph_state *state, free_value_function *wanted,
              void *context);

/* The free value of a draw from a proper prior, and that at a quantile. */
double free_draw(const struct item_prior *prior, struct random *random);
double free_quantile(const struct item_prior *prior, double p);

/* The reverse of graph_set. A parameter keeps its z where it is NaN in `wanted`, which has an item
 * for each value. */
bool graph_locate(struct graph_state *state, const double *wanted, struct status *status);

/* A row from the prior. Variables that are not NaN in `given`, unless that is NULL, have those
 * values, and those whose priors depend on them follow suit. It is NaN if there is no such draw. */
void graph_draw(struct graph_state *state, const double *given, struct random *random, double *row);

/* Whether such draws are not too rare to be had. */
bool graph_can_draw(struct graph_state *state);

/* Take up a stored draw, and draw what it lacks from the key. The rest concern that draw. */
void graph_load(struct graph_state *state, const double *row, uint64_t key);
void graph_load_alike(struct graph_state *state, const struct graph_state *other); /* its draw */
size_t graph_renew(struct graph_state *state, struct fresh fresh);
void graph_evaluate(struct graph_state *state, struct query query, double *out);
void graph_cdf(struct graph_state *state, struct query query, const double *at, double *out);
double graph_log_prior(struct graph_state *state, double *parts);

/* Set a row's named quantities from its parameters. */
void graph_derive(struct graph_state *state, double *row);

#endif
