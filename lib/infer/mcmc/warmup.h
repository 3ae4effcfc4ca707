/* Tuning of a chain's metric, step and path length, from its own history alone. */
#ifndef INFER_MCMC_WARMUP_H
#define INFER_MCMC_WARMUP_H

#include "infer/mcmc/chain.h"

#include <stdint.h>

#define WARMUP_AUTO SIZE_MAX

/* Trouble late in warm-up lengthens it, by at most this many iterations. */
enum { WARMUP_MOST_EXTRA = 2000 };

struct warmup_options {
    size_t iterations;  /* or WARMUP_AUTO: until the metric has settled */
    double adapt_delta; /* the least mean accept_stat */
    enum metric_kind metric;
};

void warm_up(struct chain *chain, const struct warmup_options *options);

#endif
