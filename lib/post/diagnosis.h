/* The summary of a set of draws, the health of its chains, and the verdict on both. */
#ifndef POST_DIAGNOSIS_H
#define POST_DIAGNOSIS_H

#include "io/draws.h"
#include "io/selection.h"
#include "post/statistic.h"

struct diagnosis {
    struct report variables, chains;
    bool has_sampler;       /* whether the chains have any sampler column */
    struct strings remarks; /* why cells are NA, and what the draws are if not a posterior's */
    struct withheld withheld;
    const char *trouble; /* with its remedies; or NULL */
};

/* For draws_options: the columns that a diagnosis of this struct selection reads. */
bool diagnosis_wants(void *selection, const char *name);

struct diagnosis diagnose(struct arena *arena, const struct draws *draws,
                          struct selection *selection, const struct statistics *statistics);

#endif
