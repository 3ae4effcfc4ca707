/* Filters that compute from each draw. */
#ifndef FLOW_DERIVE_H
#define FLOW_DERIVE_H

#include "calc/calculation.h"
#include "io/filter.h"

struct derive_request {
    struct strings paths;
    bool partial;
    struct strings definitions; /* each holds statements */
    struct strings conditions;  /* a row must meet them all */
};

bool derive(struct arena *arena, const struct derive_request *request, FILE *out,
            struct status *status);

/* A calculation whose names are those of a cursor's values: its variables, then its roles. */
struct calculation *cursor_calculation(struct arena *arena, const struct cursor *cursor);

/* Once all its expressions are added, spare the cursor the variables that they do not use. */
void cursor_focus(struct cursor *cursor, const struct calculation *calculation);

/* Run it on the current row. */
void cursor_calculate(const struct cursor *cursor, struct calculation *calculation);

#endif
