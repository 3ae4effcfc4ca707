#include "formula/frame.h"

#include <math.h>
#include <string.h>

struct frame *frame_new(struct arena *arena, const struct design_request *request,
                        const struct header *header, struct status *status)
{
    struct frame *frame = NEW(arena, struct frame, 1);
    *frame =
        (struct frame){.arena = arena,
                       .table = request->table,
                       .constants = request->constants,
                       .fitting = !header,
                       .without_groups = header && request->without_groups,
                       .columns = NEW(arena, struct frame_column, request->table->names.count),
                       .fitted_constants = fitted_constants_new(arena, header),
                       .whole = request->whole ? fitted_constants_new(arena, request->whole) : NULL,
                       .scope = frame_scope(frame),
                       .names = index_new(arena),
                       .status = status};
    return frame;
}

struct marks frame_marks(const struct frame *frame)
{
    return (struct marks){frame, .named = NEW(frame->arena, bool, frame->table->names.count)};
}

void frame_mark(void *context, const struct node *name)
{
    struct marks *marks = context;
    ptrdiff_t column = frame_find(marks->frame, name);
    if (column >= 0)
        marks->named[column] = true;
}

bool frame_keeps_partial(const struct frame *frame)
{
    return !fitted_constants_has(frame->fitted_constants, "complete rows only");
}

bool *frame_lacking(const struct frame *frame, const struct node *node)
{
    struct marks marks = frame_marks(frame);
    node_visit_names(node, frame_mark, &marks);
    bool *lacking = NEW(frame->arena, bool, frame->table->n_rows);
    for (size_t i = 0; i < frame->table->names.count; i++)
        if (marks.named[i])
            table_mark_missing(frame->table, i, lacking);
    return lacking;
}

void frame_mark_optional(struct marks *marks, const struct node *outcome)
{
    const struct frame *frame = marks->frame;
    bool *lacking = frame_lacking(frame, outcome);
    if (!marks->observed)
        marks->observed = NEW(frame->arena, bool, frame->table->n_rows);
    for (size_t row = 0; row < frame->table->n_rows; row++)
        marks->observed[row] |= !lacking[row];
    arena_release(lacking);
}

static bool keep_observed(struct frame *frame, const bool *observed, size_t *rows)
{
    size_t n_rows = 0;
    for (size_t i = 0; i < frame->n_rows; i++)
        if (observed[rows[i]])
            rows[n_rows++] = rows[i];
    if (n_rows && n_rows < frame->n_rows)
        note(frame->status, "%s: left out %zu of %zu rows, which have none of the responses",
             frame->table->name, frame->n_rows - n_rows, frame->table->n_rows);
    frame->n_rows = n_rows;
    return n_rows || FAIL(frame->status, "%s: no row has any of the responses", frame->table->name);
}

bool frame_choose_rows(struct frame *frame, const struct marks *needed, uint64_t *hash)
{
    size_t n_columns = 0, *columns = NULL;
    for (size_t i = 0; i < frame->table->names.count; i++)
        if (needed->named[i])
            *PUSH(frame->arena, columns, n_columns) = i;
    size_t *rows = table_complete_rows(frame->arena, frame->table, n_columns, columns,
                                       &frame->n_rows, frame->status);
    if (!rows || (needed->observed && !keep_observed(frame, needed->observed, rows)))
        return false;
    frame->rows = rows;
    size_t *numbers = NEW(frame->arena, size_t, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++) {
        numbers[row] = table_row_number(frame->table, frame->rows[row]);
        *hash = hash_integer(*hash, numbers[row]);
    }
    frame->numbers = numbers;
    return true;
}

const char *frame_where(const struct frame *frame, size_t row)
{
    return table_where(frame->arena, frame->table, frame->rows[row]);
}

ptrdiff_t frame_find(const struct frame *frame, const struct node *node)
{
    return node->kind == NODE_NAME ? table_find(frame->table, node->text) : -1;
}

ptrdiff_t frame_require(const struct frame *frame, const struct node *node)
{
    ptrdiff_t column = table_require(frame->table, node->text, frame->status);
    if (column < 0)
        place_fail(&node->place, frame->status, "%s", frame->status->message);
    return column;
}

bool frame_fit_lacked(struct frame *frame, const struct node *name)
{
    const char *key = text_format(frame->arena, "%s is no column", name->text);
    if (frame->fitting && frame_find(frame, name) < 0)
        fitted_constants_keep(frame->fitted_constants, key, (struct strings){0});
    return fitted_constants_has(frame->fitted_constants, key);
}

/* Move the rows in use to the front of one of the table's columns. */
static void keep_rows(const struct frame *frame, void *items, size_t size)
{
    if (frame->n_rows == frame->table->n_rows)
        return;
    for (size_t row = 0; row < frame->n_rows; row++)
        memmove((char *)items + row * size, (char *)items + frame->rows[row] * size, size);
}

