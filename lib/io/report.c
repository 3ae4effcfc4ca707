#include "io/report.h"

#include "io/number.h"
#include "io/record.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum {
    FULL_DIGITS = 12,
    GUARD_DIGITS = 4, /* kept beyond the leading digit of the error, for programs */
    SHORT_DIGITS = 4,
    MOST_DECIMALS = 6,
    COLUMN_GAP = 2
};

struct report_cell {
    const char *text; /* NULL for a number */
    double value;
    double place; /* the power of ten down to which it means something, or NaN */
};

static void add_cell(struct report *report, const char *text, double value, double place)
{
    *PUSH(report->arena, report->cells, report->n_cells) = (struct report_cell){text, value, place};
}

void report_append(struct report *report, const struct report *other)
{
    for (size_t i = 0; i < other->n_cells; i++)
        *PUSH(report->arena, report->cells, report->n_cells) = other->cells[i];
}

void report_text(struct report *report, const char *text)
{
    add_cell(report, text, NAN, NAN);
}

void report_number(struct report *report, double value)
{
    add_cell(report, NULL, value, value == floor(value) && fabs(value) < 1e15 ? 0 : NAN);
}

void report_estimate(struct report *report, double value, double error)
{
    if (error > 0 && isfinite(error))
        add_cell(report, NULL, value, floor(log10(error)));
    else
        report_number(report, value);
}

void report_fixed(struct report *report, double value, int decimals)
{
    add_cell(report, NULL, value, -decimals);
}

/* The digits from the first of a value down to its place, or NaN. */
static double meaningful_digits(const struct report_cell *cell)
{
    return floor(log10(fabs(cell->value))) - cell->place + 1;
}

static const char *full_number(char out[NUMBER_SIZE], const struct report_cell *cell)
{
    double digits = fmax(meaningful_digits(cell) + GUARD_DIGITS, FULL_DIGITS);
    if (digits > DBL_DIG)
        number_print_exact(out, cell->value);
    else
        number_print(out, cell->value, (int)digits);
    return out;
}

static const char *short_number(struct arena *arena, const struct report_cell *cell)
{
    char *out = NEW(arena, char, NUMBER_SIZE);
    double digits = fmin(meaningful_digits(cell), DBL_DECIMAL_DIG);
    if (!isfinite(cell->value) || isnan(cell->place)) {
        bool whole = fabs(cell->value) >= 1e3 && fabs(cell->value) < 1e9;
        number_print(out, whole ? round(cell->value) : cell->value,
                     whole ? FULL_DIGITS : SHORT_DIGITS);
    } else if (fabs(cell->place) > MOST_DECIMALS || fabs(cell->value) >= 1e15) {
        snprintf(out, NUMBER_SIZE, "%.*e", (int)fmax(digits - 1, 0), cell->value + 0.0);
    } else {
        snprintf(out, NUMBER_SIZE, "%.*f", (int)fmax(-cell->place, 0), cell->value);
        return out + (*out == '-' && !strpbrk(out, "123456789"));
    }
    return out;
}

static void write_delimited(const struct report *report, char separator, FILE *out)
{
    size_t width = report->names.count;
    for (size_t j = 0; j < width; j++) {
        fputs(cell_defuse(report->arena, report->names.items[j], separator, out), out);
        putc(j + 1 < width ? separator : '\n', out);
    }
    for (size_t i = 0, j = 1; i < report->n_cells; i++, j = j < width ? j + 1 : 1) {
        char number[NUMBER_SIZE];
        if (report->cells[i].text)
            fputs(cell_defuse(report->arena, report->cells[i].text, separator, out), out);
        else
            fputs(full_number(number, &report->cells[i]), out);
        putc(j < width ? separator : '\n', out);
    }
}

static void write_json_text(const char *text, FILE *out)
{
    putc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f)
            fprintf(out, "\\u%04x", *++c);
        else if (*c < ' ' || *c == 0x7f)
            fprintf(out, "\\u%04x", *c);
        else
            fprintf(out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    }
    putc('"', out);
}

