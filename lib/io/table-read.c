#include "base/hash.h"
#include "base/unicode.h"
#include "io/column.h"
#include "io/layout.h"
#include "io/path.h"

enum { LONGEST_CELL = 1 << 20, AHEAD = 128, UNUSED = -1 };

struct reader {
    struct table *table;
    struct input input;
    struct line line;
    struct record record;
    struct layout layout;
    ptrdiff_t *targets; /* the column that each cell of a row goes to, or UNUSED */
    size_t n_marked;    /* rows that start with # */
    size_t
        doubtful[2]; /* the first line that could be either, and was taken for a row or a comment */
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
    for (size_t i = 0, count = reader->layout.n_needed; i < count; i++) {
        if (targets[i] == UNUSED)
            continue;
        struct cell cell = cells[i];
        if (cell.length > LONGEST_CELL)
            return FAIL(status, "%s:%zu: a cell is longer than %d bytes", table->name,
                        reader->line.number, LONGEST_CELL);
        if (table->starts_marker[(unsigned char)*cell.text] &&
            table_is_missing(table, cell.text, cell.length))
            cell.length = 0;
        append_cell(table->arena, &columns[targets[i]], cell);
    }
    *PUSH(table->arena, table->lines, table->n_rows) = reader->line.number;
    return true;
}

static bool has_value(const struct reader *reader)
{
    for (size_t i = 1; i < reader->record.count; i++)
        if (cell_is_missing(reader->record.cells[i]) ||
            isdigit(
                (unsigned char)reader->record.cells[i].text[*reader->record.cells[i].text == '-']))
            return true;
    return false;
}

/* A line that starts with # is a row if it fits the columns, as "#3,5" does. "# 3,5" is one only if
 * the first column holds labels, and the rest is not mere words. */
static bool is_comment(struct reader *reader)
{
    const struct line *line = &reader->line;
    const struct layout *layout = &reader->layout;
    struct record *record = &reader->record;
    if (*line->text != '#')
        return false;
    bool spaced = line->length == 1 || line->text[1] == ' ';
    if ((spaced && reader->table->options.old_rules) || !record_split(record, line) ||
        !layout_fits(layout, record) ||
        (spaced && (record->cells[0].length == 1 || (layout->has_values && !has_value(reader)))))
        return true;
    bool comment = spaced && layout->starts_with_value;
    reader->n_marked += !comment;
    if (!reader->doubtful[comment] && !cell_is_missing(record->cells[0]))
        reader->doubtful[comment] = line->number;
    return comment;
}

