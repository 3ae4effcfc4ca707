/* Parameters with an element that belongs to one row, as theta[school] has if a school is a row. */
#ifndef MODEL_WRITTEN_OWN_H
#define MODEL_WRITTEN_OWN_H

#include "model/written/parts.h"
#include "num/trapezoid.h"

/* The model's leave_out. */
void written_leave_out(struct model *model, const struct model *whole);

/* The rest is from locality.c. A parameter is local if each element reaches only the rows that it
 * labels: by their likelihoods, by quantities of the same labels, and by other local priors. */
struct locals {
    size_t count;
    struct local {
        const struct part *part;
        const uint32_t *by_row; /* its element */
        const bool *lone;       /* for each element, whether just one row of the whole fit has it */
    } items[TRAPEZOID_MOST_DIMENSIONS];
};

/* Those with any lone element that are nearest to the rows. */
struct locals locals_find(const struct written *written, const struct written *whole);

/* Whether a part is a quantity that has the labels of a parameter, and depends on it. */
bool quantity_follows(const struct written *written, const struct part *part,
                      const struct part *parameter);

#endif
