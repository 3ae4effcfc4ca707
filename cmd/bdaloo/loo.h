/* Leave-one-out cross-validation of stored fits. */
#ifndef BDALOO_LOO_H
#define BDALOO_LOO_H

#include "bdaloo/table.h"
#include "cli/tool.h"
#include "flow/fitted-draws.h"
#include "io/shard.h"

/* The operands, fit by fit: files that hold different chains of one fit go together. An empty list
 * stands for standard input. */
struct loo_inputs {
    size_t count;
    struct strings *paths;
};

bool loo_inputs_find(struct tool *tool, struct loo_inputs *inputs);

/* Read one fit into a replay that is started as fitted_draws_open wants. Unless the draws have
 * log_lik columns, it gets its model; as stored_fit_left_out makes it, if the draws are to be
 * `reweighted`. `result` gets its name, fingerprint and measure. What is read goes into `arena`,
 * which may be freed before `result` is done with. */
bool loo_open(struct tool *tool, struct arena *arena, const struct strings *paths, bool reweighted,
              struct fitted_draws *fitted, struct pointwise *result);

struct loo_options {
    bool waic;        /* in place of importance sampling */
    bool metrics;     /* add the errors of the predicted means to the result's extra columns */
    size_t subsample; /* random rows to score in full; 0 for all */
    bool no_repair;   /* leave high values of k as they are */
    size_t most_refits;
    struct shards *shards; /* of the refits */
};

/* Complete a result from loo_open, in the arena, and note what was repaired and what is in doubt.
 * A shard ends with false, as tasks_run does. */
bool loo_score(struct arena *arena, struct fitted_draws *fitted, const struct loo_options *options,
               struct pointwise *result, struct status *status);

#endif
