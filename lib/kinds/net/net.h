/* Multilayer perceptrons, for the response of a formula. */
#ifndef KINDS_NET_NET_H
#define KINDS_NET_NET_H

#include "model/request.h"

/* What the settings `method` and `activation` can be. Both end with NULL. */
extern const char *const net_method_names[], *const net_activation_names[];

/* See bdanet(1) for its settings, which are named as the options are. */
struct model *net_new(struct arena *arena, const struct model_request *request,
                      struct status *status);

/* The draws to take from each of these chains: those of the setting, or else few enough to pipe. */
size_t net_n_draws(const struct model *model, size_t n_chains);

#endif
