/* Functions of all the elements of a variable within one draw. */
#ifndef CALC_REDUCTION_H
#define CALC_REDUCTION_H

#include "num/sort.h"

#include <stdbool.h>

/* At least one value, and no NaN. The rest is work space for as many. */
struct elements {
    size_t n;
    double *x;
    const double *labels; /* as numbers if they all are, else 1, 2, ... */
    double parameter;
    struct sorter *sorter;
    double *sorted;
    uint32_t *order;
};

/* Each has one of the two functions. */
struct reduction {
    const char *name;
    double (*reduce)(const struct elements *elements);
    void (*transform)(const struct elements *elements, double *out);
    bool takes_probability; /* as its last argument */
};

extern const struct reduction reductions[]; /* ends with {0} */

#endif
