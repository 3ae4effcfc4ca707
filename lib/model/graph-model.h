/* A model that is a graph, as formulas and written-out models both are. */
#ifndef MODEL_GRAPH_MODEL_H
#define MODEL_GRAPH_MODEL_H

#include "model/model.h"

extern const struct model_methods graph_methods;

/* Join the three, at the start or after they are copied. */
void graph_model_attach(struct model *model, struct graph *graph, struct plan *plan);

/* Make a value the model's next variable. */
void graph_model_show(struct model *model, const char *name, size_t value);

/* Tell the graph the sizes of the model's observations and priors. */
void graph_model_describe(struct model *model);

/* A `leave_out` for the effects of the graph's linear part; see graph/ops/own.h. */
void graph_model_leave_out(struct model *model, const struct model *whole);

#endif
