/* What a normal over a target's coordinates says of the model's variables, without draws. */
#ifndef FLOW_FIT_MARGINALS_H
#define FLOW_FIT_MARGINALS_H

#include "flow/fit/fit.h"
#include "infer/mvt.h"

/* Each variable's variance at a fixed point, from so many draws of what the target integrates out.
 */
double *conditional_variances(struct arena *arena, const struct model *model, const double *x,
                              size_t n_draws);

/* It belongs to one thread. NULL if the mvt has more than MVT_MOST_DENSE dimensions. */
struct marginals *marginals_new(struct arena *arena, const struct model *model,
                                const struct mvt *mvt);

/* By the delta method. */
double marginals_rough_sd(const struct marginals *marginals, size_t variable);

/* These are exact for a variable that is a monotone function of one direction, such as a
 * coefficient or a scale. For any other, or for NULL, they are false and NaN. */
bool marginals_summarize(struct marginals *marginals, size_t variable, struct fit_summary *summary);
double marginals_quantile(struct marginals *marginals, size_t variable, double p);

#endif
