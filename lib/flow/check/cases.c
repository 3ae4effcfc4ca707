#include "flow/check/check.h"

#include <math.h>

static bool count_copies(struct cases *cases, struct status *status)
{
    const struct observations *seen = &cases->fitted->model->observations;
    bool whole = seen->weights;
    double most = 1;
    for (size_t i = 0; seen->weights && i < seen->n_rows; i++) {
        whole &= seen->weights[i] == floor(seen->weights[i]);
        most = fmax(most, seen->weights[i]);
    }
    if (seen->weights && !whole)
        note(status, "the weights are not whole numbers, so each row is checked as one case");
    if (whole && most > 1 && most * (double)seen->n_rows > CHECK_MOST_REPEATS)
        return FAIL(status, "%zu rows times the largest weight, %.0f, pass the limit of %d",
                    seen->n_rows, most, CHECK_MOST_REPEATS);
    cases->rows_are_cases = !whole;
    cases->most_copies = whole ? (size_t)most : 1;
    return true;
}

static size_t copies_of(const struct cases *cases, size_t observation)
{
    const struct observations *seen = &cases->fitted->model->observations;
    const double *weights = seen->weights;
    if (seen->names.count == 1 && isnan(seen->y[observation]))
        return 0;
    return !weights                ? 1
           : cases->rows_are_cases ? weights[observation] > 0
                                   : (size_t)weights[observation];
}

/* A counting sort, in which rows without a label come last. Empty groups are dropped. */
static void sort_cases(struct arena *arena, const struct labels *labels, struct cases *cases)
{
    const struct observations *seen = &cases->fitted->model->observations;
    size_t n_levels = labels->levels.count, *next = NEW(arena, size_t, n_levels + 1);
    size_t *levels = NEW(arena, size_t, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++) {
        int code = labels->codes ? labels->codes[seen->positions[i]] : LABEL_MISSING;
        levels[i] = code == LABEL_MISSING ? n_levels : (size_t)code;
        next[levels[i]] += copies_of(cases, i);
    }
    cases->starts = NEW(arena, size_t, n_levels + 2);
    for (size_t k = 0; k <= n_levels; k++) {
        size_t size = next[k];
        next[k] = cases->count;
        if (size)
            strings_add(arena, &cases->groups, k < n_levels ? labels->levels.items[k] : NULL);
        cases->starts[cases->groups.count] = cases->count += size;
    }
    cases->items = NEW(arena, struct one_case, cases->count);
    for (size_t i = 0; i < seen->n_rows; i++)
        for (size_t copy = 0; copy < copies_of(cases, i); copy++)
            cases->items[next[levels[i]]++] = (struct one_case){i, copy};
}

bool cases_find(struct arena *arena, const struct fitted_draws *fitted, const char *by,
                struct cases *cases, struct status *status)
{
    const struct table *table = fitted->stored_fit.table;
    struct labels labels = {0};
    *cases = (struct cases){fitted, .by = by};
    ptrdiff_t column = by ? table_require(table, by, status) : 0;
    if (column < 0 || (by && !table_groups(arena, table, (size_t)column, &labels, status)) ||
        !count_copies(cases, status))
        return false;
    sort_cases(arena, &labels, cases);
    return cases->count || FAIL(status, "no row has any weight, so there is nothing to check");
}

double *cases_read_column(struct arena *arena, const struct fitted_draws *fitted, size_t column)
{
    const struct observations *seen = &fitted->model->observations;
    const double *cells =
        table_numbers(arena, fitted->stored_fit.table, column, &(struct status){0});
    double *values = cells ? NEW(arena, double, seen->n_rows) : NULL;
    for (size_t i = 0; cells && i < seen->n_rows; i++)
        values[i] = cells[seen->positions[i]];
    return values;
}

void cases_name_columns(const struct cases *cases, const char *list, struct report *report)
{
    report->names = text_split(
        report->arena, text_format(report->arena, "%s%s", cases->by ? "group," : "", list), ',');
}

void cases_report_group(const struct cases *cases, size_t group, struct report *report)
{
    if (cases->by)
        report_text(report, cases->groups.items[group]);
}
