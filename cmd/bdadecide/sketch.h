/* A few scenarios that stand for all, to show where the sums over all are worth taking. */
#ifndef BDADECIDE_SKETCH_H
#define BDADECIDE_SKETCH_H

#include "bdadecide/scenarios.h"

enum { SKETCH_SIZE = 1024 };

struct sketch {
    size_t picks[SKETCH_SIZE];
    double weights[SKETCH_SIZE];
};

static inline bool sketch_pays(const struct scenarios *scenarios)
{
    return scenarios->count / 2 > SKETCH_SIZE;
}

/* Half of the picks go by weight, and half by weight times what is at stake, if that is given, so
 * that rare scenarios which could turn a decision are picked. Stakes are finite, and not negative.
 */
struct sketch *sketch_new(struct arena *arena, const struct scenarios *scenarios,
                          const double *stakes);

/* The picked ones, of a value in each scenario. */
void sketch_gather(const struct sketch *sketch, const double *values, double *picked);

#endif
