/* A few worlds that stand for all, to show where the sums over all are worth taking. */
#ifndef BDADECIDE_SKETCH_H
#define BDADECIDE_SKETCH_H

#include "bdadecide/scenarios.h"

enum { SKETCH_SIZE = 1024 };

struct sketch {
    size_t picks[SKETCH_SIZE];
    double weights[SKETCH_SIZE];
};

static inline bool sketch_pays(const struct worlds *worlds)
{
    return worlds->count / 2 > SKETCH_SIZE;
}

/* Half of the picks go by weight, and half by weight times what is at stake, if that is given, so
 * that rare worlds which could turn a decision are picked. Stakes are finite, and not negative. */
struct sketch *sketch_new(struct arena *arena, const struct worlds *worlds, const double *stakes);

/* The picked ones, of a value in each world. */
void sketch_gather(const struct sketch *sketch, const double *values, double *picked);

#endif
