/* A choice whose losses are a table, with a column for each of a few states. */
#ifndef BDADECIDE_STATES_H
#define BDADECIDE_STATES_H

#include "bdadecide/choice.h"
#include "cli/points.h"

struct states {
    struct choice choice;
    struct strings names; /* none if the table was written as vectors */
};

/* A table whose first column names the actions. */
bool states_read(struct arena *arena, const char *path, struct states *states,
                 struct status *status);

/* From a probability for each state, or for the second of two. */
bool states_scenarios(struct arena *arena, const struct states *states, struct points given,
                      struct scenarios *scenarios, struct status *status);

/* The best action for each row of predictions, or of a table with these columns of probabilities,
 * which may be none. */
bool states_by_row(const struct states *states, const struct strings *paths,
                   const struct strings *columns, bool partial, struct report *report,
                   struct status *status);

#endif
