/* Statements NAME = EXPRESSION over the variables of a draw. */
#ifndef CALC_DEFINITIONS_H
#define CALC_DEFINITIONS_H

#include "calc/calculation.h"

/* Each text holds statements, which may use those before them. `added` gets each one's text. */
bool definitions_add(struct arena *arena, struct calculation *calculation,
                     const struct strings *texts, struct strings *added, struct status *status);

/* Further columns for rows of draws. It belongs to one thread. */
struct extension {
    struct strings names; /* of the new columns */
    size_t n_given;
    struct calculation *calculation; /* NULL if there are none */
};

/* Fails if a text would redefine one of the names. */
bool extension_start(struct extension *extension, struct arena *arena, const struct strings *names,
                     const struct strings *texts, struct status *status);

/* Set the values that follow the given ones. */
void extension_fill(const struct extension *extension, double *row);

#endif
