/* A fit as a stream of draws, or as a table. A failed write shows in ferror(out). */
#ifndef FLOW_FIT_OUTPUT_H
#define FLOW_FIT_OUTPUT_H

#include "flow/fit/fit.h"
#include "io/report.h"

/* Columns with one value, to go before the model's variables. */
struct fixed_values {
    struct strings names;
    double *values;
};

/* `source` says where the data are. */
void fit_write(FILE *out, const struct fit_job *job, const struct fit *fit,
               const struct fixed_values *fixed, const struct header *source,
               const struct status *status);

/* A row for each variable, with a further column for each of these percentages. */
struct report fit_report(const struct fit_job *job, const struct fit *fit,
                         const struct fixed_values *fixed, size_t n_percents,
                         const double *percents);

/* n of the draws, evenly spread, as a column for each of the first n_variables. The model's
 * definitions follow its variables. */
double *fit_gather(struct arena *arena, const struct fit *fit, size_t n, size_t n_variables,
                   uint64_t key);

/* Note whatever the fit shows to be wrong with the model's own choices. */
void fit_review(const struct fit *fit, const struct status *status);

#endif
