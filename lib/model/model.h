/* The one interface through which tools reach every kind of model. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "base/random.h"
#include "infer/target.h"
#include "io/header.h"

struct model;

/* A "row" is a value for each of the model's variables. Workspaces are the target's. */
struct model_methods {
    /* The row for a point of the target, drawing whatever the target has integrated out. */
    void (*complete)(void *workspace, const double *x, struct random *random, double *row);

    /* The reverse. Where the row is NaN, x keeps its value. Fails on a value outside its support.
     */
    bool (*locate)(void *workspace, const double *row, double *x, struct status *status);

    /* These two need a model made for PURPOSE_PRIOR. A response has n_responses values. */
    void (*draw_prior)(void *workspace, struct random *random, double *row);
    void (*simulate)(void *workspace, const double *row, struct random *random, double *response);

    /* Note whatever the draws of one variable show to be wrong with the model's own choices. */
    void (*review)(const struct model *model, size_t variable, double q5, double q95,
                   const struct status *status);
};

struct model {
    const struct model_methods *methods;
    struct header description; /* all that is needed to rebuild it */
    struct strings columns;    /* of the data, that it uses */
    struct strings variables;
    size_t n_main;        /* the leading variables; the rest are effects and latent values */
    size_t n_responses;   /* rows times columns */
    bool has_evidence;    /* all priors are proper, and none was scaled to the data */
    struct target target; /* its density has all its constants */
};

enum purpose {
    PURPOSE_POSTERIOR,
    PURPOSE_PLAIN_POSTERIOR, /* the same, by rows, with a coordinate for each parameter */
    PURPOSE_PRIOR            /* the target then serves only to make workspaces */
};

#endif
