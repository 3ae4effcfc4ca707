#include "io/pile.h"

#include <string.h>

enum { LINE = 8 /* doubles in a cache line */, ROWS_TO_JUDGE_BY = 32 };

static void grow(struct pile *pile, size_t n_to_come)
{
    size_t n_rows = pile->n_rows, wanted = n_rows + n_rows / 5;
    if (n_to_come && n_rows >= ROWS_TO_JUDGE_BY)
        wanted = n_rows + MAX(MIN(n_to_come + n_to_come / 50, 16 * n_rows), n_rows / 20);
    /* An odd number of lines, or the cells of a row would compete for one set of the cache. */
    size_t stride = LINE * ((wanted / LINE + 1) | 1);
    pile->values =
        arena_resize(pile->arena, pile->values, pile->n_columns, stride * sizeof(double));
    for (size_t j = pile->n_columns; j--;)
        memmove(pile->values + j * stride, pile_column(pile, j), n_rows * sizeof(double));
    pile->stride = stride;
}

void pile_add(struct pile *pile, const double *row, size_t n_to_come)
{
    if (pile->n_rows == pile->stride)
        grow(pile, n_to_come);
    for (size_t j = 0; j < pile->n_columns; j++)
        pile_column(pile, j)[pile->n_rows] = row[j];
    pile->n_rows++;
}

void pile_permute(struct pile *pile, const size_t *order)
{
    double *old = NEW(pile->arena, double, pile->n_rows);
    for (size_t j = 0; j < pile->n_columns; j++) {
        double *column = pile_column(pile, j);
        memcpy(old, column, pile->n_rows * sizeof *old);
        for (size_t i = 0; i < pile->n_rows; i++)
            column[i] = old[order[i]];
    }
    arena_release(old);
}

void pile_pack(struct pile *pile)
{
    size_t bytes = pile->n_rows * sizeof(double);
    for (size_t j = 0; j < pile->n_columns; j++)
        memmove(pile->values + j * pile->n_rows, pile_column(pile, j), bytes);
    pile->stride = pile->n_rows;
    pile->values = arena_resize(pile->arena, pile->values, pile->n_columns, bytes);
}
