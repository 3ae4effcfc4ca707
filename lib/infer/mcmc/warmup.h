/* Tuning of a chain's step and metric, from its own history alone. */
#ifndef INFER_MCMC_WARMUP_H
#define INFER_MCMC_WARMUP_H

#include "infer/mcmc/chain.h"

#define WARMUP_AUTO SIZE_MAX

struct warmup_options {
    size_t iterations;  /* or WARMUP_AUTO: until the metric has settled */
    double adapt_delta; /* the least mean accept_stat of NUTS */
    enum metric_kind metric;
};

/* Tune whatever the kernel's options do not give. */
void warm_up(struct chain *chain, const struct warmup_options *options);

/* The rest is for kernels that add tuning of their own. These lengths count looks at the chain,
 * which are a few steps apart if the kernel is slow. */
enum {
    WARMUP_TRIAL = 40, /* enough to know an acceptance to within a few hundredths */
    WARMUP_CHECK = 60, /* and a correlation to within an eighth */
    WARMUP_LONGEST_WINDOW = 400
};

struct warmup {
    struct chain *chain;
    enum metric_kind metric;
    size_t spacing; /* steps between looks */
    size_t spent;   /* steps */
};

struct move warmup_step(struct warmup *warmup);

/* Tune the step, and leave it at its average over the second half. */
void warmup_tune_step(struct warmup *warmup, size_t n_steps);

/* Tune it for a window of steps, and then fit the metric to them. Returns whether that had settled.
 */
bool warmup_tune_metric(struct warmup *warmup, size_t n_steps);

#endif
