#include "bdascore/forecast.h"
#include "dist/dist.h"
#include "num/special.h"
#include "num/vector.h"

#include <ctype.h>
#include <string.h>

struct reader {
    struct arena *arena;
    const struct forecast_source *source;
    struct table *table; /* the rows that have a forecast */
    size_t outcome;      /* its column */
    struct forecasts *forecasts;
    struct status *status;
};

static double *numbers_of(const struct reader *reader, const char *name)
{
    return table_numbers(reader->arena, reader->table, (size_t)table_find(reader->table, name),
                         reader->status);
}

static bool refuse_row(const struct reader *reader, size_t row, const char *cause)
{
    return FAIL(reader->status, "%s: %s", table_where(reader->arena, reader->table, row), cause);
}

static bool read_numbers(const struct reader *reader)
{
    const struct forecast_source *source = reader->source;
    struct forecasts *f = reader->forecasts;
    f->kind = source->sd ? FORECAST_NORMAL : FORECAST_POINT;
    if (!(f->y = numbers_of(reader, source->observed)) ||
        !(f->mean = numbers_of(reader, source->mean)) ||
        (source->sd && !(f->sd = numbers_of(reader, source->sd))))
        return false;
    if (!f->sd)
        return true;
    double **arrays[] = {&f->lower, &f->upper, &f->log_score, &f->crps};
    for (size_t i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW(reader->arena, double, f->n_rows);
    double reach = dist_quantile(dist_find("normal"), log((1 - source->level) / 2),
                                 (double[]){0, 1}, TAIL_UPPER);
    for (size_t i = 0; i < f->n_rows; i++) {
        if (f->sd[i] <= 0)
            return refuse_row(reader, i, "an sd must be positive");
        double z = (f->y[i] - f->mean[i]) / f->sd[i];
        f->log_score[i] = -z * z / 2 - log(f->sd[i]) - LOG_SQRT_2PI;
        f->crps[i] = crps_normal(f->mean[i], f->sd[i], f->y[i]);
        f->lower[i] = f->mean[i] - reach * f->sd[i];
        f->upper[i] = f->mean[i] + reach * f->sd[i];
    }
    return true;
}

/* The names without a prefix that they share, such as p_ in p_cat and p_cow, or p in p1 and p2. */
static struct strings labels_in(struct arena *arena, const struct strings *names)
{
    const unsigned char *first = (const unsigned char *)names->items[0];
    size_t shared = strlen(names->items[0]);
    for (size_t k = 1; k < names->count; k++)
        while (strncmp(names->items[0], names->items[k], shared) != 0)
            shared--;
    while (shared && !strchr("_. ", first[shared - 1]) &&
           !(isalpha(first[shared - 1]) && isdigit(first[shared])))
        shared--;
    struct strings labels = {0};
    for (size_t k = 0; k < names->count; k++)
        strings_add(arena, &labels, names->items[k] + shared);
    return labels;
}

/* y is NULL for a column of words. */
static bool read_binary_outcomes(const struct reader *reader, const double *y, int *outcomes)
{
    static const char *labels[] = {"0", "1"};
    reader->forecasts->labels = (struct strings){LENGTH(labels), labels};
    for (size_t i = 0; i < reader->table->n_rows; i++) {
        if (!y || (y[i] * (1 - y[i]) != 0 && !isnan(y[i])))
            return refuse_row(reader, i,
                              text_format(reader->arena,
                                          "with one probability, outcomes are 0 or 1\n"
                                          "or say which is which: --levels %s=FAILURE,SUCCESS",
                                          reader->source->observed));
        outcomes[i] = isnan(y[i]) ? LABEL_MISSING : (int)y[i];
    }
    return true;
}

static bool read_outcomes(const struct reader *reader, int *outcomes)
{
    const struct strings *names = &reader->source->probabilities;
    struct forecasts *f = reader->forecasts;
    enum column_kind kind;
    double *y = NULL;
    if (names->count == 1 &&
        !table_values(reader->arena, reader->table, reader->outcome, &kind, &y, reader->status))
        return false;
    struct labels seen = {0};
    if (!y && !table_labels(reader->arena, reader->table, reader->outcome, &seen, reader->status))
        return false;
    if (!seen.declared && names->count == 1)
        return read_binary_outcomes(reader, y, outcomes);
    if (seen.declared && seen.levels.count != f->classes.n_classes)
        return FAIL(reader->status, "--levels gives %zu classes, but the forecasts are of %zu",
                    seen.levels.count, f->classes.n_classes);
    f->labels = seen.declared ? seen.levels : labels_in(reader->arena, names);
    for (size_t i = 0; i < f->n_rows; i++) {
        outcomes[i] = seen.codes[i];
        if (seen.declared || outcomes[i] == LABEL_MISSING)
            continue;
        const char *label = seen.levels.items[outcomes[i]];
        ptrdiff_t k = strings_find(names, label);
        outcomes[i] = (int)(k < 0 ? strings_find(&f->labels, label) : k);
        if (outcomes[i] < 0)
            return refuse_row(reader, i,
                              text_format(reader->arena,
                                          "no column is named for the outcome '%s'\n"
                                          "give the class of each, in order: --levels %s=LIST",
                                          label, reader->source->observed));
    }
    return true;
}

/* Probabilities may have been rounded to two decimals. */
static bool take_logs(const struct reader *reader, size_t row, double *p, size_t n_classes)
{
    bool lone = reader->source->probabilities.count == 1;
    if (lone)
        p[0] = 1 - p[1];
    double total = lone ? 1 : vector_sum(n_classes, p);
    if (fabs(total - 1) > MIN(0.0051 * (double)n_classes, 0.05))
        return refuse_row(reader, row, "the probabilities do not add up to 1");
    for (size_t k = 0; k < n_classes; k++) {
        if (p[k] < 0 || p[k] > 1)
            return refuse_row(reader, row,
                              "a probability must be from 0 to 1\nfor log odds, give --logits");
        p[k] = log(p[k] / total);
    }
    return true;
}

static bool read_classes(const struct reader *reader)
{
    const struct strings *names = &reader->source->probabilities;
    struct forecasts *f = reader->forecasts;
    size_t n_classes = MAX(names->count, 2);
    int *outcomes = NEW(reader->arena, int, f->n_rows);
    double *log_p = NEW(reader->arena, double, f->n_rows *n_classes);
    f->kind = FORECAST_CLASSES;
    f->classes = (struct classes){f->n_rows, n_classes, log_p, outcomes};
    for (size_t k = 0; k < names->count; k++) {
        double *column = numbers_of(reader, names->items[k]);
        if (!column)
            return false;
        for (size_t i = 0; i < f->n_rows; i++)
            log_p[i * n_classes + k + (names->count == 1)] = column[i];
        arena_release(column);
    }
    for (size_t i = 0; !reader->source->logits && i < f->n_rows; i++)
        if (!take_logs(reader, i, log_p + i * n_classes, n_classes))
            return false;
    if (reader->source->logits)
        classes_temper(&f->classes, 1);
    return read_outcomes(reader, outcomes);
}

/* The table itself, if all its rows are complete. */
static struct table *complete_rows(struct arena *arena, const struct forecast_source *source,
                                   struct table *table, struct status *status)
{
    const char *numeric[] = {source->mean, source->sd};
    struct strings names =
        source->mean ? (struct strings){source->sd ? 2 : 1, numeric} : source->probabilities;
    size_t *columns = NEW(arena, size_t, names.count), n_rows;
    for (size_t k = 0; k < names.count; k++) {
        ptrdiff_t column = table_require(table, names.items[k], status);
        if (column < 0)
            return NULL;
        columns[k] = (size_t)column;
    }
    size_t *rows = table_complete_rows(arena, table, names.count, columns, &n_rows, status);
    struct table *complete = !rows                    ? NULL
                             : n_rows < table->n_rows ? table_subset(table, n_rows, rows)
                                                      : table;
    arena_release(rows);
    return complete;
}

bool forecasts_from_table(struct arena *arena, const struct forecast_source *source,
                          const char *path, struct forecasts *forecasts, struct status *status)
{
    struct table *whole = table_read(path, &source->table, status);
    struct table *table = whole ? complete_rows(arena, source, whole, status) : NULL;
    if (table != whole)
        table_free(whole);
    if (table && source->unobserved && table_find(table, source->observed) < 0)
        table_set_labels(table, source->observed, NEW(arena, const char *, table->n_rows));
    ptrdiff_t outcome = table ? table_require(table, source->observed, status) : -1;
    bool fine = outcome >= 0;
    if (fine) {
        size_t *numbers = NEW(arena, size_t, table->n_rows);
        for (size_t i = 0; i < table->n_rows; i++)
            numbers[i] = table_row_number(table, i);
        *forecasts = (struct forecasts){.name = text_format(arena, "%s", table->name),
                                        .n_rows = table->n_rows,
                                        .numbers = numbers};
        struct reader reader = {arena, source, table, (size_t)outcome, forecasts, status};
        fine = source->mean ? read_numbers(&reader) : read_classes(&reader);
    }
    table_free(table);
    return fine;
}
