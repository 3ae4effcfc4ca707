/* From a model to a stream of draws. */
#ifndef FLOW_SAMPLE_H
#define FLOW_SAMPLE_H

#include "flow/sample/methods.h"

/* Narrow a request to the chain that --chain gave, unless that is 0. */
bool sample_choose_chain(struct tool *tool, size_t chain, struct sample_request *request);

/* Sample by the request's method, write the stream, and note any sign that it cannot be trusted. */
bool sample_posterior(FILE *out, const struct sample_request *request, struct status *status);

/* Write independent draws from the prior of a model that was made for that purpose. */
void sample_prior(FILE *out, const struct sample_request *request, const struct status *status);

#endif
