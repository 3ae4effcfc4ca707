/* The linear assignment problem. */
#ifndef NUM_ASSIGNMENT_H
#define NUM_ASSIGNMENT_H

#include <stddef.h>

/* Give each of n rows a column of its own, so that the sum of their costs is least. The costs are
 * stored by rows; if some are not finite, any permutation may result. Takes time n^3 at worst, and
 * n^2 if each row's choice is clear. */
void assignment_solve(size_t n, const double *costs, size_t *column_of_row);

#endif
