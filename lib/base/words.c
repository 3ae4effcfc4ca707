#include "base/words.h"

#include "base/hash.h"
#include "base/text.h"

#include <dlfcn.h>
#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

/* ICU's headers rename each function by a macro, to carry the library's version. */
#define QUOTE(name) #name
#define ICU_FUNCTION(words, name) ((__typeof__(name) *)dlsym((words)->library, QUOTE(name)))

enum { MOST_EXPANSION = 18, MOST_BYTES_A_UNIT = 3 }; /* by NFKC, and from UTF-16 to UTF-8 */

struct words {
    struct arena *arena;
    void *library;
    __typeof__(u_strFromUTF8) *decode;
    __typeof__(u_strToUTF8) *encode;
    __typeof__(unorm2_normalize) *normalize;
    __typeof__(ubrk_setText) *set_text;
    __typeof__(ubrk_next) *next_break;
    __typeof__(ubrk_getRuleStatus) *kind_of_piece;
    __typeof__(u_isalpha) *is_letter;
    UBreakIterator *breaks;
    const UNormalizer2 *folding;

    UChar *text;
    int32_t position;
    struct index *spellings; /* so that each is folded only once */
    struct strings folded;   /* for each of those */
};

static void demand(UErrorCode error)
{
    if (U_FAILURE(error))
        end_program("ICU could not split the text into words");
}

struct words *words_new(void)
{
    struct arena *arena = arena_new();
    struct words *words = NEW(arena, struct words, 1);
    words->arena = arena;
    words->spellings = index_new(arena);
    words->library = dlopen("libicuuc.so." U_ICU_VERSION_SHORT, RTLD_LAZY);
    if (!words->library)
        end_program(dlerror());
    words->decode = ICU_FUNCTION(words, u_strFromUTF8);
    words->encode = ICU_FUNCTION(words, u_strToUTF8);
    words->normalize = ICU_FUNCTION(words, unorm2_normalize);
    words->set_text = ICU_FUNCTION(words, ubrk_setText);
    words->next_break = ICU_FUNCTION(words, ubrk_next);
    words->kind_of_piece = ICU_FUNCTION(words, ubrk_getRuleStatus);
    words->is_letter = ICU_FUNCTION(words, u_isalpha);

    UErrorCode error = U_ZERO_ERROR;
    words->breaks = ICU_FUNCTION(words, ubrk_open)(UBRK_WORD, "", NULL, 0, &error);
    words->folding = ICU_FUNCTION(words, unorm2_getNFKCCasefoldInstance)(&error);
    demand(error);
    return words;
}

void words_free(struct words *words)
{
    ICU_FUNCTION(words, ubrk_close)(words->breaks);
    arena_free(words->arena);
}

bool words_start(struct words *words, const char *text, size_t length)
{
    UErrorCode error = U_ZERO_ERROR;
    int32_t n_units = 0;
    words->text = arena_resize(words->arena, words->text, length + 1, sizeof(UChar));
    words->decode(words->text, (int32_t)length + 1, &n_units, text, (int32_t)length, &error);
    words->set_text(words->breaks, words->text, n_units, &error);
    words->position = 0;
    return U_SUCCESS(error);
}

/* ICU calls a piece a number if it ends in a digit, as mp3 does. */
static bool has_letter(const struct words *words, const UChar *spelling, int32_t length)
{
    for (int32_t i = 0; i < length;) {
        UChar32 character;
        U16_NEXT_UNSAFE(spelling, i, character);
        if (words->is_letter(character))
            return true;
    }
    return false;
}

static const char *fold(struct words *words, const UChar *spelling, int32_t length)
{
    UErrorCode error = U_ZERO_ERROR;
    size_t room = MIN((size_t)length * MOST_EXPANSION, INT32_MAX / MOST_BYTES_A_UNIT);
    UChar *units = NEW(words->arena, UChar, room);
    int32_t n_units =
        words->normalize(words->folding, spelling, length, units, (int32_t)room, &error);
    char *bytes = NEW(words->arena, char, (size_t)n_units *MOST_BYTES_A_UNIT + 1);
    words->encode(bytes, n_units * MOST_BYTES_A_UNIT, NULL, units, n_units, &error);
    demand(error);
    arena_release(units);
    return bytes;
}

const char *words_next(struct words *words)
{
    for (int32_t end; (end = words->next_break(words->breaks)) != UBRK_DONE;) {
        const UChar *spelling = words->text + words->position;
        int32_t length = end - words->position;
        words->position = end;
        if (words->kind_of_piece(words->breaks) < UBRK_WORD_NUMBER)
            continue;
        size_t number = index_add(words->spellings, spelling, (size_t)length * sizeof(UChar));
        if (number == words->folded.count)
            strings_add(words->arena, &words->folded,
                        has_letter(words, spelling, length) ? fold(words, spelling, length) : "");
        if (*words->folded.items[number])
            return words->folded.items[number];
    }
    return NULL;
}
