/* The functions of ICU that we call. It is loaded on first use, since that takes longer than most
 * runs; if it cannot be had, the program ends with status 1. */
#ifndef BASE_ICU_H
#define BASE_ICU_H

#include "base/arena.h"

#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/ucol.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

struct icu {
    __typeof__(u_strFromUTF8) *decode;
    __typeof__(u_strToUTF8) *encode;
    __typeof__(unorm2_normalize) *normalize;
    __typeof__(u_isalpha) *is_letter;
    __typeof__(ubrk_open) *open_breaks;
    __typeof__(ubrk_close) *close_breaks;
    __typeof__(ubrk_setText) *set_text;
    __typeof__(ubrk_next) *next_break;
    __typeof__(ubrk_getRuleStatus) *kind_of_piece;
    const UNormalizer2 *composing, *folding; /* NFC, and NFKC_Casefold */
};

const struct icu *icu_common(void);

/* In the root locale, and so the same everywhere. */
int icu_collate(const char *a, const char *b);

/* A text in a normal form, as UTF-8. */
char *icu_normalize(struct arena *arena, const UNormalizer2 *form, const UChar *text,
                    int32_t length);

void icu_demand(UErrorCode error);

#endif
