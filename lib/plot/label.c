#include "plot/label.h"

#include <string.h>

static struct label decode(struct arena *arena, const char *text)
{
    size_t left = strlen(text), count = 0;
    struct label label = {NEW(arena, wchar_t, left + 3), 0};
    while (left) {
        wchar_t c;
        size_t length = mbrtowc(&c, text, left, &(mbstate_t){0});
        if (length > left) {
            c = L'?';
            length = 1;
        }
        text += length;
        left -= length;
        if (wcwidth(c) >= 0) {
            label.text[count++] = c;
            label.width += wcwidth(c);
        }
    }
    return label;
}

struct label label_new(struct arena *arena, const char *text, int most)
{
    struct label label = decode(arena, text ? text : "");
    if (label.width <= most)
        return label;
    int n_dots = MAX(MIN(most, 2), 0);
    size_t length = wcslen(label.text), head = 0, tail = length;
    label.width = n_dots;
    while (label.width + wcwidth(label.text[head]) <= (most + n_dots) / 2)
        label.width += wcwidth(label.text[head++]);
    while (label.width + wcwidth(label.text[tail - 1]) <= most)
        label.width += wcwidth(label.text[--tail]);
    wmemmove(label.text + head + n_dots, label.text + tail, length - tail + 1);
    wmemset(label.text + head, L'.', (size_t)n_dots);
    return label;
}
