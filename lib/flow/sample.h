/* From a model to a stream of draws. */
#ifndef FLOW_SAMPLE_H
#define FLOW_SAMPLE_H

#include "infer/sampler.h"
#include "model/model.h"

struct sample_request {
    const struct model *model;
    const struct header *source;    /* where the data are */
    struct sampler_options sampler; /* but for its key */
    uint64_t seed;
    const char *after;   /* the key of the run that this one continues, or NULL */
    bool one_of_several; /* the stream is one chain of a larger run */
};

/* Sample by NUTS or by the model's own method, write the stream, and note any sign that it cannot
 * be trusted. */
bool sample_posterior(FILE *out, const struct sample_request *request, struct status *status);

/* Write independent draws from the prior of a model that was made for that purpose. */
void sample_prior(FILE *out, const struct sample_request *request, const struct status *status);

#endif
