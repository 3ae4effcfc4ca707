/* A request's draws as a stream. A failed write shows in ferror(out). */
#ifndef FLOW_SAMPLE_H
#define FLOW_SAMPLE_H

#include "flow/sample/run.h"
#include "model/request.h"

/* Sample by the request's method, write the stream, and note any sign that it cannot be trusted. */
bool sample_posterior(FILE *out, const struct sample_request *request, struct status *status);

/* Independent draws from the prior. */
void sample_prior(FILE *out, const struct sample_request *request, const struct status *status);

#endif
