/* What the tables of topics and of documents share. */
#ifndef KINDS_TOPICS_VIEW_H
#define KINDS_TOPICS_VIEW_H

#include "kinds/topics/parts.h"

/* Evenly spaced draws of a query, unpacked. */
struct viewer {
    const struct topics *topics;
    const struct topics_query *query;
    struct arena *arena;
    size_t n_draws, n_topics, n_shown;
    struct topic_counts **tallies;
    struct fold_in *folds;
    double *shares; /* of the tokens, on average */
};

/* Sums of the first two moments of beta distributions, which are the margins of a Dirichlet. */
struct beta_mixture {
    double mean, square;
};

static inline void beta_mixture_add(struct beta_mixture *mixture, double shape, double total)
{
    mixture->mean += shape / total;
    mixture->square += shape * (shape + 1) / (total * (total + 1));
}

/* Its mean and sd, as two cells. */
void report_beta_mixture(struct report *report, const struct beta_mixture *mixture, double count);

bool show_documents(struct report *report, const struct viewer *viewer, struct status *status);

#endif
