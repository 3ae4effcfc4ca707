/* Fits that stay in memory, and say nothing. */
#ifndef FLOW_REFIT_H
#define FLOW_REFIT_H

#include "infer/sampler.h"
#include "model/model.h"

/* The usual run, but as careful as the one that a stream's header describes. */
struct sampler_options refit_options(const struct header *header, uint64_t key, size_t threads);

struct refit {
    size_t n_chains, n_draws; /* in all */
    double *points;           /* of the target; NULL if the model drew its own rows */
    double *rows;             /* the draws, as the model takes them */
    const char *trouble;      /* why they should not be relied on, with the remedy; or NULL */
};

bool refit_run(struct arena *arena, const struct model *model,
               const struct sampler_options *options, struct refit *refit, struct status *status);

#endif
