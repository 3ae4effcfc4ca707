/* The state of a Gibbs sampler: which cluster holds each row, and all the parameters. */
#ifndef KINDS_MIXTURE_PARTITION_H
#define KINDS_MIXTURE_PARTITION_H

#include "kinds/mixture/parts.h"

/* The first n_occupied clusters have rows. After them come a finite mixture's empty components, or
 * one spare for a process, with parameters from the prior. */
struct partition {
    const struct mixture *mixture;
    struct random *random;
    struct urn urn;
    struct data_points data;     /* the mixture's, or a copy if they are rounded */
    struct intervals intervals;  /* likewise */
    size_t capacity, n_occupied; /* the list has one more than the capacity */
    struct cluster **clusters;
    struct cluster **homes; /* of each row */
    double rest;            /* the weight that the clusters leave */
    size_t n_sweeps;
    bool thorough;  /* it tries exchanges often */
    bool collapsed; /* an sd has fallen onto tied values */

    /* Work space. */
    struct cluster **trials;
    struct cluster **old_homes;
    uint32_t *rows;
    double *shares, *block, *by_row;
};

enum { PARTITION_TRIALS = 5, USUAL_WARMUP = 250 };

/* It has no clusters until it is started, from a rough clustering or from groups below the
 * capacity. */
struct partition *partition_new(struct arena *arena, const struct mixture *mixture,
                                struct random *random);
void partition_start(struct partition *partition);
void partition_start_from(struct partition *partition, const uint32_t *groups);

/* One iteration of the sampler, unless it has collapsed. */
void partition_sweep(struct partition *partition);

/* The clusters that a draw shows: all of a finite mixture's, or those that have rows. */
static inline size_t partition_count(const struct partition *partition)
{
    return mixture_is_finite(partition->mixture) ? partition->capacity : partition->n_occupied;
}

/* False, with the remedy, if the state is one that no draw should have. */
bool partition_check(const struct partition *partition, struct status *status);

/* Take a cluster that has lost its rows out of the occupied ones. It becomes the first after them.
 */
void partition_vacate(struct partition *partition, struct cluster *cluster);

/* Make the first cluster after the occupied ones empty, with parameters from the prior. */
void partition_renew_spare(struct partition *partition);

/* Put the rows of two clusters, which may be the same, in `rows`; and return their number. */
size_t partition_list(struct partition *partition, const struct cluster *one,
                      const struct cluster *other);

/* From collapsed.c: move each row in turn, with the means and the weights integrated out. Only the
 * homes are right afterwards. */
void partition_reseat(struct partition *partition);

/* From split.c: try to split a cluster, or to merge two. The weights are then out of date. */
void partition_split_or_merge(struct partition *partition);

/* Try to merge two clusters and split one, which may be the result. That is how a finite mixture
 * with no component to spare can leave a mode. */
void partition_exchange(struct partition *partition);

/* From gibbs.c: run the chains on threads, and call `keep` for each draw. Draws are counted from 0
 * over all chains. Fails if a draw does not pass partition_check. */
bool partition_run_chains(const struct mixture *mixture, const struct sampler_options *options,
                          void (*keep)(void *context, struct partition *partition, size_t draw),
                          void *context, struct status *status);

#endif
