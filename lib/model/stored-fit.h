/* From a stream of draws back to its model and its data.
 *
 * A model is rebuilt from its description: `model` entries are its own statements, `prior` entries
 * are taken as if from -p, and `family`, `link`, `kind` and `setting` as in a request. The rest is
 * for the model to read from request->stored, `default-prior` included. It must describe itself
 * with the same `data-fingerprint` when it sees the same values. */
#ifndef MODEL_STORED_FIT_H
#define MODEL_STORED_FIT_H

#include "io/draws.h"
#include "io/table.h"
#include "model/model.h"

/* What a stream's `target` says was sampled, as bits. */
enum sampled {
    SAMPLED_POSTERIOR = 1,
    SAMPLED_APPROXIMATION = 2,
    SAMPLED_PRIOR = 4,
    SAMPLED_TEMPERED = 8,
    SAMPLED_ALTERED = 16,
    SAMPLED_ANY = 31
};

/* Start with zeros but for the first part, call stored_fit_open, and end with stored_fit_close. */
struct stored_fit {
    const char *data_path; /* from -d, or NULL */
    enum groups groups;
    struct strings priors; /* statements that replace the stored priors of the same names */

    struct arena *arena;
    const char *name; /* of the draws' file */
    const struct header *header;
    enum sampled sampled;
    struct table *table; /* NULL until the data are needed */
};

/* Fails if the draws have no model, or if what was sampled is not among `accepted`. */
bool stored_fit_open(struct stored_fit *stored_fit, struct arena *arena, const struct draws *draws,
                     unsigned accepted, struct status *status);
void stored_fit_close(struct stored_fit *stored_fit);

/* Fill in what the stream says of a request: the statements, family, link, kind and settings. */
struct model_request;
bool stored_fit_request(const struct stored_fit *stored_fit, struct model_request *request,
                        struct status *status);

/* The stored model on its own data, whose values must not have changed. */
struct model *stored_fit_rebuild(struct stored_fit *stored_fit, enum plan_kind plan,
                                 struct status *status);

/* The same with no plan, to predict and score rows. */
struct model *stored_fit_model(struct stored_fit *stored_fit, struct status *status);

/* That, as leaving out one row at a time wants it: see model->leave_out. */
struct model *stored_fit_left_out(struct stored_fit *stored_fit, struct status *status);

/* Or with the effects that it had, whatever new rows get, for a forecast to go on from. */
const struct model *stored_fit_past(struct stored_fit *stored_fit, struct status *status);

/* Whether a model has seen the values that a header describes. */
bool stored_fit_has_fingerprint(const struct model *model, const struct header *header);

/* Give new rows the fit's single -v values that they lack, but never its responses. */
bool stored_fit_add_constants(const struct stored_fit *stored_fit, struct table *table,
                              struct status *status);

/* The same model on other rows; see model_request for `predicting`. It has the same variables,
 * but for any last ones that belong to the fit's own rows. */
struct model *stored_fit_model_on(struct stored_fit *stored_fit, const struct table *table,
                                  bool predicting, struct status *status);

/* Its posterior given other rows, with the stored priors, levels and bases. */
struct model *stored_fit_posterior_on(struct stored_fit *stored_fit, const struct table *table,
                                      struct status *status);

/* The same statements on some rows of stored_fit->table (see observations.positions), with default
 * priors, levels and bases from those rows alone. `refit` is opened in the arena as if on draws of
 * the result, so that it can score other rows; close it even after a failure. After
 * stored_fit_model, several threads may call this at once. */
struct model *stored_fit_refit(struct arena *arena, const struct stored_fit *stored_fit,
                               size_t n_rows, const size_t *positions, struct stored_fit *refit,
                               struct status *status);

/* The draws as the model's rows, one after another. Fails if one of its variables is missing. */
const double *stored_fit_rows(struct arena *arena, const struct model *model,
                              const struct draws *draws, struct status *status);

#endif
