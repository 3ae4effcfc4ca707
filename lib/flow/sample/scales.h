/* Scales for a kernel, in the units of the model's variables. */
#ifndef FLOW_SAMPLE_SCALES_H
#define FLOW_SAMPLE_SCALES_H

#include "infer/transform/metric.h"
#include "model/model.h"

/* The metric under which, at the target's centre, each parameter moves by itself with a given sd.
 * Items are NAME=SD, or one SD for all that are not named. The model must be plain. */
const struct metric *scales_as_metric(struct arena *arena, const struct model *model,
                                      const struct strings *items, struct status *status);

#endif
