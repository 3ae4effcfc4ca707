/* A target as its paths see it: without the last coordinates, which only its jumps move, or in
 * which it has steps. */
#ifndef INFER_TRANSFORM_SUBTARGET_H
#define INFER_TRANSFORM_SUBTARGET_H

#include "infer/target.h"

/* It is its own target's workspace, and so belongs to one thread. */
struct subtarget {
    struct target target;
    const struct target *whole;
    void *workspace;          /* the whole's */
    double *point, *gradient; /* of the whole; the hidden coordinates live here */
    struct kernel *slicer;    /* for stepped coordinates; or NULL */
};

struct subtarget *subtarget_new(struct arena *arena, const struct target *whole);

/* Move the point as no path can: by the model's jump, or by a slice step in each stepped
 * coordinate. Only for a subtarget that has jumps. */
void subtarget_jump(struct subtarget *subtarget, struct random *random);

static inline bool subtarget_has_jumps(const struct subtarget *subtarget)
{
    return subtarget->whole->jump || subtarget->slicer;
}

#endif
