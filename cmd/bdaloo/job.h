/* What the parts of leave-one-out cross-validation share. */
#ifndef BDALOO_JOB_H
#define BDALOO_JOB_H

#include "bdaloo/loo.h"

#define LOW_K 0.5        /* below which importance weights have a variance */
#define SURE_K 0.35      /* below which a k is believed even if it is the best of many trials */
#define LARGE_P_WAIC 0.4 /* above which a variance of the log likelihood says little of elpd */

struct loo_job {
    struct arena *arena;
    struct fitted_draws *fitted;
    const struct loo_options *options;
    struct pointwise *result;
    const double *log_weights;    /* that make the draws the posterior's; or NULL */
    const double *powers;         /* the rows' weights, unless they count cases; or NULL */
    const double *further_powers; /* which the posterior has, but the scores do not; or NULL */
    size_t width;                 /* of `means`; 0 if they are not wanted */
    double *means;                /* point by point: what is predicted when it is left out */
};

static inline double loo_power(const struct loo_job *job, size_t point)
{
    return job->powers ? job->powers[point] : 1;
}

static inline double loo_log_jacobian(const struct loo_job *job, size_t point)
{
    const double *terms = job->fitted->model->observations.log_jacobian;
    return terms ? loo_power(job, point) * terms[point] : 0;
}

/* ROW of log_lik[ROW], or NULL for any other name. */
const char *loo_column_label(struct arena *arena, const char *name);

/* Score the observations of a replay's model, which are these points; NULL means all in order. */
void loo_sweep(struct loo_job *job, const struct fitted_draws *fitted, const size_t *points,
               const struct status *status);

/* Guess at all rows, and score the riskiest and a random sample; later, move the guesses by the
 * mean error of that sample. */
bool loo_subsample(struct loo_job *job, struct status *status);
void loo_correct_guesses(struct pointwise *result);

/* Fails unless the response has means whose errors can be measured. */
bool loo_check_metrics(const struct loo_job *job, struct status *status);
void loo_report_metrics(const struct loo_job *job);

/* Try moment matching on these points, in order, and stop once it no longer helps. */
void loo_match(struct loo_job *job, size_t n, const size_t *points, const struct status *status);

/* Moment matching, and then refits, for the points with a high k. Returns what tasks_run does. */
bool loo_repair(struct loo_job *job, struct status *status);

#endif
