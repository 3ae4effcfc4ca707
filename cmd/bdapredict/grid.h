/* Rows to predict that vary some predictors, and hold the others at typical values. */
#ifndef BDAPREDICT_GRID_H
#define BDAPREDICT_GRID_H

#include "io/table.h"
#include "model/model.h"

enum { GRID_MOST_ROWS = 1000000 };

/* Every combination of the axes, each "NAME", "NAME=LO:HI:COUNT" or "NAME=a,b,c", of which the
 * first varies fastest. The model's other predictors take their median or commonest value in its
 * table, but responses and constants are left out. */
struct table *prediction_grid_new(const struct model *model, const struct table *fitted,
                                  const struct strings *axes, struct status *status);

/* Whether an axis is a column that labels groups. */
bool grid_varies_groups(const struct model *model, const struct table *fitted,
                        const struct strings *axes);

#endif
