/* The stage of an edit that gives draws new weights, or resamples them by their weights. */
#ifndef FLOW_FILTER_REWEIGHT_H
#define FLOW_FILTER_REWEIGHT_H

#include "flow/filter/edit.h"

/* The paths are read twice, so they must be a spool's. */
bool reweight_draws(struct arena *arena, const struct edit *edit, const struct strings *paths,
                    FILE *out, struct status *status);

#endif
