/* The ways to fit topics. */
#ifndef KINDS_TOPICS_METHOD_H
#define KINDS_TOPICS_METHOD_H

#include "base/progress.h"
#include "kinds/topics/assignments.h"

/* Over the corpus: those of warm-up, and those that the draws then span. */
struct passes {
    size_t warmup, span;
};

struct topic_method {
    const char *name;
    bool approximate;

    struct passes (*usual_passes)(size_t n_tokens);

    /* Give new assignments their topics, and return whatever `advance` needs. Each pass is
     * progress. */
    void *(*warm_up)(struct arena *arena, struct assignments *assignments, size_t n_passes,
                     struct random *random, struct progress *progress);

    /* Move the assignments to the next draw. */
    void (*advance)(void *context, size_t n_passes, struct random *random);
};

extern const struct topic_method topics_by_gibbs, topics_by_svi;

/* A search for better modes, which is no Markov move. Merge disjoint pairs of topics, best first:
 * those that gain by it while more than `least` hold tokens, and any while more than `most` do.
 * Those that remain come first. Returns how many they are. The prior must be updated next. */
size_t assignments_merge(struct assignments *assignments, size_t least, size_t most);

#endif
