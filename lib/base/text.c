#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_SUGGESTION = 100 };

void strings_add(struct arena *arena, struct strings *strings, const char *text)
{
    *PUSH(arena, strings->items, strings->count) = text;
}

bool strings_equal(const struct strings *a, const struct strings *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

ptrdiff_t strings_find(const struct strings *strings, const char *text)
{
    for (size_t i = 0; i < strings->count; i++)
        if (text_equal(strings->items[i], text))
            return (ptrdiff_t)i;
    return -1;
}

char *strings_join(struct arena *arena, const struct strings *strings, const char *separator,
                   size_t most)
{
    size_t shown = MIN(strings->count, most), length = 0;
    for (size_t i = 0; i < shown; i++)
        length += strlen(strings->items[i]) + strlen(separator);
    char *joined = NEW(arena, char, length + 1), *end = joined;
    for (size_t i = 0; i < shown; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), strings->items[i]);
    if (shown < strings->count)
        return text_format(arena, "%s%s... (%zu in all)", joined, separator, strings->count);
    return joined;
}

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *text_copy(struct arena *arena, const char *text, size_t length)
{
    return memcpy(NEW(arena, char, length + 1), text, length);
}

char *text_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = NEW(arena, char, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

struct strings text_split(struct arena *arena, const char *text, char separator)
{
    struct strings pieces = {0};
    for (const char *stop;; text = stop + 1) {
        stop = strchrnul(text, separator);
        const char *end = stop;
        while (text < end && isblank((unsigned char)*text))
            text++;
        while (text < end && isblank((unsigned char)end[-1]))
            end--;
        strings_add(arena, &pieces, text_copy(arena, text, (size_t)(end - text)));
        if (!*stop)
            return pieces;
    }
}

void text_strip_controls(char *text)
{
    char *kept = text;
    for (const unsigned char *c = (unsigned char *)text; *c; c++) {
        if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f)
            c++;
        else if (*c == '\t' || *c == '\n')
            *kept++ = ' ';
        else if (!iscntrl(*c))
            *kept++ = (char)*c;
    }
    *kept = '\0';
}

const char *text_for(struct arena *arena, const char *text, FILE *out)
{
    bool may_control = false;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        may_control |= iscntrl(*c) || *c == 0xc2;
    if (!may_control || !isatty(fileno(out)))
        return text;
    char *safe = text_copy(arena, text, strlen(text));
    text_strip_controls(safe);
    return safe;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits that turn a into b, where swapping neighbours is one and case is free. */
static size_t edit_distance(const char *a, size_t n_a, const char *b, size_t n_b)
{
    uint8_t cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1];
    for (size_t i = 0; i <= n_a; i++) {
        for (size_t j = 0; j <= n_b; j++) {
            int best = (int)(i + j);
            if (i && j) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[n_a][n_b];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t n_wanted = strlen(suggestion->wanted), n_candidate = strlen(candidate);
    if (MAX(n_wanted, n_candidate) > LONGEST_SUGGESTION)
        return;
    size_t distance = edit_distance(suggestion->wanted, n_wanted, candidate, n_candidate);
    bool close = 3 * distance <= MAX(n_wanted, n_candidate) + 1;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(struct suggestion *suggestion)
{
    if (!suggestion->best)
        return "";
    snprintf(suggestion->text, sizeof suggestion->text, "\ndid you mean '%s'?", suggestion->best);
    return suggestion->text;
}

int text_choose(struct arena *arena, const char *text, const char *const *names,
                struct status *status)
{
    struct suggestion suggestion = {.wanted = text};
    struct strings known = {0};
    for (int i = 0; names[i]; i++) {
        if (text_equal(names[i], text))
            return i;
        suggestion_offer(&suggestion, names[i]);
        strings_add(arena, &known, names[i]);
    }
    status_set(status, STATUS_USAGE, "'%s' is not one of %s%s", text,
               strings_join(arena, &known, ", ", known.count), suggestion_text(&suggestion));
    return -1;
}
