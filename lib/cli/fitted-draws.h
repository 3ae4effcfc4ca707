/* From a command line to the draws of a fit. */
#ifndef CLI_FITTED_DRAWS_H
#define CLI_FITTED_DRAWS_H

#include "cli/flags.h"
#include "flow/fitted-draws.h"

/* clang-format off */
#define FITTED_DRAWS_FLAGS(fitted) \
    DATA_FLAG(&(fitted)->stored_fit.data_path), \
    {"seed", 0, "S", "seed of the random numbers (default: follows from the draws' own)", \
     flag_seed, &(fitted)->seed}, \
    THREADS_FLAG(&(fitted)->threads), \
    PARTIAL_FLAG(&(fitted)->partial)
/* clang-format on */

/* Read the draws that the tool's operands name. `accepted` is as for stored_fit_open. */
bool fitted_draws_open(struct fitted_draws *fitted, struct tool *tool, unsigned accepted);

/* Only read draws, which need not have a model, and set the key. */
bool fitted_draws_read(struct fitted_draws *fitted, struct tool *tool, struct arena *arena,
                       const struct strings *paths);

#endif
