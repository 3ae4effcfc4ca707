#include "io/column.h"
#include "io/layout.h"
#include "io/number.h"

#include <math.h>
#include <strings.h>

enum { LONGEST_CELL = 1 << 20, AHEAD = 128, UNUSED = -1 };

struct reader {
    struct table *table;
    struct input input;
    struct line line;
    struct record record;
    struct layout layout;
    ptrdiff_t *targets; /* the column that each cell of a row goes to, or UNUSED */
};

static void create_columns(struct reader *reader)
{
    struct table *table = reader->table;
    reader->targets = NEW(table->arena, ptrdiff_t, reader->layout.n_needed);
    for (size_t i = 0; i < reader->layout.n_needed; i++) {
        const char *name = reader->layout.names.items[i];
        reader->targets[i] = UNUSED;
        if (!*name)
            continue;
        size_t count = table->names.count, column = table_column(table, name);
        if (column == count)
            reader->targets[i] = (ptrdiff_t)column;
        else
            table->columns[column].repeated = true;
    }
}

/* A copy of fixed length is two instructions, where one of any length is a call and a guess. */
static void append_cell(struct arena *arena, struct column *column, struct cell cell)
{
    char *copy = column_extend(arena, column, cell.length);
    __builtin_prefetch(copy + AHEAD, 1); /* the processor cannot follow so many columns itself */
    if (cell.length <= SHORT_CELL)
        memcpy(copy, cell.text, SHORT_CELL);
    else
        memcpy(copy, cell.text, cell.length);
    copy[cell.length] = '\0';
}

static bool add_row(struct reader *reader, struct status *status)
{
    struct table *table = reader->table;
    if (table->n_rows >= MOST_ROWS)
        return FAIL(status, "%s: more than %d rows", table->name, MOST_ROWS);
    /* Copies, since for all the compiler knows each byte written could change the originals. */
    const ptrdiff_t *targets = reader->targets;
    const struct cell *cells = reader->record.cells;
    struct column *columns = table->columns;
    bool usual_markers = !table->options.na;
    for (size_t i = 0, count = reader->layout.n_needed; i < count; i++) {
        if (targets[i] == UNUSED)
            continue;
        struct cell cell = cells[i];
        if (cell.length > LONGEST_CELL)
            return FAIL(status, "%s:%zu: a cell is longer than %d bytes", table->name,
                        reader->line.number, LONGEST_CELL);
        /* The usual markers are words, so most numbers need no look-up. */
        bool suspect = *cell.text >= 'A' || !usual_markers;
        if (suspect && table_is_missing(table, cell.text, cell.length))
            cell.length = 0;
        append_cell(table->arena, &columns[targets[i]], cell);
    }
    *PUSH(table->arena, table->lines, table->n_rows) = reader->line.number;
    return true;
}

/* Below the header, a label such as "#3" is data. */
static bool is_comment(struct reader *reader)
{
    const struct line *line = &reader->line;
    return *line->text == '#' &&
           (line->length == 1 || line->text[1] == ' ' || !record_split(&reader->record, line) ||
            !layout_fits(&reader->layout, &reader->record));
}

/* In a table of one column, the empty lines between values are missing values. */
static void add_gap(struct table *table, size_t first_line, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        column_append(table->arena, &table->columns[0], "", 0);
        *PUSH(table->arena, table->lines, table->n_rows) = first_line + i;
    }
}

static bool read_rows(struct reader *reader, struct status *status)
{
    struct table *table = reader->table;
    struct line *line = &reader->line;
    size_t gap = 0;
    while (input_next(&reader->input, line)) {
        if (is_comment(reader))
            continue;
        if (!record_read(&reader->record, &reader->input, line, status))
            return false;
        if (!record_used(&reader->record)) {
            gap++;
            continue;
        }
        if (reader->layout.names.count == 1 && table->names.count == 1 && table->n_rows)
            add_gap(table, line->number - gap, gap);
        gap = 0;
        if (!layout_check(&reader->layout, &reader->record, &reader->input, line, status) ||
            !add_row(reader, status))
            return false;
    }
    return !reader->input.failed &&
           (table->n_rows || FAIL(status, "%s: there are no rows below the header", table->name));
}

/* Whether a number reads like 1.234 or 12.345, as thousands do where commas are decimal. */
static bool looks_grouped(const char *cell)
{
    cell += *cell == '-';
    const char *point = strchr(cell, '.');
    return *cell != '0' && point > cell && point - cell <= 3 && strlen(point) == 4 &&
           strspn(point + 1, "0123456789") == 3;
}

/* Give a column of numbers decimal points in place of commas, unless it has both. True if it had
 * commas. */
