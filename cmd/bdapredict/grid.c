#include "bdapredict/grid.h"

#include "flow/predictions.h"
#include "io/date.h"
#include "io/number.h"

#include <math.h>
#include <string.h>

/* A number with few values may be a factor, so it keeps to them. */
enum { FEW_VALUES = 12, USUAL_POINTS = 50 };

struct grid {
    struct arena *arena;
    const struct observations *seen;
    const struct table *fitted;
    struct strings *values; /* for each column of the fitted table; none if it is left out */
    size_t *strides;
    size_t n_rows;
};

/* The labels of a column that occur in the fitted rows, in order, with their counts. */
struct tally {
    struct strings labels;
    size_t *counts;
    bool ordered; /* they are numbers or dates, and label no groups */
};

static bool parse_value(const char *text, double *value)
{
    return number_parse(text, value) || date_parse(text, strlen(text), value);
}

static bool count_labels(const struct grid *grid, size_t column, struct tally *tally,
                         struct status *status)
{
    struct labels labels;
    if (!table_labels(grid->arena, grid->fitted, column, &labels, status))
        return false;
    *tally =
        (struct tally){.counts = NEW(grid->arena, size_t, labels.levels.count),
                       .ordered = !labels.declared &&
                                  !column_is_among(grid->fitted, column, &grid->seen->groupings)};
    for (size_t i = 0; i < grid->seen->n_rows; i++)
        if (labels.codes[grid->seen->positions[i]] != LABEL_MISSING)
            tally->counts[labels.codes[grid->seen->positions[i]]]++;
    for (size_t k = 0; k < labels.levels.count; k++) {
        if (!tally->counts[k])
            continue;
        tally->counts[tally->labels.count] = tally->counts[k];
        strings_add(grid->arena, &tally->labels, labels.levels.items[k]);
        tally->ordered &= parse_value(labels.levels.items[k], &(double){0});
    }
    return true;
}

/* The lower median is a value that occurs, so it serves for a count, a time or a factor too. */
static const char *typical(const struct tally *tally)
{
    size_t total = 0, best = 0;
    for (size_t k = 0; k < tally->labels.count; k++) {
        total += tally->counts[k];
        best = tally->counts[k] > tally->counts[best] ? k : best;
    }
    for (size_t k = 0, below = 0; tally->ordered && 2 * below < total; below += tally->counts[k++])
        best = k;
    return total ? tally->labels.items[best] : NULL;
}

static const char *point_text(struct arena *arena, double point, bool date)
{
    if (date)
        return date_text(arena, point);
    char *text = NEW(arena, char, NUMBER_SIZE);
    number_print(text, point, 15);
    return text;
}

/* Evenly spaced points between two values; dates are whole, unless either has a time. */
static struct strings spread(struct arena *arena, const char *from, const char *to, size_t count,
                             bool whole)
{
    double low, high, last = NAN;
    bool dates = date_parse(from, strlen(from), &low);
    struct strings points = {0};
    for (size_t i = 0; parse_value(from, &low) && parse_value(to, &high) && i < count; i++) {
        double point = (low * (double)(count - 1 - i) + high * (double)i) / (double)(count - 1);
        point = whole || (dates && low == floor(low) && high == floor(high)) ? round(point) : point;
        if (point != last)
            strings_add(arena, &points, point_text(arena, last = point, dates));
    }
    return points;
}

static struct strings whole_range(struct arena *arena, const struct tally *tally)
{
    const struct strings *labels = &tally->labels;
    if (!tally->ordered || labels->count <= FEW_VALUES)
        return *labels;
    bool whole = true;
    for (size_t k = 0; k < labels->count; k++) {
        double value;
        whole &= parse_value(labels->items[k], &value) && value == floor(value);
    }
    return spread(arena, labels->items[0], labels->items[labels->count - 1], USUAL_POINTS, whole);
}

