/* Priors on population-level coefficients: single, joint, and on ordinal thresholds. */
#ifndef MODEL_REGRESSION_COEFFICIENT_H
#define MODEL_REGRESSION_COEFFICIENT_H

#include "model/regression/parts.h"

/* The pointer lasts until the next call. */
struct coefficient *add_coefficient(struct regression *regression, const char *name,
                                    struct form form, size_t pivot);

/* A given coefficient becomes a hyperparameter; a free one gets a prior on its form. */
bool set_coefficient_prior(struct regression *regression, struct coefficient *coefficient,
                           const struct prior *prior, bool given, struct guess guess, bool is_slope,
                           struct status *status);

/* Fails unless the prior is for one number, and allows any. */
bool is_unbounded_scalar(const struct prior *prior, const char *name, struct status *status);

/* Call this once all coefficients exist. */
bool add_joint_priors(struct regression *regression, struct status *status);

/* The likelihood sees an intercept and cut points that start at zero, so that the latent Gaussian
 * can shift all thresholds together with any group effects. A threshold is a cut point less the
 * intercept, as reported or at the predictors' means. name_thresholds adds the coefficients from
 * `first` on.
 */
void name_thresholds(struct regression *regression, const struct operand_source *mean);
bool add_thresholds(struct regression *regression, const struct operand_source *mean, size_t first,
                    const struct form *reported, const struct form *centred, double default_sd,
                    struct status *status);

#endif
