/* Columns as labels: their order, and the refusal of one label in two spellings. */
#include "base/hash.h"
#include "base/unicode.h"
#include "io/column.h"
#include "io/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

struct level {
    const char *label;
    double value; /* infinite unless the label is a number */
    int code;
};

static int compare_levels(const void *left, const void *right, void *all_ascii)
{
    const struct level *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    int order = (*(bool *)all_ascii ? strcasecmp : text_collate)(a->label, b->label);
    return order ? order : strcmp(a->label, b->label);
}

/* Make the levels the sorted labels, and renumber the codes to match. */
static void sort_levels(struct arena *arena, const struct table *table, const struct index *seen,
                        struct labels *labels)
{
    size_t count = index_count(seen);
    struct level *levels = NEW(arena, struct level, count);
    bool logical = count > 0, all_ascii = true;
    for (size_t i = 0; i < count; i++) {
        levels[i] = (struct level){.label = index_key(seen, i), .code = (int)i};
        if (!number_parse(levels[i].label, &levels[i].value))
            levels[i].value = INFINITY;
        logical &= cell_is_logical(levels[i].label);
        all_ascii &= table->options.old_rules || text_is_ascii(levels[i].label);
    }
    qsort_r(levels, count, sizeof *levels, compare_levels, &all_ascii);

    int *renumbered = NEW(arena, int, count);
    if (logical)
        labels->levels = text_split(arena, "FALSE,TRUE", ',');
    for (size_t i = 0; i < count; i++) {
        renumbered[levels[i].code] = logical ? cell_is_true(levels[i].label) : (int)i;
        if (!logical)
            strings_add(arena, &labels->levels, levels[i].label);
    }
    for (size_t row = 0; row < table->n_rows; row++)
        if (labels->codes[row] != LABEL_MISSING)
            labels->codes[row] = renumbered[labels->codes[row]];
    arena_release(renumbered);
    arena_release(levels);
}

bool table_labels(struct arena *arena, const struct table *table, size_t column,
                  struct labels *labels, struct status *status)
{
    const struct strings *declared = &table->columns[column].levels;
    *labels = (struct labels){.declared = declared->count, .codes = NEW(arena, int, table->n_rows)};
    if (!table_check_name(table, column, status))
        return false;
    struct index *seen = index_new(arena);
    for (size_t i = 0; i < declared->count; i++) {
        size_t code = index_add(seen, declared->items[i], strlen(declared->items[i]));
        strings_add(arena, &labels->levels, index_key(seen, code));
    }
    const char *cell = table->columns[column].text;
    for (size_t row = 0; row < table->n_rows; row++, cell = column_next(cell)) {
        labels->codes[row] = *cell ? (int)index_add(seen, cell, strlen(cell)) : LABEL_MISSING;
        if (labels->declared && index_count(seen) > declared->count)
            return FAIL(status, "%s: '%.60s' is not a declared level of '%s'\nadd it to --levels",
                        table_where(arena, table, row), cell, table->names.items[column]);
    }
    if (!labels->declared)
        sort_levels(arena, table, seen, labels);
    return true;
}

/* 1e+05 is how R writes a number, but 1E5 is more likely a code. */
static bool is_number(const char *label)
{
    const char *exponent = strpbrk(label, "eE");
    return number_parse(label, &(double){0}) && (!exponent || !isdigit((unsigned char)exponent[1]));
}

static size_t count_padding(const char *number)
{
    size_t zeros = strspn(number, "0");
    return zeros - (zeros && !isdigit((unsigned char)number[zeros]));
}

/* Long identifiers may differ in more digits than a double has. */
static const char *number_key(struct arena *arena, const char *label)
{
    enum { EXACT_DIGITS = 15 };
    label += count_padding(label);
    size_t length = strlen(label);
    bool plain = !strpbrk(label, "eE"), has_point = plain && strchr(label, '.');
    while (has_point && label[length - 1] == '0')
        length--;
    length -= label[length - 1] == '.';
    if (plain && length > EXACT_DIGITS)
        return text_copy(arena, label, length);
    double value;
    number_parse(label, &value);
    return number_text(arena, value);
}