static struct strings given_values(struct arena *arena, const char *text, bool ordered)
{
    struct strings parts = text_split(arena, text, ':');
    double count;
    if (!ordered || parts.count == 1)
        return header_parse_labels(arena, text);
    bool valid = parts.count == 3 && number_parse(parts.items[2], &count) && count >= 2 &&
                 count <= GRID_MOST_ROWS && count == floor(count);
    return valid ? spread(arena, parts.items[0], parts.items[1], (size_t)count, false)
                 : (struct strings){0};
}

static bool add_axis(struct grid *grid, const struct model *model, const char *axis,
                     struct status *status)
{
    const char *name = text_split(grid->arena, axis, '=').items[0], *equals = strchr(axis, '=');
    ptrdiff_t found = table_require(grid->fitted, name, status);
    size_t column = (size_t)found;
    struct tally tally;
    if (found < 0 || !count_labels(grid, column, &tally, status))
        return false;
    if (!column_is_among(grid->fitted, column, &model->columns))
        return MISUSE(status, "the model does not use '%s'\nit uses %s", name,
                      strings_join(grid->arena, &model->columns, ", ", 20));
    if (grid->values[column].count)
        return MISUSE(status, "'%s' is given twice", name);
    if (!equals && column_is_among(grid->fitted, column, &grid->seen->sources))
        return MISUSE(status, "'%s' is the response\nname a predictor", name);
    struct strings values = equals ? given_values(grid->arena, equals + 1, tally.ordered)
                                   : whole_range(grid->arena, &tally);
    if (!values.count)
        return MISUSE(status,
                      "'%s' is not NAME, NAME=LO:HI:COUNT or NAME=a,b,c\nCOUNT is from 2 to %d",
                      axis, GRID_MOST_ROWS);
    grid->values[column] = values;
    grid->strides[column] = grid->n_rows;
    grid->n_rows *= values.count;
    return grid->n_rows <= GRID_MOST_ROWS ||
           MISUSE(status, "a grid is limited to %d rows", GRID_MOST_ROWS);
}

static bool add_typical(struct grid *grid, size_t column, struct status *status)
{
    struct tally tally;
    if (grid->values[column].count || table_is_constant(grid->fitted, column) ||
        column_is_among(grid->fitted, column, &grid->seen->sources))
        return true;
    if (!count_labels(grid, column, &tally, status))
        return false;
    strings_add(grid->arena, &grid->values[column], typical(&tally));
    grid->strides[column] = 1;
    return true;
}

static struct table *fill_table(const struct grid *grid)
{
    struct table *table = table_new(grid->n_rows);
    const char **cells = NEW(grid->arena, const char *, grid->n_rows);
    table->name = "the grid";
    for (size_t column = 0; column < grid->fitted->names.count; column++) {
        const struct strings *values = &grid->values[column];
        for (size_t row = 0; values->count && row < grid->n_rows; row++)
            cells[row] = values->items[row / grid->strides[column] % values->count];
        if (values->count)
            table_set_labels(table, grid->fitted->names.items[column], cells);
    }
    return table;
}

struct table *prediction_grid_new(const struct model *model, const struct table *fitted,
                                  const struct strings *axes, struct status *status)
{
    struct arena *scratch = arena_new();
    struct grid grid = {scratch,
                        &model->observations,
                        fitted,
                        NEW(scratch, struct strings, fitted->names.count),
                        NEW(scratch, size_t, fitted->names.count),
                        1};
    bool ready = true;
    for (size_t i = 0; ready && i < axes->count; i++)
        ready = add_axis(&grid, model, axes->items[i], status);
    for (size_t j = 0; ready && j < model->columns.count; j++)
        ready = add_typical(&grid, (size_t)table_find(fitted, model->columns.items[j]), status);
    struct table *table = ready ? fill_table(&grid) : NULL;
    arena_free(scratch);
    return table;
}

bool grid_varies_groups(const struct model *model, const struct table *fitted,
                        const struct strings *axes)
{
    struct arena *scratch = arena_new();
    bool varies = false;
    for (size_t i = 0; i < axes->count; i++) {
        ptrdiff_t column = table_find(fitted, text_split(scratch, axes->items[i], '=').items[0]);
        varies |=
            column >= 0 && column_is_among(fitted, (size_t)column, &model->observations.groupings);
    }
    arena_free(scratch);
    return varies;
}
