/* A target as its paths see it: without the last coordinates, which only its jumps move, or in
 * which it has steps; or with only its slow coordinates, or only the others. */
#ifndef INFER_TRANSFORM_SUBTARGET_H
#define INFER_TRANSFORM_SUBTARGET_H

#include "infer/target.h"

/* It is its own target's workspace, and so belongs to one thread. */
struct subtarget {
    struct target target;
    const struct target *whole;
    size_t first;             /* of the whole's coordinates that it has */
    void *workspace;          /* the whole's */
    double *point, *gradient; /* of the whole; the hidden coordinates live here */
    struct kernel *slicer;    /* for stepped coordinates; or NULL */
};

struct subtarget *subtarget_new(struct arena *arena, const struct target *whole);
struct subtarget *subtarget_of_slow(struct arena *arena, const struct target *whole);
struct subtarget *subtarget_of_fast(struct arena *arena, const struct target *whole);

static inline double *subtarget_own(const struct subtarget *subtarget)
{
    return subtarget->point + subtarget->first;
}

/* Move the point as no path can: by the model's jump, or by a slice step in each stepped
 * coordinate. Only for a subtarget that has jumps. */
void subtarget_jump(struct subtarget *subtarget, struct random *random);

static inline bool subtarget_has_jumps(const struct subtarget *subtarget)
{
    return subtarget->whole->jump || subtarget->slicer;
}

#endif
