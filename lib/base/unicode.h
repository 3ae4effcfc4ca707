/* Text in any script. ASCII never costs a call to ICU. */
#ifndef BASE_UNICODE_H
#define BASE_UNICODE_H

#include "base/arena.h"

#include <stdbool.h>

#define NOT_UTF8 "this is not UTF-8 text\nconvert it, as with 'iconv -f WINDOWS-1252 -t UTF-8'"

bool bytes_are_ascii(const char *bytes, size_t count);
bool text_is_ascii(const char *text);

/* The one form of all that look exactly alike: composed (NFC), with plain spaces for no-break ones,
 * and none at the ends. ASCII is returned as it is. NULL if the text is not UTF-8. */
const char *text_normalize(struct arena *arena, const char *text);

/* A copy without case or compatible forms (NFKC_Casefold). */
char *text_fold(struct arena *arena, const char *text);

/* The order of a dictionary, for a list that is not all ASCII. */
int text_collate(const char *a, const char *b);

#endif
