/* Leave-one-out cross-validation of stored fits. */
#ifndef FLOW_LOO_LOO_H
#define FLOW_LOO_LOO_H

#include "flow/replay.h"
#include "post/loo-table.h"

/* The operands, fit by fit: files that hold different chains of one fit go together. An empty list
 * stands for standard input. */
struct loo_inputs {
    size_t count;
    struct strings *paths;
};

bool loo_inputs_find(struct tool *tool, struct loo_inputs *inputs);

/* Read one fit into a replay that is started as replay_open wants. Unless the draws have log_lik
 * columns, it gets its model, for PURPOSE_SCORE. `result` gets its name, fingerprint and measure.
 * What is read goes into `arena`, which may be freed before `result` is done with. */
bool loo_open(struct tool *tool, struct arena *arena, const struct strings *paths,
              struct replay *replay, struct pointwise *result);

#endif
