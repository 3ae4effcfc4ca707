/* Starting points that the user asks for. */
#ifndef FLOW_STARTS_H
#define FLOW_STARTS_H

#include "infer/mcmc/sampler.h"
#include "io/draws.h"
#include "model/model.h"

/* Each item is NAME=VALUE; or there is one, which is a number to multiply the spread of the random
 * starts, or a file of draws. Sets the options' `spread` or `starts`. */
bool starts_choose(struct arena *arena, const struct model *model, const struct strings *items,
                   struct sampler_options *options, struct status *status);

/* Put the value of one NAME=VALUE in its place in a row of the model's variables. */
bool starts_assign(struct arena *arena, const struct model *model, const char *item, double *row,
                   struct status *status);

/* Start each chain where one of the draws' chains ended. */
bool starts_from_draws(struct arena *arena, const struct model *model, const struct draws *draws,
                       struct sampler_options *options, struct status *status);

#endif
