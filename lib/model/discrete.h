/* A prior given as a table: x ~ discrete(values, weights). */
#ifndef MODEL_DISCRETE_H
#define MODEL_DISCRETE_H

#include "lang/parse.h"

enum { DISCRETE_MOST_VALUES = 5000 };

struct discrete {
    size_t count;
    const double *values; /* increasing */
    double *masses;       /* they add up to 1 */
};

bool statement_is_discrete(const struct statement *statement);

/* Both arguments are vectors of numbers, in which LO:HI counts in steps of 1. Without weights, the
 * masses are equal. */
bool discrete_parse(struct arena *arena, const struct statement *statement,
                    struct discrete *discrete, struct status *status);

#endif
