/* A run that checks itself, and goes on while it fails. */
#ifndef FLOW_SAMPLE_RUN_H
#define FLOW_SAMPLE_RUN_H

#include "flow/sample/methods.h"

/* Sample by the request's method, and set the sample's trouble. Unless the request is `fixed`, a
 * default method that fails its check runs again, with more iterations a draw or shorter steps. */
bool sample_run(struct arena *arena, const struct sample_request *request, struct sample *sample,
                struct status *status);

/* The model's variables for a draw, counted over all chains. They are the same at every call. */
void sample_row(const struct sample *sample, const struct model *model, void *workspace,
                size_t draw, double *row);

#endif
