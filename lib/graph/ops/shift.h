/* Values that are reported as affine functions of a graph's coefficients. */
#ifndef GRAPH_OPS_SHIFT_H
#define GRAPH_OPS_SHIFT_H

#include "graph/affine.h"
#include "graph/op.h"

struct reported_form {
    struct form form;
    size_t value;
};

/* The op borrows them, and sorts them. */
void graph_add_forms(struct graph *graph, size_t count, struct reported_form *forms);

/* The values from `first` on are their shift, plus coefficients over the unit. Scales are values.
 */
struct shifted_effect {
    size_t first, coefficients, unit;
    size_t item_units; /* a further unit for each item; or NONE */
    struct affine_sum shift;
};

/* It must come before the coefficients' own op, and after any forms that it reads. */
void graph_add_shifted_effect(struct graph *graph, const struct shifted_effect *effect);

#endif
