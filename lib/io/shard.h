/* The results of some of a run's tasks as text, as bda-cluster(7) describes it. Shard k of n has
 * tasks k - 1, k - 1 + n, and so on. A run may have several sets of tasks, which are its parts. */
#ifndef IO_SHARD_H
#define IO_SHARD_H

#include "base/text.h"

#include <stdint.h>

enum { MOST_SHARDS = 1000000 };

struct task_result {
    size_t n_values;
    double *values;
    const char *failure; /* why there are none; or NULL */
    const char *trouble; /* why they are in doubt; or NULL */
};

/* All zeros is a single run. */
struct shards {
    size_t own, count;    /* from --shard; both count from 1 */
    struct strings paths; /* from --merge */

    /* The rest is private. */
    struct arena *arena;
    FILE *out;
    size_t part, n_parts, n_pieces;
    struct piece *pieces;
};

/* Set the own shard and their count from "K/N". */
bool shards_parse(struct shards *shards, const char *text, struct status *status);

bool shards_are_used(const struct shards *shards);

/* Call this first. It reads whatever is to be merged. */
bool shards_open(struct shards *shards, struct arena *arena, FILE *out, size_t n_parts,
                 struct status *status);

/* Write the next part: the first before its work, so that a killed shard leaves its name. The key
 * is that of all that decides the results. A failed write shows in ferror(out). */
void shard_begin(struct shards *shards, uint64_t key);
void shard_end(const struct shards *shards, size_t n_tasks, const struct task_result *results);

/* Fill in the results of the next part. Fails, naming them, on shards that are missing, cut short,
 * damaged, repeated or of another run. */
bool shards_merge(struct arena *arena, struct shards *shards, uint64_t key, size_t n_tasks,
                  struct task_result *results, struct status *status);

#endif
