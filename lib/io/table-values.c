/* Columns as numbers or as labels, and the refusal of those that could be either. */
#include "base/hash.h"
#include "io/column.h"
#include "io/date.h"
#include "io/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"
#define IF_LABELS "if these are labels, say so with factor() or --levels"

enum form { NUMBER, DATE, LOGICAL, ODD_NUMBER, ODD_DATE, WORD, N_FORMS };

/* How many cells of a column have each form, and the first of them. */
struct census {
    size_t total, counts[N_FORMS], rows[N_FORMS];
    const char *cells[N_FORMS];
};

static bool is_true(const char *logical)
{
    return toupper((unsigned char)*logical) == 'T';
}

static bool is_logical(const char *cell)
{
    return strcasecmp(cell, is_true(cell) ? "TRUE" : "FALSE") == 0;
}

static bool names_month(const char *word, size_t length)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    for (size_t i = 0; i < LENGTH(months); i++)
        if (length >= 3 && strncasecmp(word, months[i], length) == 0)
            return true;
    return false;
}

/* Such as 1/2/2024, 2024-01-02 10:30, 10:30 or 2 Jan 2024. */
static bool is_odd_date(const char *cell)
{
    size_t groups = 0, months = 0, words = 0;
    for (const char *c = cell; *c;) {
        size_t digits = strspn(c, DIGITS), letters = 0;
        while (isalpha((unsigned char)c[letters]))
            letters++;
        groups += digits > 0;
        months += names_month(c, letters);
        words += letters > 3 && !names_month(c, letters);
        c += MAX(digits + letters, 1);
    }
    if (months)
        return groups >= 2 || (groups && !words);
    const char *mark = cell + strspn(cell, DIGITS);
    bool thousands = *mark == '.' && strspn(mark + 1, DIGITS) == 3;
    return mark > cell && !words && *mark && !thousands &&
           ((groups >= 3 && strchr("/.-", *mark)) || (groups >= 2 && *mark == ':'));
}

/* Such as 1,234, 5 kg, 12%, $3 or <0.1; but not 2nd or 18-24. */
static bool is_odd_number(const char *cell)
{
    static const char *const signs[] = {"(",      "<",      ">", "~", "=",      "-",
                                        "+",      "\u2212", "'", "$", "\u20ac", "\u00a3",
                                        "\u00a5", "\u00a0", " ", "-"};
    for (size_t i = 0; i < LENGTH(signs); i++)
        if (text_starts(cell, signs[i]))
            cell += strlen(signs[i]);
    if (!isdigit((unsigned char)cell[*cell == '.']))
        return false;
    const char *rest = cell + strspn(cell, DIGITS ".,' _");
    if (strlen(rest) == 2 && strstr("st nd rd th", rest))
        return false;
    return *rest != '-' || !rest[1];
}

/* A quick test that spares most labels the two above: they have no digit, or start like id7. */
static bool could_be_odd(const char *cell)
{
    bool short_word = isalpha((unsigned char)cell[0]) &&
                      !(isalpha((unsigned char)cell[1]) && isalpha((unsigned char)cell[2]));
    return !short_word && strpbrk(cell, DIGITS);
}

/* One that is no number. */
static enum form read_cell(const char *cell, double *value)
{
    if (date_parse(cell, strlen(cell), value))
        return DATE;
    *value = is_true(cell);
    if (is_logical(cell))
        return LOGICAL;
    if (!could_be_odd(cell))
        return WORD;
    return is_odd_date(cell) ? ODD_DATE : is_odd_number(cell) ? ODD_NUMBER : WORD;
}

static void tally(struct census *census, enum form form, size_t count, size_t row, const char *cell)
{
    if (!census->counts[form]) {
        census->rows[form] = row;
        census->cells[form] = cell;
    }
    census->counts[form] += count;
    census->total += count;
}

