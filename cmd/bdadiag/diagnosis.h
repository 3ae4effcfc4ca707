/* The summary of a set of draws, the health of its chains, and the verdict on both. */
#ifndef BDADIAG_DIAGNOSIS_H
#define BDADIAG_DIAGNOSIS_H

#include "calc/statistic.h"
#include "io/draws.h"
#include "io/selection.h"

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