static void write_json(const struct report *report, FILE *out)
{
    size_t width = report->names.count;
    putc('[', out);
    for (size_t i = 0; i < report->n_cells; i++) {
        const struct report_cell *cell = &report->cells[i];
        char number[NUMBER_SIZE];
        fputs(i % width ? ", " : i ? "},\n  {" : "\n  {", out);
        write_json_text(report->names.items[i % width], out);
        fputs(": ", out);
        if (cell->text)
            write_json_text(cell->text, out);
        else if (isinf(cell->value)) /* JSON has no infinity, but its readers overflow to one */
            fputs(cell->value > 0 ? "1e999" : "-1e999", out);
        else
            fputs(isnan(cell->value) ? "null" : full_number(number, cell), out);
    }
    fputs(report->n_cells ? "}\n]\n" : "]\n", out);
}

/* A cell of a table, and the columns that it takes on either side of its decimal point. */
struct shown {
    const char *text;
    int left, right;
    bool has_digits;
};

static struct shown show_text(struct arena *arena, const char *text)
{
    char *safe = text_copy(arena, text, strlen(text));
    text_strip_controls(safe);
    wchar_t *wide = NEW(arena, wchar_t, strlen(safe) + 1);
    size_t length = mbstowcs(wide, safe, strlen(safe) + 1);
    int width = length == (size_t)-1 ? -1 : wcswidth(wide, length);
    return (struct shown){safe, .right = width < 0 ? (int)strlen(safe) : width};
}

static struct shown show_cell(struct arena *arena, const struct report_cell *cell)
{
    if (cell->text)
        return show_text(arena, cell->text);
    const char *text = short_number(arena, cell);
    int left = (int)strcspn(text, ".e");
    return (struct shown){text, left, (int)strlen(text) - left, isfinite(cell->value)};
}

/* Pad one column, whose name comes first: text to the left, and numbers on their points. */
static void align(struct arena *arena, struct shown *cells, size_t n_rows, size_t stride, bool text)
{
    int left = 0, right = 0, width = 0;
    for (size_t i = 0; i < n_rows; i++) {
        const struct shown *cell = &cells[i * stride];
        if (cell->has_digits && !text) {
            left = MAX(left, cell->left);
            right = MAX(right, cell->right);
        }
        width = MAX(width, MAX(left + right, cell->left + cell->right));
    }
    for (size_t i = 0; i < n_rows; i++) {
        struct shown *cell = &cells[i * stride];
        int spare = width - cell->left - cell->right;
        int after = text ? spare : cell->has_digits ? right - cell->right : 0;
        cell->text =
            text_format(arena, "%*s%s%*s", spare - after, "", cell->text, after + COLUMN_GAP, "");
    }
}

static void write_table(const struct report *report, FILE *out)
{
    struct arena *arena = arena_new();
    size_t width = report->names.count, n_rows = 1 + report->n_cells / width;
    struct shown *cells = NEW(arena, struct shown, width + report->n_cells);
    bool *has_text = NEW(arena, bool, width);

    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), previous = uselocale(unicode);
    for (size_t j = 0; j < width; j++)
        cells[j] = show_text(arena, report->names.items[j]);
    for (size_t i = 0; i < report->n_cells; i++) {
        cells[width + i] = show_cell(arena, &report->cells[i]);
        has_text[i % width] |= report->cells[i].text != NULL;
    }
    uselocale(previous);
    if (unicode)
        freelocale(unicode);

    for (size_t j = 0; j < width; j++)
        align(arena, cells + j, n_rows, width, has_text[j]);
    for (size_t i = 0; i < n_rows * width; i++) {
        size_t length = strlen(cells[i].text);
        bool last = (i + 1) % width == 0;
        while (last && length && cells[i].text[length - 1] == ' ')
            length--;
        fprintf(out, "%.*s%s", (int)length, cells[i].text, last ? "\n" : "");
    }
    arena_free(arena);
}

bool report_rounds(enum report_format format, FILE *out)
{
    return format == REPORT_TABLE || (format == REPORT_AUTO && isatty(fileno(out)));
}

void report_write(const struct report *report, enum report_format format, FILE *out)
{
    if (report_rounds(format, out))
        write_table(report, out);
    else if (format == REPORT_JSON)
        write_json(report, out);
    else
        write_delimited(report, format == REPORT_TSV ? '\t' : ',', out);
}
