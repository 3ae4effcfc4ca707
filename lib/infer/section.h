/* A target as its paths see it: without the coordinates that only its jumps move. */
#ifndef INFER_SECTION_H
#define INFER_SECTION_H

#include "infer/target.h"

/* It is its own target's workspace, and so belongs to one thread. */
struct section {
    struct target target;
    const struct target *whole;
    void *workspace;          /* the whole's */
    double *point, *gradient; /* of the whole; the hidden coordinates live here */
};

struct section *section_new(struct arena *arena, const struct target *whole);

#endif
