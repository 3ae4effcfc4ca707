/* Exact cross-validation: fit a stream's model again without some rows, and predict them. */
#ifndef FLOW_LOO_FOLDS_H
#define FLOW_LOO_FOLDS_H

#include "flow/refit.h"
#include "flow/replay.h"
#include "io/shard.h"

/* Start with zeros but for the first part. Rows are indices into the model's observations. */
struct fold {
    size_t id; /* this and replay->key fix the result, so folds can run apart */
    size_t n_rows;
    const size_t *rows;
    const size_t *units; /* or NULL; neighbours with equal values are predicted jointly */

    /* For each row, the log predictive density with the row's weight as a power and with its
     * Jacobian, and the Monte Carlo error. A unit's joint density stands at its first row, and 0
     * at the others. What the refit lacks, such as a new group's effects, is integrated over. */
    double *elpd, *mcse;
    const char *failure; /* why there are none; or NULL */
    const char *trouble; /* why the refit's draws are in doubt; or NULL */
};

/* Quietly, on replay->threads, which do not affect the results. replay->model must be from
 * recall_model for PURPOSE_SCORE. Returns what tasks_run does. */
bool folds_run(struct arena *arena, const struct replay *replay, struct shards *shards,
               size_t n_folds, struct fold *folds, struct status *status);

/* Its steps: the fit without some rows, after which `recall` must be closed; and the table of some
 * rows, which must be freed. */
bool folds_refit(struct arena *arena, const struct replay *replay, size_t n_rows,
                 const size_t *rows, uint64_t key, size_t threads, struct recall *recall,
                 struct refit *fit, struct status *status);
struct table *folds_table(const struct replay *replay, size_t n_rows, const size_t *rows);

#endif
