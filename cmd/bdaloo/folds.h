/* Exact cross-validation: fit a stream's model again without some rows, and predict them. */
#ifndef BDALOO_FOLDS_H
#define BDALOO_FOLDS_H

#include "bdaloo/heldout.h"
#include "io/shard.h"

/* Start with an id and the rows and units that are held out. */
struct fold {
    size_t id; /* this and fitted->key fix the result, so folds can run apart */
    struct heldout held;
    double *means;       /* that are predicted for its first row, if n_means asks for them */
    const char *failure; /* why there are no scores; or NULL */
    const char *trouble; /* why the refit's draws are in doubt; or NULL */
};

struct folds {
    const struct fitted_draws *fitted; /* as for a training */
    struct shards *shards;
    bool keep_priors; /* the stream's defaults, not those that the remaining rows would get */
    size_t n_means;   /* 0, or the width of QUANTITY_MEAN, which needs keep_priors */
    size_t count;
    struct fold *items;
};

/* Quietly, on fitted->threads, which do not affect the results. Returns what tasks_run does. */
bool folds_run(struct arena *arena, struct folds *folds, struct status *status);

#endif
