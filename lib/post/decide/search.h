/* The value of a continuous action that has the least expected loss. */
#ifndef POST_DECIDE_SEARCH_H
#define POST_DECIDE_SEARCH_H

#include "dist/dist.h"
#include "post/decide/choice.h"

enum { INPUT_ACTION, INPUT_THETA };

struct search {
    enum sense sense;
    struct interval range;  /* of the action; empty for the whole line */
    struct formula formula; /* the loss or utility, in those inputs */
    const double *theta;    /* in each world; or NULL */
    double *values;         /* room for one in each world */
};

struct solution {
    struct estimate action, loss;
    double evpi;
};

/* Fails if the loss has no minimum, or no mean. */
bool search_solve(const struct search *search, struct solution *out, struct status *status);

#endif
