/* The kinds of model that have a tool of their own. */
#ifndef MODEL_KINDS_H
#define MODEL_KINDS_H

#include "model/request.h"

/* Build the kind that request->kind names, and record that and its settings in the description. */
struct model *kind_model_new(struct arena *arena, const struct model_request *request,
                             struct status *status);

/* Add NAME=VALUE to a request's settings, unless the value is NULL, or the count is 0. */
void kind_add_setting(struct arena *arena, struct strings *settings, const char *name,
                      const char *value);
void kind_add_count(struct arena *arena, struct strings *settings, const char *name, size_t count);

/* The value of NAME=VALUE among the request's settings, or NULL. Those of a stored fit may have
 * been edited, so a kind checks them as it would options. */
const char *kind_setting(const struct model_request *request, const char *name);

/* The position of that value among choices that end with NULL: 0 if it is absent, -1 if wrong. */
int kind_choice(struct arena *arena, const struct model_request *request, const char *name,
                const char *const *choices, struct status *status);

/* That value as a whole number within limits. If it is absent, the count is left alone. */
bool kind_count(const struct model_request *request, const char *name, size_t least, size_t most,
                size_t *count, struct status *status);

#endif