static struct census take_census(const struct table *table, size_t column, double *values)
{
    struct census census = {0};
    const char *cell = table->columns[column].text, *limit = cell + table->columns[column].length;
    for (size_t row = 0; row < table->n_rows; row++, cell = column_next(cell)) {
        const char *first = cell;
        size_t count = number_scan_cells(&cell, limit, table->n_rows - row, values + row);
        tally(&census, NUMBER, count, row, first);
        if ((row += count) == table->n_rows)
            break;
        values[row] = NAN;
        if (*cell)
            tally(&census, read_cell(cell, &values[row]), 1, row, cell);
    }
    return census;
}

/* Put the place of a cell before the message that has been recorded. */
static bool blame_row(const struct table *table, size_t row, struct status *status)
{
    struct arena *scratch = arena_new();
    status_prefix(status, "%s", table_where(scratch, table, row));
    arena_free(scratch);
    return false;
}

static bool reject(const struct table *table, size_t column, const struct census *census,
                   enum form form, struct status *status)
{
    static const char *const complaints[N_FORMS] = {
        [NUMBER] = "is a number, unlike most of the column\ncorrect it",
        [DATE] = "is a date, unlike most of the column\ncorrect it",
        [LOGICAL] = "is not a number\ncorrect it",
        [ODD_NUMBER] = "is not a plain number\nwrite it as 1234.5, with no unit or separator",
        [ODD_DATE] = "looks like a date or a time\nwrite a date as 2024-12-31",
        [WORD] = "is not a number\ncorrect it, or list it in --na if it marks a missing value",
    };
    status_set(status, STATUS_FAILED, "'%.60s' in column '%s' %s; " IF_LABELS, census->cells[form],
               table->names.items[column], complaints[form]);
    return blame_row(table, census->rows[form], status);
}

/* The form to complain of in a column that should be numbers, or dates. */
static enum form odd_one_out(const struct census *census)
{
    for (enum form form = LOGICAL; form < N_FORMS; form++)
        if (census->counts[form])
            return form;
    return census->counts[DATE] > census->counts[NUMBER] ? NUMBER : DATE;
}

static bool check_name(const struct table *table, size_t column, struct status *status)
{
    return !table->columns[column].repeated ||
           FAIL(status, "%s: two columns are named '%s'\nrename one, or give --names", table->name,
                table->names.items[column]);
}

static bool check_points(const struct table *table, size_t column, struct status *status)
{
    return !table->columns[column].grouped_digits ||
           FAIL(status,
                "%s: the points in column '%s' may separate thousands, since other columns have "
                "decimal commas\nremove them, or make them commas",
                table->name, table->names.items[column]);
}

/* Write a label in lower case, with one plain space for each inner run of spaces of either kind. */
static size_t fold(const char *label, char *out)
{
    size_t length = 0;
    for (bool spaced = false; *label; label++) {
        bool no_break = label[0] == '\xc2' && label[1] == '\xa0';
        if (no_break || *label == ' ') {
            label += no_break;
            spaced = length > 0;
            continue;
        }
        if (spaced)
            out[length++] = ' ';
        spaced = false;
        out[length++] = (char)tolower((unsigned char)*label);
    }
    return length;
}

static bool check_case(const struct table *table, size_t column, struct status *status)
{
    struct arena *scratch = arena_new();
    struct index *folded = index_new(scratch);
    struct strings spellings = {0};
    char *lower = NEW(scratch, char, table->columns[column].length);
    const char *cell = table->columns[column].text;
    bool distinct = true;
    for (size_t row = 0; distinct && row < table->n_rows; row++, cell = column_next(cell)) {
        size_t label = index_add(folded, lower, fold(cell, lower));
        if (label >= spellings.count) {
            strings_add(scratch, &spellings, cell);
        } else if (!text_equal(spellings.items[label], cell)) {
            status_set(status, STATUS_FAILED,
                       "'%.60s' and '%.60s' in column '%s' differ only in case or spacing\nspell "
                       "them alike; "
                       "if they are different labels, say so with factor() or --levels",
                       cell, spellings.items[label], table->names.items[column]);
            distinct = blame_row(table, row, status);
        }
    }
    arena_free(scratch);
    return distinct;
}

