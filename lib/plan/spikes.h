/* Priors with heavy tails that are much narrower than what the data allow. Where the two disagree,
 * each can hold a mode, and the prior's may be far too narrow for a search to come upon. */
#ifndef PLAN_SPIKES_H
#define PLAN_SPIKES_H

#include "plan/plan.h"

/* Mark them, for a plan that was built at a mode. If there are any, return the values that the
 * coefficients would take without them; the plan should then be built again, and its population's
 * coordinates may have any scale. */
const double *spikes_find(const struct plan *plan);

/* Set the population's values for the k-th start of a search. The first is on the data's side of
 * every spike, the second is on all the spikes, and the rest are mixed. */
void spikes_guess(struct plan_state *work, size_t k, struct random *random);

#endif
