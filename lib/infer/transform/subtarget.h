/* A target as its paths see it: without the last coordinates, which only its jumps move, or in
 * which it has steps. */
#ifndef INFER_TRANSFORM_SUBTARGET_H
#define INFER_TRANSFORM_SUBTARGET_H

#include "infer/target.h"

/* It is its own target's workspace, and so belongs to one thread. */
struct section {
    struct target target;
    const struct target *whole;
    void *workspace;          /* the whole's */
    double *point, *gradient; /* of the whole; the hidden coordinates live here */
    struct kernel *slicer;    /* for stepped coordinates; or NULL */
};

struct section *section_new(struct arena *arena, const struct target *whole);

/* Move the point as no path can: by the model's jump, or by a slice step in each stepped
 * coordinate. Only for a section that has jumps. */
void section_jump(struct section *section, struct random *random);

static inline bool section_has_jumps(const struct section *section)
{
    return section->whole->jump || section->slicer;
}

#endif
