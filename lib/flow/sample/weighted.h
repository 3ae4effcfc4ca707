/* The methods that weigh, select or filter many points at once. */
#ifndef FLOW_SAMPLE_WEIGHTED_H
#define FLOW_SAMPLE_WEIGHTED_H

#include "flow/sample/methods.h"

sample_function sample_by_importance, sample_by_rejection, sample_by_smc, sample_by_ais;
sample_function sample_by_particles, sample_by_abc;

/* Give the sample these weights, smoothed in place. If they cannot be trusted it becomes an
 * approximation, with a note, and the result is false. */
bool sample_weigh(struct arena *arena, struct sample *sample, double *log_weights,
                  const char *remedy, const struct status *status);

#endif
