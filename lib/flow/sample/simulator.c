#include "flow/sample/simulator.h"

#include "base/command.h"
#include "io/number.h"
#include "io/record.h"
#include "io/spool.h"
#include "io/table.h"

#include <math.h>
#include <string.h>

/* What it may write: so many bytes for each row, and for each summary in it; and some rows more. */
enum { ROW_BYTES = 1024, CELL_BYTES = 64, SPARE_ROWS = 1000 };

static bool take_observed(struct arena *arena, struct simulator *simulator,
                          const struct table *table, struct status *status)
{
    if (table->n_rows != 1)
        return FAIL(
            status,
            "%s: wanted one row of summaries, not %zu\nsummarise the data as the simulator does",
            table->name, table->n_rows);
    simulator->observed = NEW(arena, double, table->names.count);
    for (size_t j = 0; j < table->names.count; j++) {
        const char *name = table->names.items[j];
        const double *value = table_numbers(arena, table, j, status);
        if (!value || (isnan(*value) && !FAIL(status, "%s: %s is missing", table->name, name)))
            return false;
        simulator->observed[j] = *value;
        strings_add(arena, &simulator->summaries, text_format(arena, "%s", name));
    }
    return true;
}

bool simulator_observe(struct arena *arena, struct simulator *simulator, const char *path,
                       struct status *status)
{
    struct table *table = table_read(path, NULL, status);
    bool taken = table && take_observed(arena, simulator, table, status);
    table_free(table);
    return taken;
}

static void write_parameters(struct arena *arena, FILE *out, const struct strings *names, size_t n,
                             const double *rows, struct random *random)
{
    for (size_t j = 0; j < names->count; j++)
        fprintf(out, "%s,", cell_quote(arena, names->items[j], ','));
    fputs(".seed\n", out);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < names->count; j++) {
            char text[NUMBER_SIZE];
            number_print_exact(text, *rows++);
            fputs(text, out);
            fputc(',', out);
        }
        fprintf(out, "%zu\n", 1 + random_below(random, INT32_MAX - 1));
    }
}

static double **read_summaries(struct arena *arena, const struct strings *names, size_t n,
                               const char *path, struct status *status)
{
    struct table *table = table_read(path, NULL, status);
    if (!table) {
        if (text_starts(status->message, path))
            status_set(status, STATUS_FAILED, "%s",
                       text_format(arena, "its output%s", status->message + strlen(path)));
        return NULL;
    }
    table->name = "its output";
    double **columns = NEW(arena, double *, names->count);
    bool read = table->n_rows == n || FAIL(status,
                                           "it wrote %zu rows for %zu\nit must write a header, "
                                           "then a row of summaries for each row of parameters",
                                           table->n_rows, n);
    for (size_t j = 0; read && j < names->count; j++) {
        ptrdiff_t column = table_require(table, names->items[j], status);
        read = column >= 0 && (columns[j] = table_numbers(arena, table, (size_t)column, status));
    }
    table_free(table);
    return read ? columns : NULL;
}

double **simulator_run(struct arena *arena, const struct simulator *simulator, size_t n,
                       const double *rows, struct random *random, struct status *status)
{
    struct spool in = {0}, out = {0};
    double **columns = NULL;
    if (spool_open(&in, arena, status) && spool_open(&out, arena, status)) {
        size_t most = (n + SPARE_ROWS) * (ROW_BYTES + CELL_BYTES * simulator->summaries.count);
        write_parameters(arena, in.file, &simulator->parameters, n, rows, random);
        if (command_filter(simulator->command, in.file, out.file, most, status))
            columns = read_summaries(arena, &simulator->summaries, n, out.paths.items[0], status);
    }
    spool_close(&in);
    spool_close(&out);
    if (!columns)
        status_prefix(status, "--simulator");
    return columns;
}