static bool is_all(const struct census *census, enum form form)
{
    return census->counts[form] == census->total;
}

static bool judge(const struct table *table, size_t column, const struct census *census,
                  enum column_kind *kind, struct status *status)
{
    const size_t *counts = census->counts;
    *kind = COLUMN_NUMBERS;
    if (is_all(census, NUMBER) || is_all(census, DATE))
        return check_points(table, column, status);
    *kind = is_all(census, LOGICAL) ? COLUMN_LOGICAL : COLUMN_TEXT;
    if (*kind == COLUMN_LOGICAL)
        return true;
    size_t words = counts[WORD] + counts[LOGICAL];
    if (2 * words <= census->total)
        return reject(table, column, census, odd_one_out(census), status);
    if (counts[NUMBER] || counts[DATE])
        return reject(table, column, census, counts[NUMBER] ? NUMBER : DATE, status);
    return check_case(table, column, status);
}

bool table_values(struct arena *arena, const struct table *table, size_t column,
                  enum column_kind *kind, double **values, struct status *status)
{
    *kind = COLUMN_TEXT;
    *values = NULL;
    if (!check_name(table, column, status))
        return false;
    if (table->columns[column].levels.count)
        return true;
    double *numbers = arena_resize(arena, NULL, table->n_rows, sizeof *numbers);
    struct census census = take_census(table, column, numbers);
    bool clear = judge(table, column, &census, kind, status);
    if (clear && *kind != COLUMN_TEXT)
        *values = numbers;
    else
        arena_release(numbers);
    return clear;
}

bool table_kind(const struct table *table, size_t column, enum column_kind *kind,
                struct status *status)
{
    struct arena *scratch = arena_new();
    double *values;
    bool clear = table_values(scratch, table, column, kind, &values, status);
    arena_free(scratch);
    return clear;
}

double *table_numbers(struct arena *arena, const struct table *table, size_t column,
                      struct status *status)
{
    if (!check_name(table, column, status) || !check_points(table, column, status))
        return NULL;
    double *values = arena_resize(arena, NULL, table->n_rows, sizeof *values);
    struct census census = take_census(table, column, values);
    if (is_all(&census, NUMBER) || is_all(&census, DATE) || is_all(&census, LOGICAL))
        return values;
    reject(table, column, &census, odd_one_out(&census), status);
    return NULL;
}

struct level {
    const char *label;
    double value; /* infinite unless the label is a number */
    int code;
};

static int compare_levels(const void *left, const void *right)
{
    const struct level *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    int order = strcasecmp(a->label, b->label);
    return order ? order : strcmp(a->label, b->label);
}

/* Make the levels the sorted labels, and renumber the codes to match. */
static void sort_levels(struct arena *arena, const struct index *seen, size_t n_rows,
                        struct labels *labels)
{
    size_t count = index_count(seen);
    struct level *levels = NEW(arena, struct level, count);
    bool logical = count > 0;
    for (size_t i = 0; i < count; i++) {
        levels[i] = (struct level){.label = index_key(seen, i), .code = (int)i};
        if (!number_parse(levels[i].label, &levels[i].value))
            levels[i].value = INFINITY;
        logical &= is_logical(levels[i].label);
    }
    qsort(levels, count, sizeof *levels, compare_levels);

    int *renumbered = NEW(arena, int, count);
    if (logical)
        labels->levels = text_split(arena, "FALSE,TRUE", ',');
    for (size_t i = 0; i < count; i++) {
        renumbered[levels[i].code] = logical ? is_true(levels[i].label) : (int)i;
        if (!logical)
            strings_add(arena, &labels->levels, levels[i].label);
    }
    for (size_t row = 0; row < n_rows; row++)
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
    if (!check_name(table, column, status))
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
        sort_levels(arena, seen, table->n_rows, labels);
    return true;
}
