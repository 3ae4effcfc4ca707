#include "formula/fitted-constants.h"

#include "base/hash.h"
#include "io/number.h"

#include <string.h>

/* Each list is one entry of the header: its name, then its items. */
static const char HEADER_KEY[] = "design";

struct fitted_constants {
    struct arena *arena;
    struct index *names;
    size_t count;
    struct strings *lists;
};

struct fitted_constants *fitted_constants_new(struct arena *arena, const struct header *header)
{
    struct fitted_constants *fitted_constants = NEW(arena, struct fitted_constants, 1);
    *fitted_constants = (struct fitted_constants){.arena = arena, .names = index_new(arena)};
    struct strings entries = header ? header_get_all(header, HEADER_KEY) : (struct strings){0};
    for (size_t i = 0; i < entries.count; i++) {
        struct strings entry = header_parse_labels(arena, entries.items[i]);
        if (entry.count)
            fitted_constants_keep(fitted_constants, entry.items[0],
                                  (struct strings){entry.count - 1, entry.items + 1});
    }
    return fitted_constants;
}

void fitted_constants_save(const struct fitted_constants *fitted_constants, struct header *header)
{
    header_remove(header, HEADER_KEY);
    for (size_t i = 0; i < fitted_constants->count; i++) {
        const struct strings *list = &fitted_constants->lists[i];
        const char **items = NEW(fitted_constants->arena, const char *, list->count + 1);
        items[0] = index_key(fitted_constants->names, i);
        for (size_t k = 0; k < list->count; k++)
            items[k + 1] = list->items[k];
        header_add_labels(header, HEADER_KEY, &(struct strings){list->count + 1, items});
        arena_release((void *)items);
    }
}

void fitted_constants_keep(struct fitted_constants *fitted_constants, const char *name,
                           struct strings labels)
{
    size_t number = index_add(fitted_constants->names, name, strlen(name));
    if (number >= fitted_constants->count)
        *PUSH(fitted_constants->arena, fitted_constants->lists, fitted_constants->count) = labels;
    else
        fitted_constants->lists[number] = labels;
}

void fitted_constants_keep_numbers(struct fitted_constants *fitted_constants, const char *name,
                                   size_t count, const double *numbers)
{
    struct strings texts = {0};
    for (size_t i = 0; i < count; i++)
        strings_add(fitted_constants->arena, &texts,
                    number_text(fitted_constants->arena, numbers[i]));
    fitted_constants_keep(fitted_constants, name, texts);
}

bool fitted_constants_has(const struct fitted_constants *fitted_constants, const char *name)
{
    return index_find(fitted_constants->names, name, strlen(name)) >= 0;
}

bool fitted_constants_damaged(const char *name, struct status *status)
{
    return FAIL(status, "the draws' record of '%s' is missing or damaged\nfit the model again",
                name);
}

bool fitted_constants_recall(const struct fitted_constants *fitted_constants, const char *name,
                             struct strings *labels, struct status *status)
{
    ptrdiff_t number = index_find(fitted_constants->names, name, strlen(name));
    *labels = number < 0 ? (struct strings){0} : fitted_constants->lists[number];
    return number >= 0 || fitted_constants_damaged(name, status);
}

double *fitted_constants_recall_list(const struct fitted_constants *fitted_constants,
                                     const char *name, size_t *count, struct status *status)
{
    struct strings texts;
    if (!fitted_constants_recall(fitted_constants, name, &texts, status))
        return NULL;
    *count = texts.count;
    double *numbers = NEW(fitted_constants->arena, double, texts.count);
    for (size_t i = 0; i < texts.count; i++) {
        if (!number_parse(texts.items[i], &numbers[i])) {
            fitted_constants_damaged(name, status);
            return NULL;
        }
    }
    return numbers;
}

const double *fitted_constants_recall_numbers(const struct fitted_constants *fitted_constants,
                                              const char *name, size_t count, struct status *status)
{
    size_t found;
    const double *numbers = fitted_constants_recall_list(fitted_constants, name, &found, status);
    return numbers && (found == count || fitted_constants_damaged(name, status)) ? numbers : NULL;
}
