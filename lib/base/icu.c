#include "base/icu.h"

#include "base/library.h"
#include "base/status.h"

#include <pthread.h>

/* ICU's headers rename each function by a macro, to carry the library's version. */
#define QUOTE(name) #name
#define FIND(library, name) ((__typeof__(name) *)library_find(library, QUOTE(name)))

enum { MOST_EXPANSION = 18, MOST_BYTES_A_UNIT = 3 }; /* by NFKC, and from UTF-16 to UTF-8 */

/* Each is set once. */
static struct icu common;
static struct {
    __typeof__(ucol_strcollUTF8) *compare;
    const UCollator *root;
} collation;

void icu_demand(UErrorCode error)
{
    if (U_FAILURE(error))
        end_program("ICU could not process the text");
}

static void load_common(void)
{
    void *library = library_open("libicuuc.so." U_ICU_VERSION_SHORT);
    UErrorCode error = U_ZERO_ERROR;
    common = (struct icu){FIND(library, u_strFromUTF8),
                          FIND(library, u_strToUTF8),
                          FIND(library, unorm2_normalize),
                          FIND(library, u_isalpha),
                          FIND(library, ubrk_open),
                          FIND(library, ubrk_close),
                          FIND(library, ubrk_setText),
                          FIND(library, ubrk_next),
                          FIND(library, ubrk_getRuleStatus),
                          FIND(library, unorm2_getNFCInstance)(&error),
                          FIND(library, unorm2_getNFKCCasefoldInstance)(&error)};
    icu_demand(error);
}

const struct icu *icu_common(void)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_common);
    return &common;
}

static void load_collation(void)
{
    void *library = library_open("libicui18n.so." U_ICU_VERSION_SHORT);
    UErrorCode error = U_ZERO_ERROR;
    collation.compare = FIND(library, ucol_strcollUTF8);
    collation.root = FIND(library, ucol_open)("", &error);
    icu_demand(error);
}

int icu_collate(const char *a, const char *b)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_collation);
    return collation.compare(collation.root, a, -1, b, -1, &(UErrorCode){U_ZERO_ERROR});
}

char *icu_normalize(struct arena *arena, const UNormalizer2 *form, const UChar *text,
                    int32_t length)
{
    UErrorCode error = U_ZERO_ERROR;
    size_t room = MIN((size_t)length * MOST_EXPANSION, INT32_MAX / MOST_BYTES_A_UNIT);
    UChar *units = arena_resize(arena, NULL, room, sizeof *units);
    int32_t n_units = common.normalize(form, text, length, units, (int32_t)room, &error);
    icu_demand(error);
    char *bytes = NEW(arena, char, (size_t)n_units *MOST_BYTES_A_UNIT + 1);
    common.encode(bytes, n_units * MOST_BYTES_A_UNIT, NULL, units, n_units, &error);
    arena_release(units);
    return bytes;
}
