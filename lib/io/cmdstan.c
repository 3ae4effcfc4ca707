#include "io/cmdstan.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const cmdstan_kept_keys[] = {"target", "trouble", NULL};

bool cmdstan_starts(const char *comment)
{
    return text_starts(comment, "# stan_version_major");
}

bool cmdstan_ends_warmup(const char *comment)
{
    return text_starts(comment, "# Adaptation terminated");
}

void cmdstan_read_setting(struct header *settings, const char *comment)
{
    struct strings sides = text_split(settings->arena, comment + 1, '=');
    const char *equals = strstr(comment, " = ");
    if (equals && text_starts(sides.items[0], CMDSTAN_KEPT))
        header_add(settings, sides.items[0], "%s", equals + strlen(" = "));
    else if (sides.count == 2)
        header_add(settings, sides.items[0], "%.*s", (int)strcspn(sides.items[1], " "),
                   sides.items[1]);
}

static bool is_set_to(const struct header *settings, const char *key, const char *value)
{
    const char *setting = header_get(settings, key);
    return setting && text_equal(setting, value);
}

/* The rows that a count of iterations leaves after thinning. */
static size_t thinned(const struct header *settings, const char *key)
{
    const char *count = header_get(settings, key), *thin = header_get(settings, "thin");
    size_t step = thin ? strtoul(thin, NULL, 10) : 1;
    return count && step ? (strtoul(count, NULL, 10) + step - 1) / step : 0;
}

size_t cmdstan_leading_rows(const struct header *settings)
{
    if (is_set_to(settings, "method", "variational"))
        return 1;
    bool saved =
        is_set_to(settings, "save_warmup", "1") || is_set_to(settings, "save_warmup", "true");
    return saved && !is_set_to(settings, "algorithm", "fixed_param")
               ? thinned(settings, "num_warmup")
               : 0;
}

size_t cmdstan_promised_draws(const struct header *settings)
{
    return thinned(settings, "num_samples");
}

struct header cmdstan_translate(const struct header *settings)
{
    static const char *const keys[][2] = {
        {"model", "cmdstan-model"}, {"max_depth", "max-depth"}, {"delta", "adapt-delta"}};
    struct header header = {.arena = settings->arena};
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const char *value = header_get(settings, keys[i][0]);
        if (value)
            header_add(&header, keys[i][1], "%s", value);
    }
    if (is_set_to(settings, "method", "variational") || is_set_to(settings, "method", "laplace") ||
        is_set_to(settings, "method", "pathfinder"))
        header_add(&header, "target", "approximation");
    for (const char *const *key = cmdstan_kept_keys; *key; key++) {
        struct strings values =
            header_get_all(settings, text_format(header.arena, CMDSTAN_KEPT "%s", *key));
        for (size_t i = 0; i < values.count; i++)
            header_add(&header, *key, "%s", values.items[i]);
    }
    const char *seed = header_get(settings, "seed");
    if (seed)
        header_add(&header, "key", "%016" PRIx64, hash_text(0, seed));
    return header;
}

const char *cmdstan_name(struct arena *arena, const char *name)
{
    const char *point = strchr(name, '.');
    if (!point || point == name || !point[1] || point[strspn(point, ".0123456789")])
        return name;
    char *indexed = text_format(arena, "%.*s[%s]", (int)(point - name), name, point + 1);
    for (char *c = indexed; (c = strchr(c, '.'));)
        *c = ',';
    return indexed;
}
