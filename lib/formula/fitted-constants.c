#include "formula/fitted-constants.h"

#include "base/hash.h"
#include "io/number.h"

#include <string.h>

/* Each list is one entry of the header: its name, then its items. */
static const char HEADER_KEY[] = "design";

struct memo {
    struct arena *arena;
    struct index *names;
    size_t count;
    struct strings *lists;
};

struct memo *memo_new(struct arena *arena, const struct header *header)
{
    struct memo *memo = NEW(arena, struct memo, 1);
    *memo = (struct memo){.arena = arena, .names = index_new(arena)};
    struct strings entries = header ? header_get_all(header, HEADER_KEY) : (struct strings){0};
    for (size_t i = 0; i < entries.count; i++) {
        struct strings entry = header_parse_labels(arena, entries.items[i]);
        if (entry.count)
            memo_keep(memo, entry.items[0], (struct strings){entry.count - 1, entry.items + 1});
    }
    return memo;
}

void memo_save(const struct memo *memo, struct header *header)
{
    header_remove(header, HEADER_KEY);
    for (size_t i = 0; i < memo->count; i++) {
        const struct strings *list = &memo->lists[i];
        const char **items = NEW(memo->arena, const char *, list->count + 1);
        items[0] = index_key(memo->names, i);
        for (size_t k = 0; k < list->count; k++)
            items[k + 1] = list->items[k];
        header_add_labels(header, HEADER_KEY, &(struct strings){list->count + 1, items});
        arena_release((void *)items);
    }
}

void memo_keep(struct memo *memo, const char *name, struct strings labels)
{
    size_t number = index_add(memo->names, name, strlen(name));
    if (number >= memo->count)
        *PUSH(memo->arena, memo->lists, memo->count) = labels;
    else
        memo->lists[number] = labels;
}

void memo_keep_numbers(struct memo *memo, const char *name, size_t count, const double *numbers)
{
    struct strings texts = {0};
    for (size_t i = 0; i < count; i++)
        strings_add(memo->arena, &texts, number_text(memo->arena, numbers[i]));
    memo_keep(memo, name, texts);
}

bool memo_has(const struct memo *memo, const char *name)
{
    return index_find(memo->names, name, strlen(name)) >= 0;
}

bool memo_damaged(const char *name, struct status *status)
{
    return FAIL(status, "the draws' record of '%s' is missing or damaged\nfit the model again",
                name);
}

bool memo_recall(const struct memo *memo, const char *name, struct strings *labels,
                 struct status *status)
{
    ptrdiff_t number = index_find(memo->names, name, strlen(name));
    *labels = number < 0 ? (struct strings){0} : memo->lists[number];
    return number >= 0 || memo_damaged(name, status);
}

double *memo_recall_list(const struct memo *memo, const char *name, size_t *count,
                         struct status *status)
{
    struct strings texts;
    if (!memo_recall(memo, name, &texts, status))
        return NULL;
    *count = texts.count;
    double *numbers = NEW(memo->arena, double, texts.count);
    for (size_t i = 0; i < texts.count; i++) {
        if (!number_parse(texts.items[i], &numbers[i])) {
            memo_damaged(name, status);
            return NULL;
        }
    }
    return numbers;
}

const double *memo_recall_numbers(const struct memo *memo, const char *name, size_t count,
                                  struct status *status)
{
    size_t found;
    const double *numbers = memo_recall_list(memo, name, &found, status);
    return numbers && (found == count || memo_damaged(name, status)) ? numbers : NULL;
}
