/* Expressions whose values are known at once, such as the arguments of a prior. The scope may be
 * NULL. NaN is refused; infinities are not. */
#ifndef LANG_CONSTANT_H
#define LANG_CONSTANT_H

#include "lang/program.h"

/* A number has rank 0 and is 1 x 1; a vector has rank 1 and is one row. */
struct array {
    size_t rank, n_rows, n_columns;
    const double *values; /* row after row */
};

bool constant_array(struct arena *arena, const struct node *node, const struct scope *scope,
                    struct array *array, struct status *status);

bool constant_number(const struct node *node, const struct scope *scope, double *number,
                     struct status *status);

/* A whole number from least to most. TRUE and FALSE are 1 and 0. */
bool constant_count(const struct node *node, const struct scope *scope, size_t least, size_t most,
                    size_t *count, struct status *status);

/* TRUE or FALSE. Without a node, *on stays as it is. */
bool constant_switch(const struct node *node, const struct scope *scope, bool *on,
                     struct status *status);

#endif
