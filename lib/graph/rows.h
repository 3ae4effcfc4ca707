/* The design, laid out for one fused pass over blocks of rows. */
#ifndef GRAPH_ROWS_H
#define GRAPH_ROWS_H

#include "graph/graph.h"

/* One term's columns: for each block of rows, `width` runs of BLOCK. */
struct packed {
    const struct term *term;
    size_t n_rows;
    double *columns;
    uint32_t *level; /* or NULL */
};

struct rows {
    struct likelihood likelihood;
    struct packed *terms;  /* one for each of the graph's; empty if it has no operand */
    double **offsets;      /* for each operand, or NULL */
    const struct own *own; /* see own.h; or NULL */
};

/* Row i is row sources[i] of the term, or zero if that is NONE. NULL takes the rows as they are. */
struct packed rows_pack(struct arena *arena, const struct term *term, size_t n_rows,
                        const size_t *sources);

/* For a term with one level: add to `sums` the products of v with `count` columns, and add to v
 * those columns times a. */
void packed_project(const struct packed *packed, size_t from, size_t count, const double *v,
                    double *sums);
void packed_combine(const struct packed *packed, size_t from, size_t count, const double *a,
                    double *v);

/* Add to v a times the weights times one column; and the product of two columns. */
void packed_add_column(const struct packed *packed, size_t j, double a, const double *weights,
                       double *v);
double packed_cross(const struct packed *packed, size_t j, size_t k);

/* With `merge`, rows that say the same become one weighted row, if that saves enough to pay. */
struct rows *rows_new(struct graph *graph, bool merge);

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

/* The log likelihood at the state's values. Adds its partials. */
double rows_log_likelihood(struct graph_state *state);

/* Each row's curvature in one linear predictor, at the starting values; never below zero. */
void rows_curvature(struct graph_state *state, size_t operand, double *weights);

#endif
