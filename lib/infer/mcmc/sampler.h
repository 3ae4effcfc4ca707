/* Independent chains on threads, each of which visits all the modes that a search finds. */
#ifndef INFER_MCMC_SAMPLER_H
#define INFER_MCMC_SAMPLER_H

#include "base/status.h"
#include "infer/mcmc/kernel-options.h"
#include "infer/mcmc/warmup.h"
#include "infer/mode/search.h"

enum sampler_column {
    SAMPLER_LP,
    SAMPLER_ACCEPT_STAT,
    SAMPLER_STEPSIZE,
    SAMPLER_TREEDEPTH,
    SAMPLER_N_LEAPFROG,
    SAMPLER_DIVERGENT,
    SAMPLER_ENERGY,
    SAMPLER_COLUMNS
};

extern const char *const sampler_column_names[SAMPLER_COLUMNS];

struct sampler_options {
    size_t first_chain, n_chains; /* chains count from 1 */
    size_t n_draws, thin;         /* n_draws are kept from each chain */
    size_t max_depth;
    struct warmup_options warmup;
    double spread;        /* of the starts about a mode, as a multiple of the usual */
    const double *starts; /* or a point for each chain, one after another */
    uint64_t key;         /* chain k uses stream k of this key, and nothing else */
    size_t threads;

    const struct kernel_type *kernel;
    struct kernel_options tuning;

    struct mode_set modes; /* of the target, if they are known already */
};

/* What the samplers do unless told otherwise. */
struct sampler_options sampler_defaults(void);

/* The modes that a run would visit: only the centre, under a given metric. */
struct mode_set sampler_modes(struct arena *arena, const struct target *target,
                              const struct sampler_options *options);

struct trace {
    double *points;                   /* a row for each draw */
    double *columns[SAMPLER_COLUMNS]; /* a value for each draw */
};

/* A trace for each chain, whose arrays follow those of the one before. Kernels other than NUTS
 * count evaluations as leapfrog steps, and have no depth or energy. Fails if a chain finds no point
 * with a density. */
struct trace *sampler_run(struct arena *arena, const struct target *target,
                          const struct sampler_options *options, struct status *status);

#endif
