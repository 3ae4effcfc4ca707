/* The stage of an edit that gives draws new weights, or resamples them by their weights. */
#ifndef BDADRAWS_REWEIGHT_H
#define BDADRAWS_REWEIGHT_H

#include "bdadraws/edit.h"

/* The paths are read twice, so they must be a spool's. */
bool reweight_draws(struct arena *arena, const struct edit *edit, const struct strings *paths,
                    FILE *out, struct status *status);

#endif
