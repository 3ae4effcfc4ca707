#include "cli/menu.h"

void menu_add(struct tool *tool, struct menu *menu, const char *name, const char *options)
{
    strings_add(tool->arena, &menu->names, name);
    strings_add(tool->arena, &menu->options, options);
}

int menu_choose(struct tool *tool, const struct menu *menu, const char *name)
{
    const char **names = NEW(tool->arena, const char *, menu->names.count + 1);
    for (size_t i = 0; i < menu->names.count; i++)
        names[i] = menu->names.items[i];
    return tool_choose(tool, name, names);
}

static bool is_listed(struct tool *tool, const char *list, const char *option)
{
    struct strings options = text_split(tool->arena, list, ',');
    return strings_find(&options, option) >= 0;
}

bool menu_check_options(struct tool *tool, const struct menu *menu, const char *taken)
{
    for (size_t i = 0; i < tool->given.count; i++) {
        const char *option = tool->given.items[i];
        struct strings takers = {0};
        for (size_t m = 0; m < menu->names.count; m++)
            if (is_listed(tool, menu->options.items[m], option))
                strings_add(tool->arena, &takers, menu->names.items[m]);
        if (takers.count && !is_listed(tool, taken, option))
            return MISUSE(&tool->status, "--%s has an effect only with -m %s", option,
                          strings_join(tool->arena, &takers, ", ", takers.count));
    }
    return true;
}
