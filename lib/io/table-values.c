/* Columns as numbers, and the refusal of those that could be numbers or labels. */
#include "io/column.h"
#include "io/date.h"
#include "io/number.h"

#include <math.h>

#define DIGITS "0123456789"
#define IF_LABELS "if these are labels, say so with factor() or --levels"

/* SUFFIXED is a whole number with letters after it, such as 1B or 5kg. */
enum form { NUMBER, DATE, LOGICAL, ODD_NUMBER, SUFFIXED, ODD_DATE, WORD, N_FORMS };

/* How many cells of a column have each form, and the first of them. */
struct census {
    size_t total, counts[N_FORMS], rows[N_FORMS];
    const char *cells[N_FORMS];
    bool suffixes_differ;
};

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

/* Such as 1/2/2024, 2024-02-30, 10:30 or 2 Jan 2024. */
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
           ((groups >= 3 && strchr("/.-", *mark) && strchr(mark + 1, *mark)) ||
            (groups >= 2 && *mark == ':'));
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && strncasecmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

/* What follows the number in a label such as 2nd, 10am, 65+, 18-24, (0,5] or 6" pipe. */
static bool ends_label(const char *rest)
{
    static const char *const ends[] = {"st", "nd", "rd", "th", "am", "pm", NULL};
    static const char *const joins[] = {"-", "\u2013", "to ", NULL};
    return (strlen(rest) == 2 && starts_with_any(rest, ends)) || *rest == '+' || *rest == ']' ||
           text_starts(rest, "\" ") || (starts_with_any(rest, joins) && rest[1]);
}

/* 1,234, 5 kg, 12% and $3 are odd numbers. */
static enum form form_of_digits(const char *cell)
{
    static const char *const signs[] = {"(", "~",      "=",      "-",      "+", "\u2212", "'",
                                        "$", "\u20ac", "\u00a3", "\u00a5", " ", "-"};
    const char *number = cell;
    for (size_t i = 0; i < LENGTH(signs); i++)
        if (text_starts(number, signs[i]))
            number += strlen(signs[i]);
    if (!isdigit((unsigned char)number[*number == '.']) ||
        ends_label(number + strspn(number, DIGITS ".,' _")))
        return WORD;
    return isalpha((unsigned char)cell[strspn(cell, DIGITS)]) ? SUFFIXED : ODD_NUMBER;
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
    *value = cell_is_true(cell);
    if (cell_is_logical(cell))
        return LOGICAL;
    if (!could_be_odd(cell))
        return WORD;
    return is_odd_date(cell) ? ODD_DATE : form_of_digits(cell);
}

static void tally(struct census *census, enum form form, size_t count, size_t row, const char *cell)
{
    if (!census->counts[form]) {
        census->rows[form] = row;
        census->cells[form] = cell;
    }
    const char *first = census->cells[form];
    census->suffixes_differ |=
        form == SUFFIXED && !text_equal(cell + strspn(cell, DIGITS), first + strspn(first, DIGITS));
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
        [SUFFIXED] = "is not a plain number\nwrite it with no unit",
        [ODD_DATE] = "looks like a date or a time\nwrite it as 2024-12-31, or 2024-12-31 23:59",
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

static bool check_points(const struct table *table, size_t column, struct status *status)
{
    return !table->columns[column].grouped_digits ||
           FAIL(status,
                "%s: the points in column '%s' may separate thousands, since other columns have "
                "decimal commas\nremove them, or make them commas",
                table->name, table->names.items[column]);
}

static bool check_spellings(const struct table *table, size_t column, struct status *status)
{
    struct arena *scratch = arena_new();
    bool distinct = table_groups(scratch, table, column, &(struct labels){0}, status);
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
    /* One suffix throughout is a unit. */
    bool are_codes = census->suffixes_differ && !counts[ODD_NUMBER];
    size_t words = counts[WORD] + counts[LOGICAL] + (are_codes ? counts[SUFFIXED] : 0);
    if (2 * words <= census->total)
        return reject(table, column, census, odd_one_out(census), status);
    if (counts[NUMBER] || counts[DATE])
        return reject(table, column, census, counts[NUMBER] ? NUMBER : DATE, status);
    return check_spellings(table, column, status);
}

bool table_values(struct arena *arena, const struct table *table, size_t column,
                  enum column_kind *kind, double **values, struct status *status)
{
    *kind = COLUMN_TEXT;
    *values = NULL;
    if (!table_check_name(table, column, status))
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
    if (!table_check_name(table, column, status) || !check_points(table, column, status))
        return NULL;
    double *values = arena_resize(arena, NULL, table->n_rows, sizeof *values);
    struct census census = take_census(table, column, values);
    if (is_all(&census, NUMBER) || is_all(&census, DATE) || is_all(&census, LOGICAL))
        return values;
    reject(table, column, &census, odd_one_out(&census), status);
    return NULL;
}
