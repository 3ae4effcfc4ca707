/* The methods of fitting that work on any model's target. */
#ifndef FLOW_FIT_APPROXIMATE_H
#define FLOW_FIT_APPROXIMATE_H

#include "flow/fit/fit.h"
#include "infer/mode/laplace.h"

fit_function fit_grid, fit_map, fit_laplace, fit_pathfinder, fit_meanfield, fit_fullrank, fit_ep;

/* Laplace's approximation with the BIC; and split, with tails to suit the dimension. */
fit_function fit_laplace_and_bic, fit_split_student;

/* The modes of a model that fit_model has built with this plan, found once. NULL if no point
 * with a density is found. */
const struct mode_set *fit_modes(struct fit_job *job, enum plan_kind plan, struct status *status);

#endif
