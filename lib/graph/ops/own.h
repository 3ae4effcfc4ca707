/* Effects that belong to one row: those of a group that has no other, and the state of rw() or of a
 * latent ar() at a time that has no other, and the score of a value that it lacks. Without its row
 * such an effect has its prior, given the other effects, which is normal. */
#ifndef GRAPH_OPS_OWN_H
#define GRAPH_OPS_OWN_H

#include "graph/graph.h"

/* Sets graph->rows->own, unless no row has any. For each term, `lone` is NULL or says which of its
 * levels belong to one row. */
void own_find(struct graph *graph, const bool *const *lone);

/* One thread's state, with the operands that it gives the likelihood. Load it after each draw. */
struct own_state;

struct own_state *own_state_new(struct arena *arena, struct graph_state *state,
                                const struct operand *operands);
void own_load(struct own_state *state);

/* Put fresh effects into the state's linear predictors, which are those of one block. */
void own_refresh(const struct own_state *state, uint64_t key, size_t first, size_t count);

/* Among the log likelihoods of any count of rows, replace those of the rows with own effects. */
void own_integrate(const struct own_state *state, size_t first, size_t count, double *log_lik);

#endif
