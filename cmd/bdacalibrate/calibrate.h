/* Simulate data, fit them, and count: simulation-based calibration (Talts and others 2018) if the
 * parameters come from the prior, and a frequentist's study if they are fixed. */
#ifndef BDACALIBRATE_CALIBRATE_H
#define BDACALIBRATE_CALIBRATE_H

#include "flow/fit/methods.h"
#include "flow/sample/methods.h"
#include "io/report.h"
#include "io/shard.h"

enum { STUDY_MOST_SIZES = 100, STUDY_MOST_ROWS = 10000000, STUDY_MOST_RESULTS = 10000000 };

/* What makes the data. With zeros, that is the fitted model and its prior. */
struct generating {
    struct statements statements; /* a whole model; or only priors, to replace the fitted one's */
    const char *family, *link;
    struct strings truths; /* lists of PATTERN=VALUE */
};

struct study {
    struct model_request request; /* to be fitted; the response in its table is only a pattern */
    struct generating generating;
    struct strings variables; /* lists of patterns; if none, the main ones */
    size_t n_sizes, *sizes;   /* if none, the table's own rows */
    size_t n_replicates;      /* at each size */

    const struct fit_method *fit_method; /* or NULL, to sample */
    struct fit_options fit;
    struct sample_request sample;

    double level;   /* of the central intervals */
    bool by_median; /* estimate by that, and not by the mean */
    uint64_t seed;  /* the data depend on this, but not on how they are fitted */
    size_t threads;
    struct shards shards;
};

/* What the fit of one replicate shows of one variable. */
enum showing {
    SHOWN_TRUTH,
    SHOWN_ESTIMATE,
    SHOWN_SD,
    SHOWN_LOWER,
    SHOWN_UPPER,
    SHOWN_PIT,
    N_SHOWN
};

/* The replicates of one size. Each has N_SHOWN values for each variable in turn. */
struct experiment {
    size_t n_rows;
    struct strings variables;
    const struct task_result *replicates;
};

static inline size_t study_n_experiments(const struct study *study)
{
    return MAX(study->n_sizes, 1);
}

/* An experiment for each size, with a note of refits that failed or are in doubt. NULL on failure,
 * and for a shard, as with tasks_run. */
const struct experiment *study_run(struct arena *arena, struct study *study, struct status *status);

struct replicate_estimate {
    double value, error; /* Monte Carlo */
};

/* Over the replicates that have the variable. */
struct tally {
    size_t count;
    double truth; /* NaN unless it is fixed */
    struct replicate_estimate coverage, width, bias, risk, sd_posterior, sd_estimate;
    double contraction; /* the share of the truths' variance that the estimates explain */

    /* Standard normal if the ranks are uniform: from their first two Legendre polynomials. */
    double tilt, bow;
    double p_value; /* of uniform ranks; but of enough coverage if the study has truths */
};

struct tally study_tally(const struct study *study, const struct experiment *experiment,
                         size_t variable);

/* A row for each variable and size. Returns what a check should object to, or NULL. */
const char *study_report(const struct study *study, const struct experiment *experiments,
                         struct report *report);

/* A row for each replicate too. */
void study_report_replicates(const struct study *study, const struct experiment *experiments,
                             struct report *report);

#endif
