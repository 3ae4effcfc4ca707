/* Independent tasks, such as folds and replicates: on threads, or as shards on several machines.
 *
 * With --shard a tool does its share of the tasks and writes only their results. With --merge it
 * reads them all back in place of doing them, and so carries on exactly as a single run would. */
#ifndef FLOW_TASKS_H
#define FLOW_TASKS_H

#include "io/shard.h"

struct tasks {
    const char *label; /* for the progress line */
    uint64_t key;      /* of all that decides the results */
    size_t count, threads;
    struct task_result *results; /* start with only the room for their values */

    /* Do one task, on any thread and with at most `threads` of its own. It may point *trouble into
     * the scratch arena. The status is quiet. */
    bool (*run)(void *context, size_t task, size_t threads, struct arena *scratch, double *values,
                const char **trouble, struct status *status);
    void *context;
};

/* True if every result is now there. If not, a merge has failed, or else this is a shard, which
 * leaves the status as it was. */
bool tasks_run(struct arena *arena, const struct tasks *tasks, struct shards *shards,
               struct status *status);

#endif
