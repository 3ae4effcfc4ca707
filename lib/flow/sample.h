/* From a model to a stream of draws. */
#ifndef FLOW_SAMPLE_H
#define FLOW_SAMPLE_H

#include "flow/sample/methods.h"

/* Sample by the request's method, write the stream, and note any sign that it cannot be trusted. */
bool sample_posterior(FILE *out, const struct sample_request *request, struct status *status);

/* Write independent draws from the prior of a model that was made for that purpose. */
void sample_prior(FILE *out, const struct sample_request *request, const struct status *status);

#endif
