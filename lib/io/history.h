/* What a filter must tell the header, so that all it says stays true. */
#ifndef IO_HISTORY_H
#define IO_HISTORY_H

#include "io/header.h"

#include <stdint.h>

/* The key for a step's random numbers, from the stream's own keys, its seeds and its steps. */
uint64_t history_key(const struct header *header);

/* The draws are no longer those of their target. */
void history_alter(struct header *header);

/* They are a mixture of fits to imputed data, of which the header describes the first. */
void history_pool(struct header *header, size_t n_fits);

/* They have new importance weights, with this Pareto k and effective number. */
void history_reweigh(struct header *header, double pareto_k, double ess);

/* The columns are no longer those of the model. */
void history_drop_model(struct header *header);

/* Remove embedded data. */
void history_strip(struct header *header);

/* Variables have been made beside the earlier ones, left out, or overwritten or renamed. Each drops
 * the model if that would now take something else for one of its own. */
void history_add(struct header *header, const struct strings *names, const struct strings *earlier,
                 const struct status *status);
void history_omit(struct header *header, const struct strings *names);
void history_change(struct header *header, const struct strings *names,
                    const struct status *status);

#endif
