#include "cli/fitted-draws.h"

#include "base/hash.h"

static uint64_t find_key(const struct fitted_draws *fitted, const struct tool *tool)
{
    const struct header *header = &fitted->draws.header;
    bool seeded = tool_was_given(tool, "seed");
    uint64_t key = seeded ? fitted->seed : header_get(header, "key") ? 0 : tool_random_seed();
    key = hash_text(hash_integer(key, seeded), tool->manual->name);
    for (size_t i = 0; i < header->count; i++)
        if (text_equal(header->entries[i].key, "key") || text_equal(header->entries[i].key, "step"))
            key = hash_text(key, header->entries[i].value);
    return key;
}

bool fitted_draws_read(struct fitted_draws *fitted, struct tool *tool, struct arena *arena,
                       const struct strings *paths)
{
    const char *path = paths->count ? paths->items[0] : NULL;
    struct draws_options options = {.partial = fitted->partial, .passes_on = fitted->passes_on};
    if (!tool_has_input(tool, path) ||
        !draws_read(arena, paths, &options, &fitted->draws, &tool->status))
        return false;
    fitted->key = find_key(fitted, tool);
    return true;
}

bool fitted_draws_open(struct fitted_draws *fitted, struct tool *tool, unsigned accepted)
{
    if (!fitted_draws_read(fitted, tool, tool->arena, &tool->operands))
        return false;
    if (header_get(&fitted->draws.header, "prediction"))
        return FAIL(&tool->status, "%s: these are predictions\nuse the draws of the fit",
                    fitted->draws.name);
    return stored_fit_open(&fitted->stored_fit, tool->arena, &fitted->draws, accepted,
                           &tool->status);
}
