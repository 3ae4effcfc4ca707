/* Building tables, and finding their columns and rows. */
#include "base/hash.h"
#include "base/simd.h"
#include "base/unicode.h"
#include "io/column.h"
#include "io/number.h"
#include "io/record.h"

#include <math.h>

enum { NAMES_SHOWN = 12 };

static const char *keep(struct table *table, const char *text)
{
    return text ? text_copy(table->arena, text, strlen(text)) : NULL;
}

static struct strings keep_all(struct table *table, const struct strings *strings)
{
    struct strings copy = {0};
    for (size_t i = 0; i < strings->count; i++)
        strings_add(table->arena, &copy, keep(table, strings->items[i]));
    return copy;
}

struct table *table_new(size_t n_rows)
{
    struct arena *arena = arena_new();
    struct table *table = NEW(arena, struct table, 1);
    *table = (struct table){.name = "the data",
                            .n_rows = n_rows,
                            .arena = arena,
                            .index = index_new(arena),
                            .columns = NEW(arena, struct column, 0)};
    table_keep_options(table, NULL);
    return table;
}

void table_free(struct table *table)
{
    if (table)
        arena_free(table->arena);
}

void table_keep_options(struct table *table, const struct table_options *options)
{
    if (options) {
        table->options.names = keep(table, options->names);
        table->options.na = keep(table, options->na);
        table->options.text = keep(table, options->text);
        table->options.n_rows = options->n_rows;
        table->options.old_rules = options->old_rules;
    }
    const char *usual = table->options.old_rules ? "NA,NaN,N/A,null" : MISSING_MARKERS;
    table->missing =
        header_parse_labels(table->arena, table->options.na ? table->options.na : usual);
    memset(table->starts_marker, table->options.na != NULL, sizeof table->starts_marker);
    for (size_t i = 0; i < table->missing.count; i++)
        table->starts_marker[(unsigned char)*table->missing.items[i]] = true;
}

bool table_is_missing(const struct table *table, const char *text, size_t length)
{
    for (size_t i = 0; i < table->missing.count; i++) {
        const char *marker = table->missing.items[i];
        if (*marker == *text && strlen(marker) == length && memcmp(marker, text, length) == 0)
            return true;
        /* The marker -999 also stands for -999.0. */
        double code, value;
        if (table->options.na && number_parse(marker, &code) &&
            number_scan(text, &value) == text + length && value == code)
            return true;
    }
    return length == 0;
}

static const char *normal_form(struct arena *arena, const struct table *table, const char *text)
{
    return table->options.old_rules ? text : text_normalize(arena, text);
}

const char *table_tidy(struct arena *arena, const struct table *table, const char *text)
{
    text = normal_form(arena, table, text);
    return text && table_is_missing(table, text, strlen(text)) ? "" : text;
}

size_t table_column(struct table *table, const char *name)
{
    size_t column = index_add(table->index, name, strlen(name)), count = table->names.count;
    if (column == count) {
        (void)PUSH(table->arena, table->columns, count);
        strings_add(table->arena, &table->names, index_key(table->index, column));
    }
    return column;
}

static struct column *emptied_column(struct table *table, const char *name)
{
    size_t position = table_column(table, name);
    struct column *column = &table->columns[position];
    column->length = 0;
    column->constant = column->repeated = column->grouped_digits = false;
    return column;
}

void table_set_numbers(struct table *table, const char *name, const double *values)
{
    struct column *column = emptied_column(table, name);
    for (size_t row = 0; row < table->n_rows; row++) {
        char text[NUMBER_SIZE];
        char *end = isnan(values[row]) ? text : number_print_exact(text, values[row]);
        column_append(table->arena, column, text, (size_t)(end - text));
    }
}

void table_set_labels(struct table *table, const char *name, const char *const *labels)
{
    struct column *column = emptied_column(table, name);
    for (size_t row = 0; row < table->n_rows; row++) {
        const char *label = labels[row] ? labels[row] : "";
        column_append(table->arena, column, label, strlen(label));
    }
}

bool table_parse_list(struct arena *arena, const char *text, const char **name,
                      struct strings *items)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return false;
    *name = text_split(arena, text, '=').items[0];
    *items = header_parse_labels(arena, equals + 1);
    return **name && items->count;
}

