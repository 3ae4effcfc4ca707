/* The best value of a continuous action, of which an estimate is one kind. */
#ifndef BDADECIDE_CONTINUOUS_H
#define BDADECIDE_CONTINUOUS_H

#include "bdadecide/choice.h"
#include "dist/dist.h"

struct aim {
    enum sense sense;
    const char *text;         /* a loss by name, or an expression */
    const char *action;       /* its name in the expression; NULL for `a` */
    struct strings variables; /* lists of patterns, for which `theta` stands in turn */
    struct interval range;    /* of the action; empty for the whole line */
};

/* Fill a report that has only its arena. */
bool continuous_table(const struct aim *aim, const struct scenarios *scenarios,
                      struct report *report, struct status *status);

#endif
