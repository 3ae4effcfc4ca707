/* Users' text, made safe to show and measured in a terminal's columns. Needs a UTF-8 locale. */
#ifndef PLOT_LABEL_H
#define PLOT_LABEL_H

#include "base/arena.h"

#include <wchar.h>

struct label {
    wchar_t *text;
    int width;
};

/* Control characters go, a byte that is not UTF-8 becomes '?', and text that is wider than `most`
 * loses its middle. NULL is empty. */
struct label label_new(struct arena *arena, const char *text, int most);

#endif
