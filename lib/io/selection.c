#include "io/selection.h"

#include "io/draws.h"

#include <fnmatch.h>
#include <string.h>

struct pattern {
    const char *whole, *elements; /* for fnmatch */
    bool matched;
};

static void split_list(struct arena *arena, const char *list, struct strings *patterns)
{
    int depth = 0;
    for (const char *c = list;; c++) {
        depth += (*c == '[' || *c == '(') - (*c == ']' || *c == ')');
        if (!*c || (*c == ',' && depth <= 0)) {
            list += strspn(list, " ");
            strings_add(arena, patterns, text_copy(arena, list, (size_t)(c - list)));
            list = c + 1;
        }
        if (!*c)
            return;
    }
}

static const char *escape_brackets(struct arena *arena, const char *pattern)
{
    char *escaped = NEW(arena, char, 2 * strlen(pattern) + 1);
    for (char *out = escaped; *pattern; *out++ = *pattern++)
        if (*pattern == '[' || *pattern == '\\')
            *out++ = '\\';
    return escaped;
}

struct selection selection_new(struct arena *arena, const struct strings *lists)
{
    struct selection selection = {.arena = arena};
    for (size_t i = 0; i < lists->count; i++)
        split_list(arena, lists->items[i], &selection.patterns);
    selection.states = NEW(arena, struct pattern, selection.patterns.count);
    for (size_t i = 0; i < selection.patterns.count; i++) {
        const char *whole = escape_brackets(arena, selection.patterns.items[i]);
        selection.states[i] =
            (struct pattern){.whole = whole, .elements = text_format(arena, "%s\\[*]", whole)};
    }
    return selection;
}

static bool can_see(const struct pattern *pattern, bool hidden)
{
    return !hidden || strstr(pattern->whole, "__");
}

bool selection_offer(struct selection *selection, const char *name)
{
    bool hidden = draws_is_hidden(name), chosen = !selection->patterns.count && !hidden;
    bool all_matched = true;
    for (size_t i = 0; i < selection->patterns.count; i++) {
        struct pattern *pattern = &selection->states[i];
        if (can_see(pattern, hidden) &&
            (fnmatch(pattern->whole, name, 0) == 0 || fnmatch(pattern->elements, name, 0) == 0))
            chosen = pattern->matched = true;
        all_matched &= pattern->matched;
    }
    if (!all_matched)
        strings_add(selection->arena, &selection->passed_over,
                    text_copy(selection->arena, name, strlen(name)));
    return chosen;
}

static bool refuse(const struct selection *selection, size_t pattern, struct status *status)
{
    struct suggestion nearest = {.wanted = selection->patterns.items[pattern]};
    for (size_t i = 0; i < selection->passed_over.count; i++) {
        const char *name = selection->passed_over.items[i];
        if (can_see(&selection->states[pattern], draws_is_hidden(name)))
            suggestion_offer(&nearest, name);
    }
    return FAIL(status, "no variable matches '%s'%s", nearest.wanted, suggestion_text(&nearest));
}

bool selection_check(struct selection *selection, struct status *status)
{
    for (size_t i = 0; i < selection->patterns.count; i++)
        if (!selection->states[i].matched)
            return refuse(selection, i, status);
    return true;
}
