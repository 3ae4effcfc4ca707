/* Functions of all the elements of a variable within one draw. */
#ifndef CALC_REDUCTION_H
#define CALC_REDUCTION_H

#include "base/text.h"
#include "lang/node.h"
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

    /* Straight after that, add the derivatives of a weighted sum of its results. NULL if it moves
     * only by steps. */
    void (*derive)(const struct elements *elements, const double *results, const double *weights,
                   double *sums);
    bool takes_probability; /* as its last argument */
};

/* The one that a node calls, or NULL. Each name is offered to `nearest`, unless that is NULL. */
const struct reduction *reduction_find(const struct node *node, struct suggestion *nearest);

/* Count the leading arguments of that call, whose elements are pooled, and read any after them. */
bool reduction_parse(const struct node *call, size_t *n_pooled, double *parameter,
                     struct status *status);

/* Room for n values, which may have no labels. */
struct elements elements_new(struct arena *arena, size_t n, const char *const *labels,
                             double parameter);

static inline size_t reduction_size(const struct reduction *reduction, size_t n)
{
    return reduction->reduce ? 1 : n;
}

/* Its results are all NaN if any value is. */
void reduction_apply(const struct reduction *reduction, const struct elements *elements,
                     double *out);

#endif
