/* The methods that run independent Markov chains. */
#ifndef FLOW_SAMPLE_CHAINS_H
#define FLOW_SAMPLE_CHAINS_H

#include "flow/sample/methods.h"

sample_function sample_by_nuts;

/* For a method that names its kernel. */
sample_function sample_by_kernel;

/* Likewise for the kernels that see a batch of the rows at a time. */
sample_function sample_by_sgld, sample_by_subsample;

/* What those share: run the method's kernel on a target with the coordinates of the model's.
 * `cost` names the column of evaluations. */
bool sample_chains(struct arena *arena, const struct sample_request *request,
                   const struct target *target, const char *cost, struct sample *sample,
                   struct status *status);

#endif
