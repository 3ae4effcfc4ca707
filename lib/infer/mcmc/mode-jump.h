/* Sampling across separate modes (Pompe, Holmes and Latuszynski 2020).
 *
 * The target is split into a component for each mode, which add up to it. A chain is tuned on each,
 * and one of them is current. A jump takes its point, in the coordinates where its component is
 * nearly standard normal, to the same place in another's, and is accepted by Metropolis and
 * Hastings's rule. So the proportions are exact, however poor the estimates of the masses are. */
#ifndef INFER_MCMC_MODE_JUMP_H
#define INFER_MCMC_MODE_JUMP_H

#include "infer/mcmc/chain.h"

/* The target times the share of a mixture's density that is its mvt k's. Both are borrowed. */
const struct target *target_component(struct arena *arena, const struct target *target,
                                      const struct mvt_mixture *mixture, size_t k);

/* The log of that share. `scratch` has room for a point. */
double component_log_share(const struct mvt_mixture *mixture, size_t k, const double *x,
                           double *scratch);

struct jumper;

/* Between chains that have been tuned, and whose metrics no longer change. Each has a
 * reparameterisation here, even if its kernel does without.
 */
struct jumper *jumper_new(struct arena *arena, size_t count, struct chain *chains,
                          struct reparam *const *reparams);

/* Learn where chain k's component lies, and its mass, from n of its points as rows and its log
 * density at each. Call this for each chain in turn. */
void jumper_learn(struct jumper *jumper, size_t k, size_t n, const double *points,
                  const double *log_densities);

/* Try to leave chain k, whose subtarget has its point, with this log density. Returns the chain
 * whose subtarget has the point now. */
size_t jumper_jump(struct jumper *jumper, size_t k, double log_density, struct random *random);

#endif
