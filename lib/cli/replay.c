#include "cli/replay.h"

#include "base/hash.h"

static uint64_t find_key(const struct replay *replay, const struct tool *tool)
{
    const struct header *header = &replay->draws.header;
    bool seeded = tool_was_given(tool, "seed");
    uint64_t key = seeded ? replay->seed : header_get(header, "key") ? 0 : tool_random_seed();
    key = hash_text(hash_integer(key, seeded), tool->manual->name);
    for (size_t i = 0; i < header->count; i++)
        if (text_equal(header->entries[i].key, "key") || text_equal(header->entries[i].key, "step"))
            key = hash_text(key, header->entries[i].value);
    return key;
}

bool replay_read(struct replay *replay, struct tool *tool, struct arena *arena,
                 const struct strings *paths)
{
    const char *path = paths->count ? paths->items[0] : NULL;
    struct draws_options options = {.partial = replay->partial, .passes_on = replay->passes_on};
    if (!tool_has_input(tool, path) ||
        !draws_read(arena, paths, &options, &replay->draws, &tool->status))
        return false;
    replay->key = find_key(replay, tool);
    return true;
}

bool replay_open(struct replay *replay, struct tool *tool, unsigned accepted)
{
    if (!replay_read(replay, tool, tool->arena, &tool->operands))
        return false;
    if (header_get(&replay->draws.header, "prediction"))
        return FAIL(&tool->status, "%s: these are predictions\nuse the draws of the fit",
                    replay->draws.name);
    return recall_open(&replay->recall, tool->arena, &replay->draws, accepted, &tool->status);
}
