/* Columns that span the same space as a formula's population-level ones, but are safe to compute
 * with, and what their cross-products tell about the originals. */
#ifndef MODEL_REGRESSION_BASIS_H
#define MODEL_REGRESSION_BASIS_H

#include "model/regression/parts.h"

struct basis_column {
    const char *name;
    const double *values; /* replaced by its residual, if it is a product or cancels */
    double centre;        /* taken from the values */
    bool is_product;
    bool is_centred; /* its prior is on the coefficient that it has beside the replaced columns */

    bool cancels;         /* the earlier columns nearly explain it */
    const double *shares; /* NULL, or how much of each earlier column, as it first was, it lost */
    double own_spread;    /* its root mean square, given the other columns where they are few */
};

/* Set own_spread, and with `replace` the rest. Aliased columns get a note, and the result says
 * whether there were any. */
bool basis_settle(const struct regression *regression, size_t count, struct basis_column *columns,
                  bool replace, const struct status *status);

#endif
