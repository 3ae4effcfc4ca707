/* Columns that span the same space as a formula's population-level ones, but are safe to compute
 * with, and what their cross-products tell about the originals. */
#ifndef MODEL_REGRESSION_BASIS_H
#define MODEL_REGRESSION_BASIS_H

#include "model/regression/parts.h"

struct basis_column {
    const char *name;
    const double *values; /* replaced by its residual, if the earlier columns nearly explain it */
    double centre;        /* taken from the values */
    const double
        *shares; /* NULL, or how much of each earlier column, as it first was, was taken out */
    double own_spread; /* its root mean square, given the other columns where they are few */
};

/* Set the last two, and with `replace` the values too. Aliased columns get a note, and the result
 * says whether there were any. */
bool basis_settle(const struct regression *regression, size_t count, struct basis_column *columns,
                  bool replace, const struct status *status);

#endif
