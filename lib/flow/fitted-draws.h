/* The draws of a stream, run again through their model. */
#ifndef FLOW_FITTED_DRAWS_H
#define FLOW_FITTED_DRAWS_H

#include "model/stored-fit.h"

/* Start with zeros but for the first part, and end with stored_fit_close(&fitted->stored_fit). */
struct fitted_draws {
    struct stored_fit stored_fit; /* as it wants to be started */
    bool partial, passes_on;      /* as in draws_options */
    uint64_t seed;                /* counts only if --seed was given */
    size_t threads;

    struct draws draws;
    uint64_t key;   /* of the random streams: from the draws' own, their steps, and the tool */
    uint64_t noise; /* tells apart the simulated responses of different rows; may be 0 */
    const struct model *model;
    const double *rows; /* the draws, as the model takes them */
};

/* Fails unless they are unweighted draws of this kind of model. */
bool fitted_draws_require_kind(const struct fitted_draws *fitted, const char *kind,
                               struct status *status);

/* Say so if the draws are not of the posterior, as a table cannot. */
void fitted_draws_note_target(const struct fitted_draws *fitted, const struct status *status);

/* Use a model from fitted->stored_fit. False if it is NULL, or if the draws lack a variable. */
bool fitted_draws_use(struct fitted_draws *fitted, const struct model *model,
                      struct status *status);

/* Fails if that model has only priors. */
bool fitted_draws_has_response(const struct fitted_draws *fitted, struct status *status);

/* Load a draw, and return a random stream that belongs to it and to this `part` of the work. */
struct random fitted_draws_load(const struct fitted_draws *fitted, void *workspace, size_t draw,
                                size_t part);

/* What turns a row's log likelihood, with its weight, into that of the response as it was given. */
double fitted_draws_log_jacobian(const struct observations *seen, size_t row);

/* Give the log likelihoods of some rows their Jacobians and weights; or find all, so completed, for
 * the draw that is loaded. */
void fitted_draws_weigh(const struct model *model, size_t first, size_t count, double *log_lik);
void fitted_draws_log_lik(const struct model *model, void *workspace, enum quantity quantity,
                          double *out);

/* One row's values of a quantity, for the loaded draw; means are conditional, as by `expect`.
 * `block` has room for BLOCK rows' values. */
void fitted_draws_evaluate_row(const struct model *model, void *workspace, enum quantity quantity,
                               size_t row, double *block, double *out);

/* A pass over the observations that holds all draws for only a few of them at a time. */
struct sweep {
    size_t width; /* values for each observation and draw */

    /* Compute them, as the model's `evaluate` does, for the draw that is loaded. */
    void (*fill)(void *context, void *workspace, size_t first, size_t count, struct random *random,
                 double *out);

    /* One thread's state; and its work on one observation, whose value k in each draw starts at
     * values + k * n_draws. They may be overwritten. */
    void *(*state_new)(void *context, struct arena *arena);
    void (*finish)(void *context, void *state, size_t observation, double *values);
    void *context;
};

void fitted_draws_sweep(const struct fitted_draws *fitted, const struct sweep *sweep,
                        const struct status *status);

#endif
