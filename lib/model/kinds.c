#include "model/kinds.h"

#include "io/number.h"

#include <math.h>
#include <string.h>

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
    int choice = text ? text_choose(arena, text, choices, status) : 0;
    if (choice < 0)
        status_prefix(status, "--%s", name);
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
