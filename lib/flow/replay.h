/* The draws of a stream, run again through their model. */
#ifndef FLOW_REPLAY_H
#define FLOW_REPLAY_H

#include "model/stored-fit.h"

/* Start with zeros but for the first part, and end with recall_close(&replay->recall). */
struct replay {
    struct recall recall;    /* as it wants to be started */
    bool partial, passes_on; /* as in draws_options */
    uint64_t seed;           /* counts only if --seed was given */
    size_t threads;

    struct draws draws;
    uint64_t key;   /* of the random streams: from the draws' own, their steps, and the tool */
    uint64_t noise; /* tells apart the simulated responses of different rows; may be 0 */
    const struct model *model;
    const double *rows; /* the draws, as the model takes them */
};

/* Fails unless they are unweighted draws of this kind of model. */
bool replay_require_kind(const struct replay *replay, const char *kind, struct status *status);

/* Say so if the draws are not of the posterior, as a table cannot. */
void replay_note_target(const struct replay *replay, const struct status *status);

/* Use a model from replay->recall. False if it is NULL, or if the draws lack a variable. */
bool replay_use(struct replay *replay, const struct model *model, struct status *status);

/* Fails if that model has only priors. */
bool replay_has_response(const struct replay *replay, struct status *status);

/* Load a draw, and return a random stream that belongs to it and to this `part` of the work. */
struct random replay_load(const struct replay *replay, void *workspace, size_t draw, size_t part);

/* What turns a row's log likelihood, with its weight, into that of the response as it was given. */
double replay_log_jacobian(const struct observations *seen, size_t row);

/* Give the log likelihoods of some rows their Jacobians and weights; or find all, so completed, for
 * the draw that is loaded. */
void replay_weigh(const struct model *model, size_t first, size_t count, double *log_lik);
void replay_log_lik(const struct model *model, void *workspace, enum quantity quantity,
                    double *out);

/* One row's values of a quantity, for the loaded draw; means are conditional, as by `expect`.
 * `block` has room for BLOCK rows' values. */
void replay_evaluate_row(const struct model *model, void *workspace, enum quantity quantity,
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

void replay_sweep(const struct replay *replay, const struct sweep *sweep,
                  const struct status *status);

#endif
