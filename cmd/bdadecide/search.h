/* The value of a continuous action that has the least expected loss. */
#ifndef BDADECIDE_SEARCH_H
#define BDADECIDE_SEARCH_H

#include "bdadecide/choice.h"
#include "dist/dist.h"

struct search {
    enum sense sense;
    struct interval range; /* of the action; empty for the whole line */
    struct scenarios scenarios;
    const char *text;           /* of the loss or utility */
    struct formula_names names; /* the action is the input, and theta any alias */

    /* The rest is the search's own. */
    struct loss_formula formula;
    double action;
    double *values; /* room for one in each scenario */
};

struct solution {
    struct estimate action, loss;
    double evpi;
};

/* Fails if the loss has no minimum, or no mean. */
bool search_solve(struct search search, struct solution *out, struct status *status);

#endif
