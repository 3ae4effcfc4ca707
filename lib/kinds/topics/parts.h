/* What the files of the topic model share. */
#ifndef KINDS_TOPICS_PARTS_H
#define KINDS_TOPICS_PARTS_H

#include "kinds/topics/fold.h"
#include "kinds/topics/method.h"
#include "kinds/topics/topics.h"

/* A row starts with the concentrations that the model has. A stick's then has these. */
enum { N_TOPICS = N_CONCENTRATIONS, N_OCCUPIED, N_STICK_VARIABLES };

enum { USUAL_TOP = 10 };

struct topics {
    struct model model;
    struct topic_prior prior;
    const struct topic_method *method;
    size_t n_draws, thin, n_warmup; /* 0 for the default */
    size_t n_top;
    struct sieve sieve;
    struct mentions mentions;
    struct corpus corpus; /* of the fitted rows */

    size_t weights_at, packed_at, packed_size;   /* the rest of a row */
    ptrdiff_t prior_positions[N_CONCENTRATIONS]; /* among model.priors */

    /* For new rows, the position in the corpus of each of mentions.documents, or -1; else NULL. */
    ptrdiff_t *fitted;
};

static inline size_t topics_n_concentrations(const struct topics *topics)
{
    return topics->prior.weighting == WEIGHTS_STICK ? N_CONCENTRATIONS : GAMMA;
}

bool topics_sample(const struct model *model, struct arena *arena,
                   const struct sampler_options *options, struct model_draws *draws,
                   struct status *status);

void *topics_workspace_new(const void *model, struct arena *arena);
void topics_load(void *workspace, const double *row, uint64_t key);
void topics_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                     struct random *random, double *out);
double topics_log_prior(void *workspace, double *parts);

/* Read a row's table of counts, and set a fold to its topics' means, for rows of those counts.
 * False if the row is damaged. */
bool topics_read_row(const struct topics *topics, const double *row,
                     struct topic_counts *topic_counts, struct fold_in *fold);

#endif
