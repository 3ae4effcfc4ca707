/* From a command line to the draws of a fit. */
#ifndef CLI_REPLAY_H
#define CLI_REPLAY_H

#include "cli/flags.h"
#include "flow/replay.h"

/* clang-format off */
#define REPLAY_FLAGS(replay) \
    DATA_FLAG(&(replay)->recall.data_path), \
    {"seed", 0, "S", "seed of the random numbers (default: follows from the draws' own)", \
     flag_seed, &(replay)->seed}, \
    THREADS_FLAG(&(replay)->threads), \
    PARTIAL_FLAG(&(replay)->partial)
/* clang-format on */

/* Read the draws that the tool's operands name. `accepted` is as for recall_open. */
bool replay_open(struct replay *replay, struct tool *tool, unsigned accepted);

/* Only read draws, which need not have a model, and set the key. */
bool replay_read(struct replay *replay, struct tool *tool, struct arena *arena,
                 const struct strings *paths);

#endif
