/* The predictive density of rows that a fit has not seen. */
#ifndef FLOW_LOO_HELDOUT_H
#define FLOW_LOO_HELDOUT_H

#include "flow/refit.h"
#include "model/recall.h"

struct heldout {
    struct recall *recall; /* of the fit */
    const struct refit *fit;
    uint64_t key;
    const struct table *table;
    const size_t *units; /* for each of its rows, as in struct fold; or NULL */
};

/* Set both for each row of the table, as struct fold describes them. */
bool heldout_score(const struct heldout *heldout, double *elpd, double *mcse,
                   struct status *status);

/* The log likelihoods of the loaded draw, with weights and Jacobians. */
void weighted_log_lik(const struct model *model, void *workspace, enum quantity quantity,
                      double *out);

/* Add more terms to sums, all as logs. NaN, as where a row has no distribution, adds nothing. */
void log_accumulate(size_t n, const double *logs, double *log_sums);

#endif
