/* Composite Gauss-Legendre quadrature over the normal scores of a continuous variable. Its cells
 * can be cut wherever an integrand breaks. */
#ifndef BDADECIDE_QUADRATURE_H
#define BDADECIDE_QUADRATURE_H

#include "calc/breaks.h"
#include "dist/dist.h"
#include "num/scalar.h"

enum {
    QUADRATURE_CELLS = 4000,
    CELL_NODES = 4,
    MOST_NODES = CELL_NODES * (QUADRATURE_CELLS + 2 * MOST_BREAKS)
};

/* Values in increasing order, with weights that add up to 1. */
struct nodes {
    size_t count;
    double *values, *weights;
};

struct quadrature {
    struct interval scores;
    struct nodes uncut;
    double grid[QUADRATURE_CELLS]; /* a value from each cell, for finding breaks */
};

/* `quantile` gives the value at a normal score. */
struct quadrature *quadrature_new(struct arena *arena, struct scalar_function quantile,
                                  struct interval scores);

/* Room for the nodes of any cuts. */
struct nodes nodes_new(struct arena *arena);

/* The nodes when cells end at each of these breaks, and shrink towards each centre. */
void quadrature_cut(const struct quadrature *quadrature, size_t n_breaks,
                    const struct break_point *breaks, struct nodes *nodes);

#endif
