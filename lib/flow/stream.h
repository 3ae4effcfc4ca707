/* Writes chains of draws as a stream, making the rows on threads and never holding them all. */
#ifndef FLOW_STREAM_H
#define FLOW_STREAM_H

#include "base/random.h"
#include "calc/definitions.h"
#include "io/draws.h"
#include "model/model.h"

struct stream_job {
    const struct model *model;
    const struct header *header;
    size_t first_chain, n_chains, n_draws; /* chains count from 1; n_draws is for each */
    struct strings leading;                /* columns before the model's variables */
    uint64_t key;
    size_t threads;

    /* Fill in the leading columns and the variables of one draw; chain and draw count from 0. The
     * workspace is the model's. The random stream depends only on the key and on which draw it is.
     */
    void (*make_row)(void *context, void *workspace, size_t chain, size_t draw,
                     struct random *random, double *row);
    void *context;

    /* For rows made from other draws: their chains, in place of first_chain and n_draws. Such rows
     * have only the leading columns. */
    const struct draws_chain *chains;
};

/* The key of a run's random streams, from its seed, its method and all that describes the model. */
uint64_t stream_key(const struct model *model, const char *method, uint64_t seed);

/* A header that starts with the model's description and with the source of its data. */
struct header stream_header(struct arena *arena, const struct model *model,
                            const struct header *source);

/* Add a number with the digits of a draw, unless it is NaN. */
void stream_add_estimate(struct header *header, const char *key, double value);

/* The columns of the model's definitions, which were checked when it was built. */
struct extension stream_extension(struct arena *arena, const struct model *model);

/* The model's variables, and then its definitions. */
struct strings stream_names(struct arena *arena, const struct model *model);

/* A failed write shows in ferror(out). */
void stream_write(FILE *out, const struct stream_job *job, const struct status *status);

#endif
