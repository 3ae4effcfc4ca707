/* A stream's model, fitted again to some of its rows. */
#ifndef BDALOO_TRAINING_H
#define BDALOO_TRAINING_H

#include "flow/fitted-draws.h"
#include "flow/refit.h"

/* Start with zeros but for the first part. Rows are indices into the replay's observations. */
struct training {
    const struct fitted_draws *fitted; /* whose model is from stored_fit_model */
    uint64_t key;
    size_t threads;
    const struct stored_fit *like; /* whose default priors, levels and bases to keep; or NULL */

    const bool *held; /* for each row, whether it is left out */
    const struct model *model;
    struct refit fit;
    struct stored_fit stored_fit; /* as if of the new draws; close it even after a failure */
};

bool training_fit(struct arena *arena, struct training *training, const bool *held,
                  struct status *status);

/* For each of the replay's rows, whether it is among these. */
bool *training_mark(struct arena *arena, const struct fitted_draws *fitted, size_t n_rows,
                    const size_t *rows);

/* The table of some rows, which must be freed. */
struct table *training_table(const struct fitted_draws *fitted, size_t n_rows, const size_t *rows);

#endif
