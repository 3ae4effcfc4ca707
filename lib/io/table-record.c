/* A table's trace in the header of a draws stream, and the way back from it. */
#include "io/column.h"
#include "io/path.h"

#include <stdlib.h>

#define PIPED "-"
#define REMEDIES "name the file with -d FILE, or fit with -E to carry the data in the draws"

static void add_each(struct header *header, const char *key, const struct strings *values)
{
    for (size_t i = 0; i < values->count; i++)
        header_add(header, key, "%s", values->items[i]);
}

void table_record(const struct table *table, struct header *header)
{
    if (table->was_read) {
        header_add(header, "data", "%s", table->path ? table->path : PIPED);
        header_add(header, "data-rows", "%zu", table->n_read);
    }
    if (table->options.old_rules)
        header_add(header, "data-rules", "1");
    if (table->options.text)
        header_add(header, "data-text", "%s", table->options.text);
    if (table->was_text)
        header_add(header, "data-layout", "lines");
    if (table->options.names)
        header_add(header, "data-names", "%s", table->options.names);
    if (table->options.na)
        header_add(header, "data-na", "%s", table->options.na);
    add_each(header, "data-levels", &table->options.levels);
    add_each(header, "data-value", &table->values);
}

/* A stream that readers would refuse must not be the only copy of the data. */
static void check_embedded(const struct header *header, size_t first)
{
    static const size_t most_each = (size_t)250 << 20, most_in_all = (size_t)2000 << 20;
    size_t total = 0;
    for (size_t i = first; i < header->count; i++) {
        size_t length = strlen(header->entries[i].value);
        total += length;
        if (length > most_each || total > most_in_all)
            end_program("embedded data are limited to 250 MB a column, and 2000 MB in all\n"
                        "keep them in a file, and leave out -E");
    }
}

void table_embed(const struct table *table, size_t n_columns, const size_t *columns,
                 struct header *header)
{
    size_t first = header->count;
    struct arena *scratch = arena_new();
    double *numbers = NEW(scratch, double, table->n_rows);
    for (size_t row = 0; row < table->n_rows; row++)
        numbers[row] = (double)table_row_number(table, row);
    header_add_numbers(header, "embedded-rows", table->n_rows, numbers);

    struct strings names = {0};
    for (size_t j = 0; j < n_columns; j++)
        strings_add(scratch, &names, table->names.items[columns[j]]);
    header_add_labels(header, "embedded-names", &names);
    for (size_t j = 0; j < n_columns; j++) {
        struct strings cells = table_cells(scratch, table, columns[j]);
        header_add_labels(header, "embedded-column", &cells);
        arena_release(cells.items);
    }
    arena_free(scratch);
    check_embedded(header, first);
}

static bool unpack(struct table *table, const struct header *header)
{
    double *numbers;
    struct strings names = header_parse_labels(table->arena, header_get(header, "embedded-names"));
    struct strings columns = header_get_all(header, "embedded-column");
    if (!header_parse_numbers(table->arena, header_get(header, "embedded-rows"), &table->n_rows,
                              &numbers) ||
        columns.count != names.count)
        return false;
    table->numbers = NEW(table->arena, size_t, table->n_rows);
    for (size_t row = 0; row < table->n_rows; row++) {
        if (!(numbers[row] >= 1 && numbers[row] <= UINT32_MAX))
            return false;
        table->numbers[row] = (size_t)numbers[row];
    }
    for (size_t j = 0; j < columns.count; j++) {
        struct strings cells = header_parse_labels(table->arena, columns.items[j]);
        if (cells.count != table->n_rows)
            return false;
        table_set_labels(table, names.items[j], cells.items);
        arena_release(cells.items);
    }
    return true;
}

/* Embedded data hold only the columns that were used, those from -v among them. */
static bool restore_settings(struct table *table, const struct strings *values,
                             const struct strings *levels, struct status *status)
{
    const char *name;
    struct strings items, constants = {0}, applicable = {0};
    for (size_t i = 0; i < values->count; i++) {
        if (!table_parse_list(table->arena, values->items[i], &name, &items) || items.count > 1)
            continue;
        ptrdiff_t column = strings_find(&table->names, name);
        if (column >= 0)
            table->columns[column].constant = true;
        else
            strings_add(table->arena, &constants, values->items[i]);
    }
    if (!table_add_values(table, &constants, status))
        return false;
    for (size_t i = 0; i < levels->count; i++)
        if (table_parse_list(table->arena, levels->items[i], &name, &items) &&
            table_find(table, name) >= 0)
            strings_add(table->arena, &applicable, levels->items[i]);
    return table_declare_levels(table, &applicable, status);
}

