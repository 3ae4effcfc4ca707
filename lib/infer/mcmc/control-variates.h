/* Batches of a target's rows, and control variates for them: the Taylor expansion of each batch's
 * log likelihood about an anchor. Near a mode, what those leave to be estimated from a sample of
 * the batches shrinks as the rows grow in number. */
#ifndef INFER_MCMC_CONTROL_VARIATES_H
#define INFER_MCMC_CONTROL_VARIATES_H

#include "infer/mvt.h"

/* How many batches have about this many rows each, in whole blocks, or for 0 the usual number.
 * At least 1. */
size_t batches_count(const struct target *target, size_t rows);

static inline struct batch batch_of(size_t index, size_t n_batches)
{
    return (struct batch){index, .skip = n_batches - 1};
}

size_t batch_rows(const struct target *target, struct batch batch);

/* Arrays have an item for each batch, and a last one for all the rows. */
struct control_variates {
    size_t dimension, n_batches;
    const double *anchor;
    double *values, *gradients;
    double *hessians; /* or NULL */
};

/* Expand about an mvt's centre, to order 1 or 2. There are fewer batches than were asked for if
 * they would take too much memory. NULL if even one would, or if the density is not smooth. */
struct control_variates *control_variates_new(struct arena *arena, const struct target *target,
                                              const struct mvt *mvt, size_t n_batches, int order,
                                              size_t threads);

/* The expansion for a batch, or for the index n_batches, at anchor + offset. */
double control_variates_value(const struct control_variates *control_variates, size_t index,
                              const double *offset);

#endif
