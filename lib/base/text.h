/* Strings. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"
#include "base/status.h"

#include <stdio.h>

struct strings {
    size_t count;
    const char **items;
};

void strings_add(struct arena *arena, struct strings *strings, const char *text);
bool strings_equal(const struct strings *a, const struct strings *b);

/* The position of text, or -1. */
ptrdiff_t strings_find(const struct strings *strings, const char *text);

/* The items joined by a separator; past `most` of them, "... (N in all)". */
char *strings_join(struct arena *arena, const struct strings *strings, const char *separator,
                   size_t most);

bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
char *text_copy(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2) char *text_format(struct arena *arena, const char *format, ...);

/* Split at each separator, trimming blanks around the pieces. */
struct strings text_split(struct arena *arena, const char *text, char separator);

/* Remove, in place, the C0 and C1 control characters that a terminal would obey. */
void text_strip_controls(char *text);

/* The text, or a copy without those if it is bound for a terminal. */
const char *text_for(struct arena *arena, const char *text, FILE *out);

/* Finds the candidate nearest to a misspelt name: start with {.wanted = name}, offer each
 * candidate, then put suggestion_text at the end of the message. */
struct suggestion {
    const char *wanted;
    const char *best;
    size_t distance;
    char text[160];
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* "\ndid you mean 'best'?", or "" if nothing came close. */
const char *suggestion_text(struct suggestion *suggestion);

/* The position of text among names, which end with NULL; else -1 and a usage error. */
int text_choose(struct arena *arena, const char *text, const char *const *names,
                struct status *status);

#endif
