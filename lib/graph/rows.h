/* The design, laid out for one fused pass over blocks of rows. */
#ifndef GRAPH_ROWS_H
#define GRAPH_ROWS_H

#include "graph/packed.h"

struct rows {
    struct likelihood likelihood;
    struct packed *terms;  /* one for each of the graph's; empty if it has no operand */
    double **offsets;      /* for each operand, or NULL */
    const struct own *own; /* see own.h; or NULL */
};

/* What may be done to rows that only a sum is wanted of, where it pays: rows that say the same
 * become one weighted row, and then those of a group are brought together. */
enum arrangement { ROWS_AS_GIVEN, ROWS_MERGED, ROWS_SORTED };

struct rows *rows_new(struct graph *graph, enum arrangement arrangement);

/* Those of a likelihood whose row i has the predictors of the graph's row sources[i]. */
struct rows *rows_of_sources(struct graph *graph, struct likelihood likelihood,
                             const size_t *sources);

/* All that the likelihood of a row depends on, but for what merging can add up. The first is the
 * most numbers that this takes, and the second returns its bytes. */
size_t rows_key_room(const struct graph *graph);
size_t rows_key(const struct graph *graph, size_t row, double *key);

/* Set the state's scalar operands, and then the linear predictors of one block. */
void rows_start(struct graph_state *state);
void rows_predict(struct graph_state *state, size_t first, size_t count);

/* Carry the partials in that block's predictors back to the coefficients. */
void rows_backward(struct graph_state *state, size_t first, size_t count);

/* The log likelihood at the state's values. Adds its partials. */
double rows_log_likelihood(struct graph_state *state);

/* The parts into which that is cut, for any idle processors to share. */
size_t rows_count_shards(const struct graph *graph);

/* Roughly what that takes, in the units of num/sparse.h. */
double rows_cost(const struct graph *graph);

/* Each row's curvature in one linear predictor, at the state's values; never below zero. */
void rows_curvature(struct graph_state *state, size_t operand, double *weights);

#endif