struct table_options table_recall_options(const struct header *header)
{
    const char *n_rows = header_get(header, "data-rows");
    return (struct table_options){.names = header_get(header, "data-names"),
                                  .na = header_get(header, "data-na"),
                                  .text = header_get(header, "data-text"),
                                  .n_rows = n_rows ? strtoul(n_rows, NULL, 10) : 0,
                                  .old_rules = header_get(header, "data-rules")};
}

/* From a file, or without one from the header alone. */
static struct table *restore(const struct header *header, const char *path, struct status *status)
{
    struct table_options options = table_recall_options(header);
    struct strings values = header_get_all(header, "data-value");
    struct strings levels = header_get_all(header, "data-levels");
    struct table *table;
    bool whole;
    if (path) {
        bool lines = header_get(header, "data-layout");
        table = lines || options.text ? table_read_corpus(path, lines, &options, status)
                                      : table_read(path, &options, status);
        whole = table && table_add_values(table, &values, status) &&
                table_declare_levels(table, &levels, status);
    } else if (header_get(header, "embedded-rows")) {
        table = table_new(0);
        table->name = "the embedded data";
        table->options.old_rules = options.old_rules;
        whole =
            (unpack(table, header) || FAIL(status, "the embedded data are damaged\n" REMEDIES)) &&
            restore_settings(table, &values, &levels, status);
    } else {
        options.levels = levels;
        return table_from_values(&values, &options, status);
    }
    if (whole)
        return table;
    table_free(table);
    return NULL;
}

static struct table *try_place(const struct header *header, const char *path,
                               struct acceptance acceptance, struct status *status)
{
    bool quiet = status->quiet;
    status->quiet = true; /* the fit has made its notes */
    struct table *table = restore(header, path, status);
    bool accepted =
        table && (!acceptance.accepts || acceptance.accepts(acceptance.context, table, status));
    status->quiet = quiet;
    if (!accepted) {
        table_free(table);
        return NULL;
    }
    if (table->has_more)
        note(status, "%s has grown, and only the %zu rows that it had are used", table->name,
             table->n_read);
    return table;
}

struct table *table_recall(const struct header *header, const char *path,
                           struct acceptance acceptance, struct status *status)
{
    const char *name = header_get(header, "data");
    if (path || !name || header_get(header, "embedded-rows"))
        return try_place(header, path, acceptance, status);
    if (text_equal(name, PIPED)) {
        status_set(status, STATUS_FAILED, "the data of this fit came through a pipe\n" REMEDIES);
        return NULL;
    }
    struct strings places = path_data_places(header);
    struct status first = *status;
    status_set(&first, STATUS_FAILED, "cannot find %s, the data of this fit\n" REMEDIES, name);
    for (size_t i = 0; i < places.count; i++) {
        struct status own = *status;
        struct table *table = try_place(header, places.items[i], acceptance, &own);
        if (table)
            return table;
        first = i ? first : own;
    }
    *status = first;
    return NULL;
}

/* Each comment has a column's name, then the rows at which its cells start or cease to be there. */
void table_record_known(const struct table *table, size_t n_columns, const size_t *columns,
                        struct header *header)
{
    for (size_t j = 0; j < n_columns; j++) {
        struct strings items = {0};
        strings_add(header->arena, &items, table->names.items[columns[j]]);
        const char *cell = table->columns[columns[j]].text;
        for (size_t row = 0; row < table->n_rows; row++, cell = column_next(cell))
            if (!*cell == (items.count % 2 == 0))
                strings_add(header->arena, &items, text_format(header->arena, "%zu", row + 1));
        header_add_labels(header, "data-known", &items);
    }
}

struct table *table_as_known(const struct table *table, const struct header *header)
{
    struct table *known = table_like(table, table->n_rows);
    struct strings records = header_get_all(header, "data-known");
    for (size_t j = 0; j < records.count; j++) {
        struct strings items = header_parse_labels(known->arena, records.items[j]);
        ptrdiff_t column = items.count ? table_find(table, items.items[0]) : -1;
        if (column < 0)
            continue;
        struct strings cells = table_cells(known->arena, table, (size_t)column);
        for (size_t row = 0, next = 1; row < table->n_rows; row++) {
            next += next < items.count && strtoul(items.items[next], NULL, 10) == row + 1;
            cells.items[row] = next % 2 ? NULL : cells.items[row];
        }
        table_set_labels(known, items.items[0], cells.items);
        struct column *copy = &known->columns[table_column(known, items.items[0])];
        copy->levels = table->columns[column].levels;
        copy->constant = table->columns[column].constant;
    }
    return known;
}
