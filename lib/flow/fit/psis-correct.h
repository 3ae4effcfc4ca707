/* From an approximation to draws: Pareto-smoothed importance resampling, and when to trust it. */
#ifndef FLOW_FIT_PSIS_CORRECT_H
#define FLOW_FIT_PSIS_CORRECT_H

#include "flow/fit/fit.h"
#include "infer/mcmc/sampler.h"
#include "infer/mode/laplace.h"

/* Complete a fit that has its model with draws from the mixture. Unless the options say `raw` they
 * are corrected, and the evidence is replaced by the weights' estimate. If that cannot be trusted
 * they stay raw, with a note; or under `strict` the outcome is FIT_UNSUITED. An infinite
 * ELBO asks for the draws' estimate. */
enum fit_outcome fit_correct(struct fit_job *job, struct mvt_mixture mixture,
                             const struct mode_set *modes, struct random *random, struct fit *fit,
                             struct status *status);

/* Counts the points of a chain on the target that lie where none of the weighed draws reached. */
struct scout {
    const struct target *target;
    size_t (*count_unseen)(const void *context, struct arena *scratch, const struct trace *trace,
                           size_t n_points);
    const void *context;
};

/* Why `count` draws that are worth `ess` cannot stand for the posterior, whatever their k; or NULL.
 */
const char *fit_find_shortfall(const struct fit_job *job, size_t count, double ess,
                               const struct scout *scout, struct random *random);

void fit_note_flaw(const struct fit_job *job, const char *flaw, const struct status *status);

#endif