static bool add_value(struct table *table, const char *text, struct status *status)
{
    const char *name;
    struct strings items;
    if (!table_parse_list(table->arena, text, &name, &items))
        return MISUSE(status, "-v %s: expected NAME=VALUE[,VALUE...]", text);
    if (index_find(table->index, name, strlen(name)) >= 0)
        return MISUSE(status, "-v %s: there is already a column '%s'\nchoose another name", text,
                      name);
    if (items.count != 1 && items.count != table->n_rows)
        return MISUSE(status, "-v %s: %zu values for %zu rows\ngive one value, or one for each row",
                      text, items.count, table->n_rows);
    for (size_t i = 0; i < items.count; i++)
        if (!(items.items[i] = table_tidy(table->arena, table, items.items[i])))
            return MISUSE(status, "-v %s: " NOT_UTF8, name);
    struct column *column = emptied_column(table, name);
    column->constant = items.count == 1;
    for (size_t row = 0; row < table->n_rows; row++) {
        const char *item = items.items[column->constant ? 0 : row];
        column_append(table->arena, column, item, strlen(item));
    }
    strings_add(table->arena, &table->values, keep(table, text));
    return true;
}

bool table_add_values(struct table *table, const struct strings *values, struct status *status)
{
    for (size_t i = 0; i < values->count; i++)
        if (!add_value(table, values->items[i], status))
            return false;
    return true;
}

struct table *table_from_values(const struct strings *values, const struct table_options *options,
                                struct status *status)
{
    if (options && options->names) {
        status_set(status, STATUS_USAGE, "--names has no effect, since no file is read");
        return NULL;
    }
    struct table *table = table_new(1);
    table->name = "the -v values";
    table_keep_options(table, options);
    for (size_t i = 0; i < values->count; i++) {
        const char *name;
        struct strings items;
        if (table_parse_list(table->arena, values->items[i], &name, &items))
            table->n_rows = MAX(table->n_rows, items.count);
    }
    if (table_add_values(table, values, status) &&
        (!options || table_declare_levels(table, &options->levels, status)))
        return table;
    table_free(table);
    return NULL;
}

static bool declare(struct table *table, const char *text, struct status *status)
{
    const char *name;
    struct strings levels;
    if (!table_parse_list(table->arena, text, &name, &levels))
        return MISUSE(status, "expected COLUMN=LABEL,LABEL...");
    ptrdiff_t column = table_require(table, name, status);
    if (column < 0)
        return false;
    if (table->columns[column].levels.count)
        return MISUSE(status, "the levels of '%s' are declared twice", name);
    struct index *seen = index_new(table->arena);
    for (size_t i = 0; i < levels.count; i++)
        if (!(levels.items[i] = normal_form(table->arena, table, levels.items[i])))
            return MISUSE(status, NOT_UTF8);
    for (size_t i = 0; i < levels.count; i++)
        if (!*levels.items[i] || index_add(seen, levels.items[i], strlen(levels.items[i])) != i)
            return MISUSE(status, "the label '%s' is empty or repeated", levels.items[i]);
    table->columns[column].levels = levels;
    strings_add(table->arena, &table->options.levels, keep(table, text));
    return true;
}

bool table_declare_levels(struct table *table, const struct strings *levels, struct status *status)
{
    for (size_t i = 0; i < levels->count; i++) {
        if (!declare(table, levels->items[i], status)) {
            status_prefix(status, "--levels %s", levels->items[i]);
            return false;
        }
    }
    return true;
}

struct strings table_cells(struct arena *arena, const struct table *table, size_t column)
{
    struct strings cells = {table->n_rows, NEW(arena, const char *, table->n_rows)};
    const char *cell = table->columns[column].text;
    for (size_t row = 0; row < table->n_rows; row++, cell = column_next(cell))
        cells.items[row] = cell;
    return cells;
}

struct table *table_like(const struct table *table, size_t n_rows)
{
    struct table *like = table_new(n_rows);
    like->name = keep(like, table->name);
    like->path = keep(like, table->path);
    like->was_read = table->was_read;
    like->was_text = table->was_text;
    like->has_more = table->has_more;
    like->n_read = table->n_read;
    like->values = keep_all(like, &table->values);
    like->options.levels = keep_all(like, &table->options.levels);
    table_keep_options(like, &table->options);
    return like;
}

struct table *table_subset(const struct table *table, size_t n_rows, const size_t *rows)
{
    struct table *subset = table_like(table, n_rows);
    subset->numbers = NEW(subset->arena, size_t, n_rows);
    subset->lines = table->lines ? NEW(subset->arena, size_t, n_rows) : NULL;
    for (size_t i = 0; i < n_rows; i++) {
        subset->numbers[i] = table_row_number(table, rows[i]);
        if (table->lines)
            subset->lines[i] = table->lines[rows[i]];
    }
    for (size_t j = 0; j < table->names.count; j++) {
        struct column *column = emptied_column(subset, table->names.items[j]);
        *column = table->columns[j];
        column->text = NULL;
        column->length = column->capacity = 0;
        column->levels = keep_all(subset, &column->levels);
        struct strings cells = table_cells(subset->arena, table, j);
        for (size_t i = 0; i < n_rows; i++)
            column_append(subset->arena, column, cells.items[rows[i]],
                          strlen(cells.items[rows[i]]));
        arena_release(cells.items);
    }
    return subset;
}

