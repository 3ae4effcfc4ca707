/* Ways to split the rows for cross-validation. Each takes a replay as a training does, and fills in
 * the criterion, unit, labels and points of the result. */
#ifndef BDALOO_KFOLD_H
#define BDALOO_KFOLD_H

#include "bdaloo/table.h"
#include "flow/fitted-draws.h"
#include "io/shard.h"

struct kfold {
    size_t n_folds;     /* or 0, for a fold a group */
    const char *strata; /* a column whose labels are spread evenly over the folds; or NULL */
    const char *groups; /* a column whose groups are held out and scored whole; or NULL */
    struct shards *shards;
};

/* The folds depend only on fitted->seed and on the rows, so all models get the same. A shard
 * ends with false, as tasks_run does. */
bool kfold_run(struct arena *arena, const struct fitted_draws *fitted, const struct kfold *kfold,
               struct pointwise *result, struct status *status);

struct future {
    size_t steps;     /* times that are predicted jointly */
    size_t start;     /* times in the first fit; or 0 for half of them */
    const char *time; /* a column; or NULL for the order of the rows */
};

/* Leave-future-out (Buerkner, Gabry and Vehtari 2020). */
bool future_run(struct arena *arena, const struct fitted_draws *fitted, const struct future *future,
                struct pointwise *result, struct status *status);

/* Note the points whose Monte Carlo error is large. */
void kfold_caution(struct arena *arena, const struct pointwise *result,
                   const struct status *status);

/* The labels in a column, with a code for each of the model's observations. None may be missing. */
bool observed_labels(struct arena *arena, const struct fitted_draws *fitted, const char *name,
                     struct labels *labels, struct status *status);

#endif
