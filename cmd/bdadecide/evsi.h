/* A decision in two stages: observe one more number, then choose. */
#ifndef BDADECIDE_EVSI_H
#define BDADECIDE_EVSI_H

#include "bdadecide/choice.h"
#include "cli/points.h"

struct evsi {
    const char *law;     /* of the number, such as "binomial(n, p)" */
    struct points sizes; /* the values of n; none for 1 */
    const char *cost;    /* an expression in n, or NULL */
    bool policy;         /* show what to do after each outcome, instead of what it is worth */
};

/* Fill a report that has only its arena. */
bool evsi_table(const struct evsi *evsi, const struct choice *choice,
                const struct scenarios *scenarios, struct report *report, struct status *status);

#endif
