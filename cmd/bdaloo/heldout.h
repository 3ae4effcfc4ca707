/* The predictive density of rows that a fit has not seen. */
#ifndef BDALOO_HELDOUT_H
#define BDALOO_HELDOUT_H

#include "bdaloo/training.h"

/* Past this Monte Carlo error, few draws carry a density. */
#define HELDOUT_ROUGH 0.1

struct heldout {
    size_t n_rows;
    const size_t *rows;  /* indices into the replay's observations */
    const size_t *units; /* or NULL; neighbours with equal values are predicted jointly */

    /* For each row, the log predictive density with the row's weight as a power and with its
     * Jacobian, and the Monte Carlo error. A unit's joint density stands at its first row, and 0
     * at the others. What the fit lacks, such as a new group's effects, is integrated over. */
    double *elpd, *mcse;
};

/* Fill in the arrays from the draws of the fit. */
bool heldout_score(const struct training *training, const struct heldout *heldout,
                   struct status *status);

/* Then mend the roughest densities by ratios of evidence. Each becomes that of its unit given all
 * the fitted rows and no others, which for dependent rows may be another question. */
void heldout_mend(const struct training *training, const struct heldout *heldout);

/* How many rows from this one on are in its unit. */
size_t heldout_unit_length(const struct heldout *heldout, size_t first);

/* Add more terms to sums, all as logs. NaN, as where a row has no distribution, adds nothing. */
void log_accumulate(size_t n, const double *logs, double *log_sums);

#endif
