/* Every kind of model, by the name that its streams record. */
#include "kinds/gp/gp.h"
#include "kinds/mixture/mixture.h"
#include "kinds/net/net.h"
#include "kinds/pca/pca.h"
#include "kinds/topics/topics.h"
#include "model/kinds.h"

static const struct kind {
    const char *name;
    struct model *(*build)(struct arena *arena, const struct model_request *request,
                           struct status *status);
} kinds[] = {
    {"net", net_new},       {"gp", gp_new},           {"pca", pca_new},
    {"topics", topics_new}, {"mixture", mixture_new}, {0},
};

struct model *kind_model_new(struct arena *arena, const struct model_request *request,
                             struct status *status)
{
    const struct kind *kind = kinds;
    while (kind->name && !text_equal(kind->name, request->kind))
        kind++;
    if (!kind->name) {
        status_set(status, STATUS_FAILED, "there is no kind of model called '%s'", request->kind);
        return NULL;
    }
    struct model *model = kind->build(arena, request, status);
    if (!model)
        return NULL;
    header_add(&model->description, "kind", "%s", kind->name);
    for (size_t i = 0; i < request->settings.count; i++)
        header_add(&model->description, "setting", "%s", request->settings.items[i]);
    return model;
}
