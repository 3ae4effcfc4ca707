#include "base/unicode.h"

#include "base/icu.h"
#include "base/simd.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

bool bytes_are_ascii(const char *bytes, size_t count)
{
    char bits = 0;
    PRAGMA(omp simd reduction(| : bits))
    for (size_t i = 0; i < count; i++)
        bits = (char)(bits | bytes[i]);
    return isascii(bits);
}

bool text_is_ascii(const char *text)
{
    return bytes_are_ascii(text, strlen(text));
}

static bool is_no_break_space(UChar unit)
{
    return unit == 0xa0 || unit == 0x2007 || unit == 0x202f;
}

static char *to_form(struct arena *arena, const UNormalizer2 *form, const char *text)
{
    UErrorCode error = U_ZERO_ERROR;
    int32_t length = (int32_t)strlen(text), start = 0, end = 0;
    UChar *units = NEW(arena, UChar, (size_t)length);
    icu_common()->decode(units, length, &end, text, length, &error);
    for (int32_t i = 0; i < end; i++)
        units[i] = is_no_break_space(units[i]) ? ' ' : units[i];
    while (end && units[end - 1] == ' ')
        end--;
    while (start < end && units[start] == ' ')
        start++;
    char *result = U_SUCCESS(error) ? icu_normalize(arena, form, units + start, end - start) : NULL;
    arena_release(units);
    return result;
}

const char *text_normalize(struct arena *arena, const char *text)
{
    return text_is_ascii(text) ? text : to_form(arena, icu_common()->composing, text);
}

char *text_fold(struct arena *arena, const char *text)
{
    char *folded = text_is_ascii(text) ? NULL : to_form(arena, icu_common()->folding, text);
    if (folded)
        return folded;
    folded = text_copy(arena, text, strlen(text));
    for (char *c = folded; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return folded;
}

int text_collate(const char *a, const char *b)
{
    return icu_collate(a, b);
}
