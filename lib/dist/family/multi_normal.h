/* What the two files of the multivariate normal family share. */
#ifndef DIST_FAMILY_MULTI_NORMAL_H
#define DIST_FAMILY_MULTI_NORMAL_H

#include "dist/family/methods.h"

/* The operand that is this entry of the correlations' Cholesky factor. */
static inline const struct operand *factor_entry(const struct family_rows *rows, size_t row,
                                                 size_t column)
{
    return &rows->operands[2 * rows->likelihood->n_categories + row * (row + 1) / 2 + column];
}

/* Set the log densities of rows among which some responses are NaN, and store the partials. */
void incomplete_evaluate(const struct family_rows *rows, double *values);

#endif
