#include "plot/plot.h"

#include "base/hash.h"
#include "io/number.h"
#include "stats/psis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *plot_operand(const struct plot *plot, size_t i, const char *fallback)
{
    return i < plot->operands.count ? plot->operands.items[i] : fallback;
}

size_t plot_limit(struct plot *plot, size_t most)
{
    if (plot->variables.count > most)
        CAPTION(&plot->figure, "the first %zu of %zu variables; name others to see them", most,
                plot->variables.count);
    return MIN(plot->variables.count, most);
}

size_t plot_n_shown(struct plot *plot, size_t each)
{
    enum { USUAL_PANELS = 12 };
    return plot_limit(plot, MAX((plot->operands.count ? MOST_PANELS : USUAL_PANELS) / each, 1));
}

size_t *plot_pick(const struct plot *plot, size_t most, size_t *count)
{
    size_t n = plot->draws.n_draws;
    *count = MIN(n, most);
    size_t *picks = NEW(plot->arena, size_t, *count);
    struct random random = random_stream(plot->seed, 0);
    if (plot->weights)
        weights_resample(n, plot->weights, *count, picks, &random);
    else
        for (size_t i = 0; i < *count; i++)
            picks[i] = i * n / *count;
    return picks;
}

const char *plot_percent(const struct plot *plot, double share)
{
    return text_format(plot->arena, "%g%%", 100 * share);
}

/* Our own tables may hold Inf, which data may not. */
static double *numbers_with_infinities(struct arena *arena, const struct table *table,
                                       size_t column)
{
    struct labels labels;
    if (!table_labels(arena, table, column, &labels, &(struct status){.quiet = true}))
        return NULL;
    double *values = NEW(arena, double, table->n_rows);
    for (size_t i = 0; i < table->n_rows; i++) {
        const char *text = labels.codes[i] < 0 ? "NA" : labels.levels.items[labels.codes[i]];
        if (number_scan_any(text, &values[i]) != strchr(text, '\0'))
            return NULL;
    }
    return values;
}

static double *numbers_of(struct arena *arena, const struct table *table, const char *name,
                          struct status *status)
{
    ptrdiff_t column = table_require(table, name, status);
    if (column < 0)
        return NULL;
    struct status attempt = {.quiet = true};
    double *values = table_numbers(arena, table, (size_t)column, &attempt);
    values = values ? values : numbers_with_infinities(arena, table, (size_t)column);
    if (!values)
        status_set(status, attempt.code, "%s", attempt.message);
    return values;
}

double *plot_numbers(const struct plot *plot, const struct table *table, const char *name)
{
    return numbers_of(plot->arena, table, name, plot->status);
}

bool plot_is_numeric(const struct plot *plot, const struct table *table, const char *name)
{
    double *values = numbers_of(plot->arena, table, name, &(struct status){.quiet = true});
    if (values)
        arena_release(values);
    return values != NULL;
}

const char *plot_first_of(const struct plot *plot, const char *list)
{
    struct strings names = text_split(plot->arena, list, ',');
    for (size_t i = 0; i < names.count; i++)
        if (strings_find(&plot->table->names, names.items[i]) >= 0)
            return names.items[i];
    return NULL;
}

/* A number means little without the name of its column. */
static const char *group_name(struct arena *arena, const struct strings *columns,
                              const struct labels *labels, size_t row)
{
    struct strings parts = {0};
    for (size_t j = 0; j < columns->count; j++) {
        int code = labels[j].codes[row];
        const char *label = code < 0 ? "NA" : labels[j].levels.items[code];
        bool bare = code >= 0 && !number_parse(label, &(double){0});
        strings_add(arena, &parts,
                    bare ? label : text_format(arena, "%s %s", columns->items[j], label));
    }
    return parts.count ? strings_join(arena, &parts, ", ", parts.count) : NULL;
}

static int compare_groups(const void *left, const void *right, void *labels)
{
    const int *codes = labels;
    size_t a = ((const struct group *)left)->rows[0], b = ((const struct group *)right)->rows[0];
    return codes[a] != codes[b] ? codes[a] - codes[b] : (a > b) - (a < b);
}

struct group *plot_groups(const struct plot *plot, const struct table *table, const char *columns,
                          size_t *count)
{
    struct arena *arena = plot->arena;
    struct strings names = columns ? text_split(arena, columns, ',') : (struct strings){0};
    struct labels *labels = NEW(arena, struct labels, names.count);
    for (size_t j = 0; j < names.count; j++) {
        ptrdiff_t column = table_require(table, names.items[j], plot->status);
        if (column < 0 || !table_labels(arena, table, (size_t)column, &labels[j], plot->status))
            return NULL;
    }
    struct index *seen = index_new(arena);
    struct group *groups = NEW(arena, struct group, MOST_PANELS);
    int *codes = NEW(arena, int, names.count + 1);
    for (size_t i = 0; i < table->n_rows; i++) {
        for (size_t j = 0; j < names.count; j++)
            codes[j] = labels[j].codes[i];
        size_t g = index_add(seen, codes, (names.count + 1) * sizeof *codes);
        if (g == MOST_PANELS) {
            status_set(plot->status, STATUS_FAILED,
                       "%s makes more than %d groups\ngive --by a column with fewer labels",
                       columns, MOST_PANELS);
            return NULL;
        }
        if (!groups[g].n_rows)
            groups[g].name = group_name(arena, &names, labels, i);
        *PUSH(arena, groups[g].rows, groups[g].n_rows) = i;
    }
    *count = index_count(seen);
    if (names.count && plot_is_numeric(plot, table, names.items[0]))
        qsort_r(groups, *count, sizeof *groups, compare_groups, labels[0].codes);
    return groups;
}

static int compare_rows(const void *left, const void *right, void *values)
{
    const double *x = values;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (isnan(x[a]) != isnan(x[b]))
        return isnan(x[a]) ? 1 : -1;
    return x[a] < x[b] ? -1 : x[a] > x[b] ? 1 : (a > b) - (a < b);
}

void group_sort(struct group *group, const double *x)
{
    qsort_r(group->rows, group->n_rows, sizeof *group->rows, compare_rows, (void *)x);
}

void group_trace(struct mark *mark, const struct group *group, const double *x, const double *y,
                 const double *y2)
{
    for (size_t i = 0; i < group->n_rows; i++) {
        size_t row = group->rows[i];
        if (mark->shape != SHAPE_POINTS || !isnan(y[row]))
            mark_span(mark, x[row], y[row], x[row], y2[row]);
    }
}

const double *plot_positions(struct plot *plot, const struct table *table, const char *name,
                             struct axis *axis)
{
    ptrdiff_t column = table_require(table, name, plot->status);
    enum column_kind kind;
    struct labels labels;
    if (column < 0)
        return NULL;
    if (plot_is_numeric(plot, table, name))
        return plot_numbers(plot, table, name);
    if (!table_kind(table, (size_t)column, &kind, plot->status) ||
        !table_labels(plot->arena, table, (size_t)column, &labels, plot->status))
        return NULL;
    double *x = NEW(plot->arena, double, table->n_rows);
    for (size_t i = 0; i < table->n_rows; i++)
        x[i] = labels.codes[i] < 0 ? NAN : (double)labels.codes[i];
    axis->categories = labels.levels;
    return x;
}

size_t plot_n_distinct(const struct plot *plot, const struct table *table, const char *name)
{
    struct labels labels = {0};
    table_labels(plot->arena, table, (size_t)table_find(table, name), &labels, plot->status);
    return labels.levels.count;
}
