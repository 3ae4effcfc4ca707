/* A table's trace in the header of a draws stream, and the way back from it. */
#include "io/column.h"
#include "io/input.h"

#define PIPED "-"
#define REMEDIES "name the file with -d FILE, or fit with -E to carry the data in the draws"

static void add_each(struct header *header, const char *key, const struct strings *values)
{
    for (size_t i = 0; i < values->count; i++)
        header_add(header, key, "%s", values->items[i]);
}

void table_record(const struct table *table, struct header *header)
{
    if (table->was_read)
        header_add(header, "data", "%s", table->path ? table->path : PIPED);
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

static const char *locate(const struct header *header, const char *draws_path,
                          struct status *status)
{
    const char *name = header_get(header, "data"), *found = header_get(header, "data-found");
    if (text_equal(name, PIPED)) {
        status_set(status, STATUS_FAILED, "the data of this fit came through a pipe\n" REMEDIES);
        return NULL;
    }
    if (path_is_regular(name))
        return name;
    found = found && path_is_regular(found) ? found : path_beside(header->arena, name, draws_path);
    if (!found)
        status_set(status, STATUS_FAILED, "cannot find %s, the data of this fit\n" REMEDIES, name);
    return found;
}

struct table *table_recall(const struct header *header, const char *path, const char *draws_path,
                           struct status *status)
{
    struct table_options options = {.names = header_get(header, "data-names"),
                                    .na = header_get(header, "data-na")};
    struct strings values = header_get_all(header, "data-value");
    struct strings levels = header_get_all(header, "data-levels");
    const char *recorded = header_get(header, "data");
    struct table *table;
    bool whole;
    if (!path && header_get(header, "embedded-rows")) {
        table = table_new(0);
        table->name = "the embedded data";
        whole =
            (unpack(table, header) || FAIL(status, "the embedded data are damaged\n" REMEDIES)) &&
            restore_settings(table, &values, &levels, status);
    } else if (!path && !recorded) {
        options.levels = levels;
        return table_from_values(&values, &options, status);
    } else {
        path = path ? path : locate(header, draws_path, status);
        table = !path                               ? NULL
                : header_get(header, "data-layout") ? table_read_corpus(path, true, NULL, status)
                                                    : table_read(path, &options, status);
        whole = table && table_add_values(table, &values, status) &&
                table_declare_levels(table, &levels, status);
    }
    if (whole)
        return table;
    table_free(table);
    return NULL;
}
