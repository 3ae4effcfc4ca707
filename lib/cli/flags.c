#include "cli/flags.h"

#include "io/number.h"

bool flag_real(struct tool *tool, const char *text, void *target)
{
    return number_parse(text, target) || MISUSE(&tool->status, "'%s' is not a number", text);
}

bool flag_format(struct tool *tool, const char *text, void *target)
{
    static const char *const names[] = {"csv", "tsv", "json", "table", NULL};
    int choice = tool_choose(tool, text, names);
    *(enum report_format *)target = REPORT_CSV + choice;
    return choice >= 0;
}

bool flag_shard(struct tool *tool, const char *text, void *target)
{
    return shards_parse(target, text, &tool->status);
}

bool shards_from_tool(struct shards *shards, struct tool *tool, size_t n_parts)
{
    if (shards->own && shards->paths.count)
        return MISUSE(&tool->status, "--shard and --merge are separate steps");
    for (size_t i = 0; i < shards->paths.count; i++)
        if (!tool_has_input(tool, shards->paths.items[i]))
            return false;
    return shards_open(shards, tool->arena, tool->out, n_parts, &tool->status);
}
