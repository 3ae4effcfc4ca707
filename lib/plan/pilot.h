/* A search of a graph's posterior before it is sampled. It finds where that is and how wide, so
 * that the target's coordinates can be made nearly standard normal. Nothing that it finds changes
 * the posterior. */
#ifndef PLAN_PILOT_H
#define PLAN_PILOT_H

#include "plan/plan.h"

enum pilot_outcome {
    PILOT_FOUND,
    PILOT_REFUSED, /* the status says why */

    /* These are failures of the linear part. */
    PILOT_NO_DENSITY,
    PILOT_SINGULAR,
    PILOT_UNBOUNDED, /* flat priors let coefficients run away */
    PILOT_EXACT_FIT,
    PILOT_DOUBTFUL /* only if the plan has a fallback */
};

/* Complete an attached plan, and leave the graph's start at the mode. `guide` is NULL, or a row to
 * start from in place of any search. */
enum pilot_outcome pilot_run(struct plan *plan, const double *guide, struct status *status);

/* For a plan whose parameters all have guesses, after a change to its priors or its start: build it
 * again at the nearest mode, or just at the start. */
enum pilot_outcome pilot_follow(struct plan *plan);
void pilot_recentre(struct plan *plan);

#endif
