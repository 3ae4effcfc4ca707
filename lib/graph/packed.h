/* One term's columns, laid out for passes over blocks of rows. */
#ifndef GRAPH_PACKED_H
#define GRAPH_PACKED_H

#include "graph/graph.h"

/* For each row, one coefficient and what it multiplies. If rows of one coefficient mostly come
 * together, `runs` has for each how many in its block do from there on; or else it is NULL. */
struct strand {
    uint32_t *index;
    uint8_t *runs;
    double *values;
};

struct packed {
    const struct term *term;
    size_t n_rows;
    double *columns; /* for each block of rows, `width` runs of BLOCK */
    uint32_t *level; /* or NULL */
    uint8_t *runs;   /* of the levels, as a strand has them */

    /* If the columns are many and mostly zeros, as a factor's are: they again, before `centres` is
     * taken from them. */
    size_t n_strands;
    struct strand *strands;
    double *centres; /* or NULL */

    /* If the term has cubics, and they pay: where each row's cubic starts, and its offset. */
    uint16_t *piece;
    double *offset;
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

/* Add the term to the linear predictor of one block; and carry that one's partials back. */
void packed_predict(const struct packed *packed, size_t first, size_t count,
                    const double *coefficients, double *predictor);
void packed_backward(const struct packed *packed, size_t first, size_t count,
                     const double *predictor_partials, double *partials);

/* The same by pieces, for the cubics that the coefficients add up to. */
void packed_predict_cubics(const struct packed *packed, size_t first, size_t count,
                           const double *cubics, double *predictor);
void packed_backward_cubics(const struct packed *packed, size_t first, size_t count,
                            const double *predictor_partials, double *partials);

#endif
