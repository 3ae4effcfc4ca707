/* Which columns and rows of a table PCA is about. */
#include "kinds/pca/parts.h"

#include "formula/frame.h"
#include "model/kinds.h"
#include "num/vector.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_COLUMNS = 50000, NAMES_SHOWN = 8 };

struct reader {
    struct arena *arena;
    const struct table *table;
    struct strings names;
    double *values; /* with room for every candidate */
    bool *taken;    /* for each of the table's columns */
};

static bool varies(size_t n, const double *values)
{
    size_t first = 0;
    while (first < n && isnan(values[first]))
        first++;
    for (size_t i = first + 1; i < n; i++)
        if (values[i] != values[first] && !isnan(values[i]))
            return true;
    return false;
}

static void keep(struct reader *reader, const char *name, const double *values)
{
    size_t n = reader->table->n_rows;
    vector_copy(n, values, reader->values + reader->names.count * n);
    strings_add(reader->arena, &reader->names, text_copy(reader->arena, name, strlen(name)));
}

static ptrdiff_t take(struct reader *reader, const char *name, struct status *status)
{
    ptrdiff_t column = table_require(reader->table, name, status);
    if (column < 0 || (reader->taken[column] && !MISUSE(status, "'%s' is named twice", name)))
        return -1;
    reader->taken[column] = true;
    return column;
}

/* Those of an earlier fit keep their spelling, and need not vary in these rows. */
static bool read_named(struct reader *reader, const struct strings *names, bool earlier,
                       struct status *status)
{
    const struct table *table = reader->table;
    for (size_t j = 0; j < names->count; j++) {
        ptrdiff_t column = take(reader, names->items[j], status);
        double *values =
            column < 0 ? NULL : table_numbers(reader->arena, table, (size_t)column, status);
        if (!values)
            return false;
        if (!earlier && !varies(table->n_rows, values))
            return FAIL(status, "%s: '%s' never varies\nleave it out", table->name,
                        names->items[j]);
        keep(reader, earlier ? names->items[j] : table->names.items[column], values);
        arena_release(values);
    }
    return true;
}

static bool read_others(struct reader *reader, const struct strings *omitted, struct status *status)
{
    const struct table *table = reader->table;
    for (size_t j = 0; j < omitted->count; j++)
        if (take(reader, omitted->items[j], status) < 0)
            return false;
    struct strings unfit = {0};
    for (size_t j = 0; j < table->names.count; j++) {
        enum column_kind kind;
        double *values;
        if (reader->taken[j])
            continue;
        if (!table_values(reader->arena, table, j, &kind, &values, status))
            return FAIL(status, "%s; or leave the column out with --omit",
                        text_format(reader->arena, "%s", status->message));
        if (values && varies(table->n_rows, values))
            keep(reader, table->names.items[j], values);
        else
            strings_add(reader->arena, &unfit, table->names.items[j]);
        arena_release(values);
    }
    if (unfit.count)
        note(status, "%s: left out columns that hold text or never vary: %s", table->name,
             strings_join(reader->arena, &unfit, ", ", NAMES_SHOWN));
    return true;
}

static bool read_columns(struct reader *reader, const struct model_request *request,
                         struct header *description, struct status *status)
{
    struct arena *arena = reader->arena;
    const struct table *table = reader->table;
    const char *earlier = kind_setting(request, "columns");
    const char *list = earlier ? earlier : kind_setting(request, "select");
    struct strings names = header_parse_labels(arena, list ? list : kind_setting(request, "omit"));
    size_t most = list ? MIN(names.count, table->names.count) : table->names.count;
    if (most > MOST_COLUMNS)
        return FAIL(status, "%s: PCA is limited to %d columns\nname some of them", table->name,
                    MOST_COLUMNS);
    reader->values = arena_resize(arena, NULL, most * table->n_rows, sizeof(double));
    if (!(list ? read_named(reader, &names, earlier, status) : read_others(reader, &names, status)))
        return false;
    if (!earlier) {
        struct header spelt = {.arena = arena};
        header_add_labels(&spelt, "columns", &reader->names);
        header_add(description, "setting", "columns=%s", spelt.entries->value);
    }
    return reader->names.count >= 2 ||
           FAIL(status, "%s: PCA needs at least two columns of numbers that vary", table->name);
}

/* A row with no value says nothing, though it can be predicted. */
static void choose_rows(struct reader *reader, bool all, struct observations *seen)
{
    size_t n = reader->table->n_rows, d = reader->names.count;
    size_t *positions = NEW(reader->arena, size_t, n), *numbers = NEW(reader->arena, size_t, n);
    for (size_t i = 0; i < n; i++) {
        bool wanted = all;
        for (size_t j = 0; !wanted && j < d; j++)
            wanted = !isnan(reader->values[j * n + i]);
        positions[seen->n_rows] = i;
        numbers[seen->n_rows] = table_row_number(reader->table, i);
        seen->n_rows += wanted;
    }
    for (size_t j = 0; seen->n_rows < n && j < d; j++)
        for (size_t i = 0; i < seen->n_rows; i++)
            reader->values[j * seen->n_rows + i] = reader->values[j * n + positions[i]];
    seen->positions = positions;
    seen->numbers = numbers;
}

bool pca_observe(struct arena *arena, const struct model_request *request, struct model *model,
                 struct status *status)
{
    const struct table *table = request->table;
    struct observations *seen = &model->observations;
    struct reader reader = {arena, table, .taken = NEW(arena, bool, table->names.count)};
    if (!read_columns(&reader, request, &model->description, status))
        return false;
    choose_rows(&reader, request->predicting, seen);
    size_t n = seen->n_rows;
    if (!n)
        return FAIL(status, "%s: no row has a value in these columns", table->name);
    if (n < table->n_rows)
        note(status, "%s: left out %zu of %zu rows, which have no values", table->name,
             table->n_rows - n, table->n_rows);
    model->columns = seen->names = seen->sources = seen->mean_labels = reader.names;
    model->n_responses = n * reader.names.count;
    seen->y = reader.values;

    uint64_t sum = 0; /* so that the order of the columns does not matter */
    for (size_t j = 0; j < reader.names.count; j++)
        sum += fingerprint_values(hash_text(0, reader.names.items[j]), n, seen->y + j * n, NULL);
    seen->fingerprint = hash_bytes(sum, seen->numbers, n * sizeof *seen->numbers);
    header_add(&model->description, "data-fingerprint", "%016" PRIx64, sum);
    header_add(&model->description, "response-fingerprint", "%016" PRIx64, seen->fingerprint);
    return true;
}
