#include "model/kinds.h"

#include "io/number.h"
#include "model/gp/gp.h"
#include "model/mixture/mixture.h"
#include "model/net/net.h"
#include "model/pca/pca.h"
#include "model/topics/topics.h"

#include <math.h>
#include <string.h>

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

void kind_add_setting(struct arena *arena, struct strings *settings, const char *name,
                      const char *value)
{
    if (value)
        strings_add(arena, settings, text_format(arena, "%s=%s", name, value));
}

void kind_add_count(struct arena *arena, struct strings *settings, const char *name, size_t count)
{
    kind_add_setting(arena, settings, name, count ? text_format(arena, "%zu", count) : NULL);
}

const char *kind_setting(const struct model_request *request, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < request->settings.count; i++) {
        const char *setting = request->settings.items[i];
        if (text_starts(setting, name) && setting[length] == '=')
            return setting + length + 1;
    }
    return NULL;
}

int kind_choice(struct arena *arena, const struct model_request *request, const char *name,
                const char *const *choices, struct status *status)
{
    const char *text = kind_setting(request, name);
    struct tool tool = {.arena = arena};
    int choice = text ? tool_choose(&tool, text, choices) : 0;
    if (choice < 0)
        status_set(status, STATUS_USAGE, "--%s: %s", name, tool.status.message);
    return choice;
}

bool kind_count(const struct model_request *request, const char *name, size_t least, size_t most,
                size_t *count, struct status *status)
{
    const char *text = kind_setting(request, name);
    double value;
    if (!text)
        return true;
    if (!number_parse(text, &value) || value != floor(value) || value < (double)least ||
        value > (double)most)
        return MISUSE(status, "--%s: '%s' is not a whole number from %zu to %zu", name, text, least,
                      most);
    *count = (size_t)value;
    return true;
}