bool frame_kind(struct frame *frame, const struct node *node, enum column_kind *kind)
{
    ptrdiff_t column = frame_find(frame, node);
    *kind = COLUMN_NUMBERS;
    double *numbers;
    if (column < 0)
        return true;
    if (!table_values(frame->arena, frame->table, (size_t)column, kind, &numbers, frame->status))
        return false;
    if (*kind == COLUMN_NUMBERS && !frame->columns[column].numbers) {
        keep_rows(frame, numbers, sizeof *numbers);
        frame->columns[column].numbers = numbers;
    } else {
        arena_release(numbers);
    }
    return true;
}

static bool refuse_missing(struct frame *frame, size_t column, size_t row)
{
    return FAIL_IN_ROW(frame, row,
                       "'%s' is missing, and the prediction needs it\n"
                       "fill it in, or remove the row",
                       frame->table->names.items[column]);
}

void frame_add_computed(struct frame *frame, const char *name, const double *values)
{
    frame->computed = frame->computed ? frame->computed : index_new(frame->arena);
    size_t count = index_add(frame->computed, name, strlen(name));
    *PUSH(frame->arena, frame->computed_values, count) = values;
}

const double *frame_computed(const struct frame *frame, const char *name)
{
    ptrdiff_t number = frame->computed ? index_find(frame->computed, name, strlen(name)) : -1;
    return number < 0 ? NULL : frame->computed_values[number];
}

bool frame_varies(const struct frame *frame, const struct node *node)
{
    ptrdiff_t column = frame_find(frame, node);
    return column >= 0 ? !table_is_constant(frame->table, (size_t)column)
                       : node->kind == NODE_NAME && frame_computed(frame, node->text);
}

const double *frame_numbers(struct frame *frame, size_t column)
{
    double **numbers = &frame->columns[column].numbers;
    if (!*numbers) {
        if (!(*numbers = table_numbers(frame->arena, frame->table, column, frame->status)))
            return NULL;
        keep_rows(frame, *numbers, sizeof **numbers);
    }
    for (size_t row = 0; frame->predicting && !frame->missing_allowed && row < frame->n_rows; row++)
        if (isnan((*numbers)[row]) && !refuse_missing(frame, column, row))
            return NULL;
    return *numbers;
}

const struct labels *frame_labels(struct frame *frame, size_t column)
{
    struct labels *labels = &frame->columns[column].labels;
    if (!labels->codes) {
        if (!table_labels(frame->arena, frame->table, column, labels, frame->status))
            return NULL;
        keep_rows(frame, labels->codes, sizeof *labels->codes);
    }
    for (size_t row = 0; frame->predicting && !frame->missing_allowed && row < frame->n_rows; row++)
        if (labels->codes[row] == LABEL_MISSING && !refuse_missing(frame, column, row))
            return NULL;
    return labels;
}

double **frame_allot(struct frame *frame, size_t n_columns, const char *term)
{
    if (n_columns > (DESIGN_MOST_CELLS - frame->n_cells) / frame->n_rows) {
        status_set(frame->status, STATUS_FAILED,
                   "'%s' needs %zu columns of %zu rows, which takes the design past its limit of "
                   "%d cells\nfor a factor with many levels, use a group term such as (1 | g)",
                   term, n_columns, frame->n_rows, DESIGN_MOST_CELLS);
        return NULL;
    }
    frame->n_cells += n_columns * frame->n_rows;
    double **columns = NEW(frame->arena, double *, n_columns);
    for (size_t j = 0; j < n_columns; j++)
        columns[j] = NEW(frame->arena, double, frame->n_rows);
    return columns;
}

void frame_release(struct frame *frame, size_t n_columns, const double **columns)
{
    for (size_t j = 0; j < n_columns; j++)
        arena_release((void *)columns[j]);
    frame->n_cells -= n_columns * frame->n_rows;
}

struct interval frame_range(const struct frame *frame, const double *values)
{
    struct interval range = {INFINITY, -INFINITY};
    for (size_t row = 0; row < frame->n_rows; row++)
        range = (struct interval){fmin(range.lower, values[row]), fmax(range.upper, values[row])};
    return range;
}

const struct fitted_constants *frame_earlier(const struct frame *frame)
{
    return frame->fitting ? frame->whole : frame->fitted_constants;
}

bool frame_keep_for_whole(struct frame *frame, const char *name, struct strings *list)
{
    const struct fitted_constants *earlier = frame_earlier(frame);
    if (earlier && !fitted_constants_recall(earlier, name, list, frame->status))
        return false;
    fitted_constants_keep(frame->fitted_constants, name, *list);
    return true;
}

bool frame_claim(struct frame *frame, const char *text)
{
    size_t count = index_count(frame->names);
    return index_add(frame->names, text, strlen(text)) == count;
}
