/* From an approximation to draws: Pareto-smoothed importance resampling, and when to trust it. */
#ifndef FLOW_CORRECT_H
#define FLOW_CORRECT_H

#include "flow/fit.h"
#include "infer/peak.h"

/* Complete a fit that has its model with draws from the mixture. Unless the options say `raw` they
 * are corrected, and the evidence is replaced by the weights' estimate. If that cannot be trusted
 * they stay raw, with a note; or under `strict` the outcome is FIT_UNSUITED. An infinite
 * ELBO asks for the draws' estimate. */
enum fit_outcome fit_correct(struct fit_job *job, struct blend mixture, const struct survey *survey,
                             struct random *random, struct fit *fit, struct status *status);

#endif