struct table *table_copy(const struct table *table)
{
    struct arena *scratch = arena_new();
    size_t *rows = NEW(scratch, size_t, table->n_rows);
    for (size_t i = 0; i < table->n_rows; i++)
        rows[i] = i;
    struct table *copy = table_subset(table, table->n_rows, rows);
    arena_free(scratch);
    return copy;
}

ptrdiff_t table_find(const struct table *table, const char *name)
{
    ptrdiff_t found = index_find(table->index, name, strlen(name));
    if (found >= 0)
        return found;
    struct arena *scratch = arena_new();
    const char *wanted = text_fold(scratch, name);
    size_t count = 0;
    for (size_t i = 0; i < table->names.count; i++) {
        const char *other = table->names.items[i];
        if (text_is_ascii(other) ? strcasecmp(other, wanted) == 0
                                 : text_equal(text_fold(scratch, other), wanted)) {
            found = (ptrdiff_t)i;
            count++;
        }
    }
    arena_free(scratch);
    return count == 1 ? found : -1;
}

bool table_check_name(const struct table *table, size_t column, struct status *status)
{
    return !table->columns[column].repeated ||
           FAIL(status, "%s: two columns are named '%s'\nrename one, or give --names", table->name,
                table->names.items[column]);
}

ptrdiff_t table_require(const struct table *table, const char *name, struct status *status)
{
    ptrdiff_t column = table_find(table, name);
    if (column >= 0)
        return column;
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < table->names.count; i++)
        suggestion_offer(&suggestion, table->names.items[i]);
    struct arena *scratch = arena_new();
    bool numbered = table->names.count && text_equal(table->names.items[0], "V1");
    status_set(status, STATUS_FAILED, "%s: no column '%s' among %s%s", table->name, name,
               strings_join(scratch, &table->names, ", ", NAMES_SHOWN),
               numbered ? "\nname the columns with --names" : suggestion_text(&suggestion));
    arena_free(scratch);
    return -1;
}

size_t table_row_number(const struct table *table, size_t row)
{
    return table->numbers ? table->numbers[row] : row + 1;
}

const char *table_where(struct arena *arena, const struct table *table, size_t row)
{
    if (table->lines)
        return text_format(arena, "%s:%zu", table->name, table->lines[row]);
    return text_format(arena, "%s, row %zu", table->name, table_row_number(table, row));
}

bool table_is_constant(const struct table *table, size_t column)
{
    return table->columns[column].constant;
}

static bool has_empty_cell(const struct column *column)
{
    const char *text = column->text;
    size_t length = column->length;
    unsigned empty = !text[0];
    SIMD_SUM(empty)
    for (size_t i = 1; i < length; i++)
        empty += !(text[i - 1] | text[i]);
    return empty;
}

size_t table_mark_missing(const struct table *table, size_t column, bool *missing)
{
    if (!table->n_rows || !has_empty_cell(&table->columns[column]))
        return 0;
    size_t count = 0;
    const char *cell = table->columns[column].text;
    for (size_t row = 0; row < table->n_rows; row++, cell = column_next(cell)) {
        missing[row] |= !*cell;
        count += !*cell;
    }
    return count;
}

size_t *table_complete_rows(struct arena *arena, const struct table *table, size_t n_columns,
                            const size_t *columns, size_t *n_rows, struct status *status)
{
    bool *incomplete = NEW(arena, bool, table->n_rows);
    struct strings counts = {0};
    for (size_t j = 0; j < n_columns; j++) {
        size_t count = table_mark_missing(table, columns[j], incomplete);
        if (count)
            strings_add(arena, &counts,
                        text_format(arena, "%zu in %s", count, table->names.items[columns[j]]));
    }
    size_t *rows = NEW(arena, size_t, table->n_rows);
    *n_rows = 0;
    for (size_t row = 0; row < table->n_rows; row++)
        if (!incomplete[row])
            rows[(*n_rows)++] = row;
    arena_release(incomplete);

    const char *list = strings_join(arena, &counts, ", ", NAMES_SHOWN);
    if (!*n_rows) {
        status_set(status, STATUS_FAILED, "%s: no row is complete; missing values: %s", table->name,
                   list);
        return NULL;
    }
    if (counts.count)
        note(status, "%s: left out %zu of %zu rows for missing values: %s", table->name,
             table->n_rows - *n_rows, table->n_rows, list);
    return rows;
}
