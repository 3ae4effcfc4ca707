/* A tool's methods, and the options that only some of them take. */
#ifndef CLI_MENU_H
#define CLI_MENU_H

#include "cli/tool.h"

/* Start with {0}. A method's options are long names, between commas. */
struct menu {
    struct strings names, options;
};

void menu_add(struct tool *tool, struct menu *menu, const char *name, const char *options);

/* The position of a method; else -1 and a usage error. */
int menu_choose(struct tool *tool, const struct menu *menu, const char *name);

/* False, with a usage error, if some method's option was given that is not among those taken. */
bool menu_check_options(struct tool *tool, const struct menu *menu, const char *taken);

#endif
