/* Fits that stay in memory, and say nothing. */
#ifndef FLOW_REFIT_H
#define FLOW_REFIT_H

#include "flow/sample/methods.h"

/* The usual run, but as careful as the one that a stream's header describes. */
struct sampler_options refit_options(const struct header *header, uint64_t key, size_t threads);

struct refit {
    size_t n_chains, n_draws; /* in all */
    double *points;           /* of the target; NULL if the model drew its own rows */
    double *rows;             /* the draws, as the model takes them */
    const char *trouble;      /* why they should not be relied on, with the remedy; or NULL */
    double *log_weights;      /* NULL unless a method was named that weighs its draws */
    struct strings leading;   /* other columns that a stream of them would have */
    const double **columns;
    bool independent;       /* they are no Markov chains */
    struct header comments; /* the method's own */
};

/* By any method, with the key in the request's sampler options. */
bool refit_sample(struct arena *arena, const struct sample_request *request, struct refit *refit,
                  struct status *status);

/* By NUTS, or by the model's own method. */
bool refit_run(struct arena *arena, const struct model *model,
               const struct sampler_options *options, struct refit *refit, struct status *status);

#endif
