/* Runs the chains of any method: on threads, each with a random stream of its own, and showing
 * their progress. */
#ifndef INFER_MCMC_DRIVER_H
#define INFER_MCMC_DRIVER_H

#include "base/progress.h"
#include "infer/mcmc/sampler.h"

/* What one chain is given. */
struct chain_task {
    size_t index;        /* among those of the run, from 0 */
    struct arena *arena; /* is freed when it ends */
    struct random random;
    struct progress *progress;
    struct status status;
};

struct chain_method {
    const char *label;
    size_t n_steps; /* by which each chain advances the progress */
    void (*run)(void *context, struct chain_task *task); /* fails by setting the task's status */
    void *context;
};

/* Fails as the first chain that does. */
bool drive_chains(const struct sampler_options *options, struct chain_method method,
                  struct status *status);

#endif
