/* What calculation.c, which knows names and runs stages, shares with calculation-compile.c. */
#ifndef CALC_CALCULATION_PRIVATE_H
#define CALC_CALCULATION_PRIVATE_H

#include "base/hash.h"
#include "base/simd.h"
#include "calc/calculation.h"
#include "calc/reduction.h"
#include "lang/machine.h"

/* Fills `count` slots from `first`: by a program, or by a reduction of the `inputs`. */
struct calculation_stage {
    size_t first, count;

    const struct program *program;
    struct machine *machine;

    const struct reduction *reduction;
    struct elements elements;
    uint32_t *inputs;
};

struct calculation {
    struct arena *arena;
    struct strings names, known;
    struct index *index, *stems;
    uint32_t *slots; /* of each name */
    size_t n_given, n_slots;
    bool *used;
    double *row;
    size_t n_stages;
    struct calculation_stage *stages;
};

/* Append a stage, and give it slots. */
struct derived calculation_push(struct calculation *calculation, struct calculation_stage stage,
                                const char **labels);

/* What a name means: a variable, or the elements that stem, stem[*], stem[1,*] or stem[2:5]
 * stands for. The count is 0 if there is no such thing. */
struct derived calculation_look_up(struct calculation *calculation, const char *name);

#endif
