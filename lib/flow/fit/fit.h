/* Posteriors without Markov chains: what a method is given, and what it returns. */
#ifndef FLOW_FIT_FIT_H
#define FLOW_FIT_FIT_H

#include "model/request.h"

enum { FIT_MOST_DRAWS = 100000000, FIT_MOST_PATHS = 1000 };

struct fit_options {
    size_t n_draws;
    uint64_t seed;
    size_t threads;
    bool raw;           /* leave an approximation uncorrected */
    bool strict;        /* one that cannot be corrected is unsuited */
    bool summary;       /* the fit is to be summarised, not written */
    bool evidence_only; /* only log_evidence or elbo is wanted */

    /* Each of these serves only some methods. */
    double df; /* infinite for a normal */
    bool split, by_score;
    size_t batch, n_paths, n_points;
};

struct fit_job {
    struct arena *arena;          /* lasts as long as the fit does */
    struct model_request request; /* with its table; the plan is fit_model's to set */
    struct fit_options options;
    const struct model *models[PLAN_NONE + 1]; /* those that fit_model has built */
    const struct mode_set *modes[PLAN_NONE];   /* theirs, once they are known */
};

struct fit_summary {
    double mean, median, sd, mode, q5, q95; /* NaN where there is none */
};

/* A method gets one whose numbers are NaN and whose comments are empty. */
struct fit {
    /* It names the variables and describes the stream. If its target has no workspace_new, `draw`
     * gets no workspace. */
    const struct model *model;
    const void *state; /* the method's own */

    /* Fill in the leading columns, and then the model's variables, for one of n_draws draws. Called
     * from several threads, each with its own workspace of the model's target. */
    void (*draw)(const void *state, void *workspace, size_t draw, struct random *random,
                 double *row);
    struct strings leading;
    size_t n_draws; /* the options', unless the method changes it */

    /* Summarise one of the model's variables without draws. Where this is NULL or returns false,
     * draws are summarised. */
    bool (*summarize)(const void *state, size_t variable, struct fit_summary *summary);

    /* Likewise for any other quantile, which is NaN if it takes draws. */
    double (*quantile)(const void *state, size_t variable, double p);

    /* NULL, or for each variable: those that are not NaN replace the moments of the draws. */
    const double *means, *sds;

    bool approximate;       /* the draws are not the posterior's */
    struct header comments; /* for the stream, such as `posterior`, once for each closed form */

    /* The first two are reported only if the model has evidence. */
    double log_evidence, elbo, pareto_k;
};

/* In both of the last two, the status says why. Only FIT_UNSUITED lets the default method go on. */
enum fit_outcome { FIT_DONE, FIT_UNSUITED, FIT_FAILED };

#define UNSUITED(status, ...) (status_set(status, STATUS_FAILED, __VA_ARGS__), FIT_UNSUITED)

typedef enum fit_outcome fit_function(struct fit_job *job, struct fit *fit, struct status *status);

/* The job's model with a plan, built once. Only the first to be built makes notes. */
const struct model *fit_model(struct fit_job *job, enum plan_kind plan, struct status *status);

/* Random numbers for the work of fitting, independent of those that `draw` gets. */
struct random fit_random(const struct fit_job *job, const struct model *model, const char *method);

#endif