const char *label_key(struct arena *arena, const char *label)
{
    if (is_number(label))
        return number_key(arena, label);
    char *key = text_fold(arena, label), *end = key;
    for (const char *c = key; *c; c++)
        if (*c != ' ' || c[1] != ' ')
            *end++ = *c;
    end[end > key + 1 && end[-1] == '.' ? -1 : 0] = '\0';
    return key;
}

enum likeness label_likeness(const char *a, const char *b)
{
    if (!is_number(a) || !is_number(b))
        return ALIKE_AS_WORDS;
    return count_padding(a) == count_padding(b) ? ALIKE_AS_NUMBERS : ALIKE_BUT_FOR_ZEROS;
}

/* Where the later of two labels first appears. */
static size_t row_of_both(const struct table *table, size_t column, const char *pair[2])
{
    const char *cell = table->columns[column].text;
    size_t row = 0;
    for (bool seen[2] = {false, false}; row + 1 < table->n_rows; row++, cell = column_next(cell)) {
        seen[0] |= text_equal(cell, pair[0]);
        seen[1] |= text_equal(cell, pair[1]);
        if (seen[0] && seen[1])
            break;
    }
    return row;
}

static bool judge_pair(struct arena *arena, const struct table *table, size_t column,
                       const char *pair[2], bool refuse, struct status *status)
{
    static const char *const faults[] = {
        [ALIKE_AS_WORDS] = "differ only in case or spacing, or by a final point",
        [ALIKE_BUT_FOR_ZEROS] = "differ only in their leading zeros",
        [ALIKE_AS_NUMBERS] = "are one number"};
    enum likeness likeness = label_likeness(pair[0], pair[1]);
    const char *fault = text_format(arena, "%s: '%.60s' and '%.60s' in column '%s' %s",
                                    table_where(arena, table, row_of_both(table, column, pair)),
                                    pair[0], pair[1], table->names.items[column], faults[likeness]);
    if (!refuse)
        note(status, "%s, and are taken for different labels", fault);
    return !refuse ||
           FAIL(status,
                "%s\nspell them alike; if they are different labels, say so with %s--levels", fault,
                likeness == ALIKE_AS_NUMBERS ? "" : "factor() or ");
}

bool table_check_spellings(const struct table *table, size_t column, const struct labels *labels,
                           bool as_written, struct status *status)
{
    const struct strings *levels = &labels->levels;
    if (labels->declared || !levels->count)
        return true;
    /* Numbers come first. Among words they are codes, whose zeros may well count. */
    bool has_codes = as_written || !is_number(levels->items[levels->count - 1]), fine = true,
         noted = false;
    struct arena *scratch = arena_new();
    struct index *keys = index_new(scratch);
    const char **latest = NEW(scratch, const char *, levels->count);
    for (size_t k = 0; fine && k < levels->count; k++) {
        const char *key = label_key(scratch, levels->items[k]);
        const char **earlier = &latest[index_add(keys, key, strlen(key))];
        const char *pair[] = {levels->items[k], *earlier};
        arena_release((char *)key);
        *earlier = pair[0];
        if (!pair[1])
            continue;
        enum likeness likeness = label_likeness(pair[0], pair[1]);
        bool allowed =
            likeness == ALIKE_AS_WORDS ? as_written : likeness == ALIKE_BUT_FOR_ZEROS && has_codes;
        fine = (allowed && noted) || judge_pair(scratch, table, column, pair, !allowed, status);
        noted = true;
    }
    arena_free(scratch);
    return fine;
}

bool table_groups(struct arena *arena, const struct table *table, size_t column,
                  struct labels *labels, struct status *status)
{
    return table_labels(arena, table, column, labels, status) &&
           table_check_spellings(table, column, labels, false, status);
}
