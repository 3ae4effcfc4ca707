/* A Markov chain of one of the kernels, and its tuning. */
#ifndef INFER_MCMC_WALK_H
#define INFER_MCMC_WALK_H

#include "infer/mcmc/kernel.h"
#include "infer/mcmc/warmup.h"

struct walk {
    struct subtarget *subtarget; /* whose point is where the walk starts, and what it shows */
    struct reparam *reparam;     /* the kernel's coordinates; or NULL for the subtarget's own */
    struct random *random;
    struct kernel *kernel;
    struct position position;
    bool fits_metric;
};

/* With the first three members set. The reparameterisation is dropped if the kernel must do without
 * it. False if there is no density at the start. */
bool walk_start(struct arena *arena, struct walk *walk, const struct kernel_type *type,
                const struct kernel_options *options);

/* Tune whatever the kernel's options do not give. */
void walk_warm_up(struct walk *walk, const struct warmup_options *options);

/* Make `count` steps, and report their mean acceptance and all their evaluations and trouble. */
struct move walk_advance(struct walk *walk, size_t count);

/* Set the subtarget's point to where the walk is, and return the target's log density there; and
 * the reverse. */
double walk_show(struct walk *walk);
void walk_take_point(struct walk *walk);

#endif