static void note_doubts(const struct reader *reader, const struct status *status)
{
    const char *name = reader->table->name;
    if (reader->doubtful[false] && reader->n_marked < reader->table->n_rows)
        note(status, "%s:%zu: this line starts with #, but fits the columns, and is read as a row",
             name, reader->doubtful[false]);
    if (reader->doubtful[true])
        note(status, "%s:%zu: this line is left out as a comment", name, reader->doubtful[true]);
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
    size_t most = table->options.n_rows ? table->options.n_rows : SIZE_MAX;
    while (table->n_rows < most && input_next(&reader->input, line)) {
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

/* Whether anything but comments follows. */
static bool has_more(struct reader *reader)
{
    while (input_next(&reader->input, &reader->line))
        if (strspn(reader->line.text, " \t,;") < reader->line.length && !is_comment(reader))
            return true;
    return false;
}

/* Counts the numbers in a column by their decimal marks. */
struct marks {
    size_t numbers, words, commas, points, grouped;
};

static struct marks count_marks(const struct column *column, size_t n_rows)
{
    struct marks marks = {0};
    const char *text = column->text;
    for (size_t row = 0; row < n_rows; row++, text = column_next(text)) {
        struct cell cell = {text, strlen(text)};
        if (!cell_number(cell, true, &(double){0})) {
            marks.words += cell.length > 0;
            continue;
        }
        marks.numbers++;
        marks.commas += strchr(text, ',') != NULL;
        marks.points += strchr(text, '.') != NULL;
        marks.grouped += cell_may_be_grouped(cell, '.');
    }
    return marks;
}

/* Give a column of numbers decimal points in place of commas, unless it has both. */
static bool convert_commas(struct column *column, size_t n_rows)
{
    struct marks marks = count_marks(column, n_rows);
    if (!marks.commas || marks.points || marks.words > marks.numbers)
        return false;
    char *cell = column->text;
    for (size_t row = 0; row < n_rows; row++, cell = column_next(cell)) {
        char *comma = strchr(cell, ',');
        if (comma && cell_number((struct cell){cell, strlen(cell)}, true, &(double){0}))
            *comma = '.';
    }
    return true;
}

static void convert_decimal_commas(struct table *table)
{
    bool any = false, *had_points = NEW(table->arena, bool, table->names.count);
    for (size_t j = 0; j < table->names.count; j++) {
        struct column *column = &table->columns[j];
        had_points[j] = memchr(column->text, '.', column->length);
        any |= memchr(column->text, ',', column->length) && convert_commas(column, table->n_rows);
    }
    for (size_t j = 0; any && j < table->names.count; j++) {
        struct marks marks =
            had_points[j] ? count_marks(&table->columns[j], table->n_rows) : (struct marks){0};
        table->columns[j].grouped_digits = marks.points && marks.grouped == marks.points;
    }
}

/* Each distinct cell that is not ASCII is tidied once. */
static bool tidy_column(struct table *table, struct column *column, struct status *status)
{
    struct arena *scratch = arena_new();
    struct index *seen = index_new(scratch);
    struct strings tidied = {0};
    struct column result = {0};
    const char *cell = column->text, *tidy = "";
    size_t row = 0;
    for (; row < table->n_rows; row++, cell = column_next(cell)) {
        tidy = cell;
        if (!text_is_ascii(cell)) {
            size_t number = index_add(seen, cell, strlen(cell));
            while (tidied.count <= number)
                strings_add(scratch, &tidied, table_tidy(scratch, table, cell));
            if (!(tidy = tidied.items[number]))
                break;
        }
        column_append(table->arena, &result, tidy, strlen(tidy));
    }
    arena_release(column->text);
    column->text = result.text;
    column->length = result.length;
    column->capacity = result.capacity;
    arena_free(scratch);
    return tidy || FAIL(status, "%s: " NOT_UTF8, table_where(table->arena, table, row));
}

static bool read_table(struct reader *reader, struct status *status)
{
    struct table *table = reader->table;
    const struct table_options *options = &table->options;
    struct strings names = header_parse_labels(table->arena, options->names);
    if (!layout_read(&reader->layout, &reader->record, &reader->input, &reader->line,
                     (struct layout_options){options->names ? &names : NULL, options->old_rules},
                     status))
        return false;
    create_columns(reader);
    if (!read_rows(reader, status))
        return false;
    table->n_read = table->n_rows;
    table->has_more = options->n_rows && has_more(reader);
    note_doubts(reader, status);
    for (size_t j = 0; reader->input.beyond_ascii && j < table->names.count; j++) {
        struct column *column = &table->columns[j];
        if (!bytes_are_ascii(column->text, column->length) && !tidy_column(table, column, status))
            return false;
    }
    if (reader->layout.decimal_comma)
        convert_decimal_commas(table);
    return options->n_rows || options->old_rules ||
           table_check_no_totals(table, !*reader->layout.names.items[0], status);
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
        table->path = path_of(table->arena, reader.input.descriptor, path);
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
    bool tabular = options && (options->names || options->na || options->text);
    struct table *table = read_by(lines     ? read_text
                                  : tabular ? read_table
                                            : read_either,
                                  path, options, status);
    if (!table || !table->options.text)
        return table;
    struct table *words = table_of_words(table, status);
    table_free(table);
    return words;
}
