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

/* What takes each draw as it is made, in place of the trace's points. It gets the number of the
 * draw over all chains, scratch of the size that it asks, and a workspace of the target, which may
 * still hold what it has worked out about the point. */
struct keeper {
    void (*keep)(const void *context, void *workspace, size_t draw, const double *point,
                 double *scratch); /* or NULL */
    const void *context;
    size_t n_scratch;
};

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
    bool paths_only; /* slow coordinates get no independence proposals */

    struct mode_set modes; /* of the target, if they are known already */
    struct keeper keeper;
};

/* What the samplers do unless told otherwise. */
struct sampler_options sampler_defaults(void);

/* The modes that a run would visit: only the centre, under a given metric. */
struct mode_set sampler_modes(struct arena *arena, const struct target *target,
                              const struct sampler_options *options);

struct trace {
    double *points;                   /* a row for each draw, unless there is a keeper */
    double *columns[SAMPLER_COLUMNS]; /* a value for each draw */
    const char *moves; /* "proposals" or "sweeps", if it made more than paths; or NULL */
};

/* A trace for each chain, whose arrays follow those of the one before. Kernels other than NUTS
 * count evaluations as leapfrog steps, and have no depth or energy. Fails if a chain finds no point
 * with a density. */
struct trace *sampler_run(struct arena *arena, const struct target *target,
                          const struct sampler_options *options, struct status *status);

#endif
