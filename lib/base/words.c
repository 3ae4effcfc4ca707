#include "base/words.h"

#include "base/hash.h"
#include "base/icu.h"
#include "base/text.h"

struct words {
    struct arena *arena;
    const struct icu *icu;
    UBreakIterator *breaks;
    UChar *text;
    int32_t position;
    struct index *spellings; /* so that each is folded only once */
    struct strings folded;   /* for each of those */
};

struct words *words_new(void)
{
    struct arena *arena = arena_new();
    struct words *words = NEW(arena, struct words, 1);
    *words = (struct words){arena, icu_common(), .spellings = index_new(arena)};
    UErrorCode error = U_ZERO_ERROR;
    words->breaks = words->icu->open_breaks(UBRK_WORD, "", NULL, 0, &error);
    icu_demand(error);
    return words;
}

void words_free(struct words *words)
{
    words->icu->close_breaks(words->breaks);
    arena_free(words->arena);
}

bool words_start(struct words *words, const char *text, size_t length)
{
    UErrorCode error = U_ZERO_ERROR;
    int32_t n_units = 0;
    words->text = arena_resize(words->arena, words->text, length + 1, sizeof(UChar));
    words->icu->decode(words->text, (int32_t)length + 1, &n_units, text, (int32_t)length, &error);
    words->icu->set_text(words->breaks, words->text, n_units, &error);
    words->position = 0;
    return U_SUCCESS(error);
}

/* ICU calls a piece a number if it ends in a digit, as mp3 does. */
static bool has_letter(const struct words *words, const UChar *spelling, int32_t length)
{
    for (int32_t i = 0; i < length;) {
        UChar32 character;
        U16_NEXT_UNSAFE(spelling, i, character);
        if (words->icu->is_letter(character))
            return true;
    }
    return false;
}

const char *words_next(struct words *words)
{
    for (int32_t end; (end = words->icu->next_break(words->breaks)) != UBRK_DONE;) {
        const UChar *spelling = words->text + words->position;
        int32_t length = end - words->position;
        words->position = end;
        if (words->icu->kind_of_piece(words->breaks) < UBRK_WORD_NUMBER)
            continue;
        size_t number = index_add(words->spellings, spelling, (size_t)length * sizeof(UChar));
        if (number == words->folded.count)
            strings_add(words->arena, &words->folded,
                        has_letter(words, spelling, length)
                            ? icu_normalize(words->arena, words->icu->folding, spelling, length)
                            : "");
        if (*words->folded.items[number])
            return words->folded.items[number];
    }
    return NULL;
}