static bool convert_commas(struct column *column, size_t n_rows)
{
    size_t commas = 0, points = 0, grouped = 0, numbers = 0, words = 0;
    double value;
    char *cell = column->text;
    for (size_t row = 0; row < n_rows; row++, cell = column_next(cell)) {
        if (!cell_number((struct cell){cell, strlen(cell)}, true, &value)) {
            words += *cell != '\0';
            continue;
        }
        numbers++;
        commas += strchr(cell, ',') != NULL;
        points += strchr(cell, '.') != NULL;
        grouped += strchr(cell, '.') && looks_grouped(cell);
    }
    column->grouped_digits = points && grouped == points;
    if (!commas || points || words > numbers)
        return false;
    cell = column->text;
    for (size_t row = 0; row < n_rows; row++, cell = column_next(cell)) {
        char *comma = strchr(cell, ',');
        if (comma && cell_number((struct cell){cell, strlen(cell)}, true, &value))
            *comma = '.';
    }
    return true;
}

static void convert_decimal_commas(struct table *table)
{
    bool any = false;
    for (size_t j = 0; j < table->names.count; j++)
        any |= convert_commas(&table->columns[j], table->n_rows);
    for (size_t j = 0; j < table->names.count; j++)
        table->columns[j].grouped_digits &= any;
}

/* Whether the last cell is the sum of those above it, to as many digits as a sheet might show. */
static bool ends_in_sum(const struct column *column, size_t n_rows)
{
    double sum = 0, last = 0;
    const char *cell = column->text;
    for (size_t row = 0; row < n_rows; row++, cell = column_next(cell)) {
        sum += last;
        if (!number_parse(cell, &last))
            last = 0;
    }
    return last != 0 && fabs(sum - last) < 1e-3 * fabs(last);
}

/* Whether the last cell is a word for a total. */
static bool ends_in_total(const struct column *column)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    const char *last = column->text + column->length - 1;
    while (last > column->text && last[-1])
        last--;
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strcasecmp(last, words[i]) == 0)
            return true;
    return false;
}

/* A spreadsheet's row of totals would pass for one more case, and an outlier at that. */
static bool check_no_totals(const struct table *table, struct status *status)
{
    size_t n_rows = table->n_rows;
    if (n_rows < 3 || !table->names.count || !ends_in_total(table->columns))
        return true;
    for (size_t j = 1; j < table->names.count; j++)
        if (ends_in_sum(&table->columns[j], n_rows))
            return FAIL(status,
                        "%s: this row holds the total of column '%s'\n"
                        "remove it; or if it is data, give it another label",
                        table_where(table->arena, table, n_rows - 1), table->names.items[j]);
    return true;
}

static bool read_table(struct reader *reader, struct status *status)
{
    struct table *table = reader->table;
    struct strings names = header_parse_labels(table->arena, table->options.names);
    if (!layout_read(&reader->layout, &reader->record, &reader->input, &reader->line,
                     table->options.names ? &names : NULL, status))
        return false;
    create_columns(reader);
    if (!read_rows(reader, status))
        return false;
    if (reader->record.separator == ';')
        convert_decimal_commas(table);
    return check_no_totals(table, status);
}

static bool read_text(struct reader *reader, struct status *status)
{
    return table_add_words(reader->table, &reader->input, status);
}

static bool read_either(struct reader *reader, struct status *status)
{
    bool text;
    return corpus_is_text(&reader->input, &text, status) &&
           (text ? read_text : read_table)(reader, status);
}

static struct table *read_by(bool (*fill)(struct reader *, struct status *), const char *path,
                             const struct table_options *options, struct status *status)
{
    struct table *table = table_new(0);
    table->was_read = true;
    table_keep_options(table, options);
    struct reader reader = {.table = table, .record = {.arena = table->arena}};
    if (input_open(&reader.input, table->arena, path, status)) {
        table->path = input_path(table->arena, &reader.input, path);
        table->name = reader.input.name = table->path ? table->path : reader.input.name;
        bool read = fill(&reader, status);
        input_close(&reader.input);
        if (read && (!options || table_declare_levels(table, &options->levels, status)))
            return table;
    }
    table_free(table);
    return NULL;
}

struct table *table_read(const char *path, const struct table_options *options,
                         struct status *status)
{
    return read_by(read_table, path, options, status);
}

struct table *table_read_corpus(const char *path, bool lines, const struct table_options *options,
                                struct status *status)
{
    bool tabular = options && (options->names || options->na);
    return read_by(lines ? read_text : tabular ? read_table : read_either, path, options, status);
}
