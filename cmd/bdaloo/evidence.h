/* Marginal likelihoods, and the Bayes factors and model probabilities that follow from them. */
#ifndef BDALOO_EVIDENCE_H
#define BDALOO_EVIDENCE_H

#include "flow/fitted-draws.h"
#include "io/report.h"

struct evidence {
    const char *name;
    const char *method;
    double log_evidence; /* of the response as it is in the data, whatever the model's scale */
    double error;        /* 0 if it is not by Monte Carlo */
    uint64_t fingerprint;
    bool discrete;
};

/* For a replay that has been read into `scratch`. Fails under priors that give evidence no meaning.
 */
bool evidence_find(struct arena *arena, struct arena *scratch, struct fitted_draws *fitted,
                   struct evidence *evidence, struct status *status);

/* A line for each model, best first. Fails unless all describe the same responses. */
bool evidence_compare(size_t n_models, struct evidence *models, struct report *report,
                      struct status *status);

#endif
