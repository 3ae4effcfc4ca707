/* The methods of fitting that rest on a model's algebra, not only on its density. */
#ifndef FLOW_FIT_EXACT_H
#define FLOW_FIT_EXACT_H

#include "flow/fit/fit.h"

fit_function fit_exact, fit_cavi, fit_bootstrap;

/* Give a fit its state, and a copy of the model that only describes the stream and makes the
 * method's own workspaces. */
void fit_adopt(struct arena *arena, struct fit *fit, const struct model *model, const void *state,
               void *(*workspace_new)(const void *state, struct arena *arena));

#endif
