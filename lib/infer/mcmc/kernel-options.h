/* What the user may fix of a Markov kernel. */
#ifndef INFER_MCMC_KERNEL_OPTIONS_H
#define INFER_MCMC_KERNEL_OPTIONS_H

#include "infer/transform/metric.h"

enum { KERNEL_MOST_LEAPFROGS = 1 << 20 };

/* Zero leaves each of these to the kernel. */
struct kernel_options {
    double step;                 /* in units of the metric; a given one is never tuned */
    double acceptance;           /* to tune the step for */
    const struct metric *metric; /* the identity by default */
    size_t n_leapfrogs;          /* hmc: in each path */
    size_t max_depth;            /* nuts: doublings of a path */

    /* For kernels that see a batch of the rows at a time. */
    size_t batch; /* rows, rounded up to whole blocks */
    double decay; /* sgld: the squared step falls as this power of the time */
    const struct control_variates *control_variates; /* see infer/mcmc/control-variates.h; its
                                                        batches are then the ones used */
};

#endif
