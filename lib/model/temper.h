/* Tempered and cold posteriors of any model. */
#ifndef MODEL_TEMPER_H
#define MODEL_TEMPER_H

#include "infer/transform/tempered.h"
#include "model/model.h"

/* The plan that a model needs, to be tempered. */
enum plan_kind temper_plan(enum tempering tempering);

/* A model for sampling alone, whose description records the temperature. It borrows the other,
 * whose coordinates may change. */
const struct model *model_temper(struct arena *arena, struct model *model, enum tempering tempering,
                                 double temperature, struct status *status);

#endif
