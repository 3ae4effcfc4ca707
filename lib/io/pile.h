/* A matrix that is stored by column but filled by row, in little more memory than its values. */
#ifndef IO_PILE_H
#define IO_PILE_H

#include "base/arena.h"

/* Start with an arena and n_columns. */
struct pile {
    struct arena *arena;
    size_t n_columns, n_rows;
    size_t stride; /* between columns */
    double *values;
};

/* Append a row. n_to_come is a guess at how many more will follow, or 0. */
void pile_add(struct pile *pile, const double *row, size_t n_to_come);

/* Put the old row order[i] in place i. */
void pile_permute(struct pile *pile, const size_t *order);

/* Close the gaps between columns, so that the stride is n_rows. */
void pile_pack(struct pile *pile);

static inline double *pile_column(const struct pile *pile, size_t column)
{
    return pile->values + column * pile->stride;
}

#endif
