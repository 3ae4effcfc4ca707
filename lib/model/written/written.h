/* Models whose likelihoods and priors are all written out, as bda-model(7) describes them. */
#ifndef MODEL_WRITTEN_WRITTEN_H
#define MODEL_WRITTEN_WRITTEN_H

#include "model/request.h"

struct model *written_new(struct arena *arena, const struct model_request *request,
                          struct status *status);

#endif
