/* The fit of one simulated table, and what it shows. */
#ifndef BDACALIBRATE_REPLICATE_H
#define BDACALIBRATE_REPLICATE_H

#include "bdacalibrate/calibrate.h"

struct replicate {
    const struct study *study;
    struct model_request request; /* with the simulated table */
    const struct strings *variables;
    struct random *random;
    size_t threads;
};

/* Fill in N_SHOWN values for each variable, of which the truth is already there. They are NaN where
 * the fit lacks it. *trouble is as for a task. */
bool replicate_fit(struct arena *arena, const struct replicate *replicate, double *values,
                   const char **trouble, struct status *status);

#endif
