/* The slice steps that kernels are made of. */
#ifndef INFER_MCMC_SLICE_H
#define INFER_MCMC_SLICE_H

#include "infer/mcmc/kernel.h"

/* The evaluations that slice steps have made, and what came of them. */
struct slicing {
    size_t n_evaluations, n_widenings, n_narrowings;
};

/* Move along the kernel's velocity, from an interval as wide as its step. */
void slice_line(struct kernel *kernel, struct position *position, struct random *random,
                struct slicing *slicing);

struct move slice_move(const struct kernel *kernel, const struct slicing *slicing);

#endif
