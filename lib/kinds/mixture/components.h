/* A draw, read back from its row: the workspace of a mixture model. */
#ifndef KINDS_MIXTURE_COMPONENTS_H
#define KINDS_MIXTURE_COMPONENTS_H

#include "kinds/mixture/parts.h"

enum { MOST_PIECES = 40 };

/* The draw as a finite mixture. The first n_stored are the row's clusters, and any others stand for
 * the weight that a process leaves. */
struct components {
    const struct mixture *mixture;
    struct urn urn;
    size_t count, n_stored;
    struct cluster **clusters;
    double *row; /* a copy of the last that was loaded */
    double *weights, *shares;
    double *arguments; /* see components_arguments */
};

struct components *components_new(struct arena *arena, const struct mixture *mixture);

/* Break the weight that is left into at most n_pieces, from 1 to MOST_PIECES, with parameters from
 * the prior. The last is widened. One piece gives the predictive density with least noise, but
 * only many say which rows share a cluster. */
void components_load(struct components *components, const double *row, size_t n_pieces,
                     uint64_t key);

/* Of a component's distribution in one column, the mean first. */
static inline double *components_arguments(const struct components *components, size_t component,
                                           size_t column)
{
    return components->arguments + 2 * (component * components->mixture->n_measures + column);
}

/* The model's methods that take such a workspace. */
void components_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                         struct random *random, double *out);
void components_cdf(void *workspace, size_t first, size_t count, const double *at, double *out);
double components_log_prior(void *workspace, double *parts);
void components_draw_prior(void *workspace, struct random *random, double *row);
void components_simulate(void *workspace, const double *row, struct random *random,
                         double *response);

#endif
