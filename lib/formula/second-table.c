/* Tables beside the data, such as the edges of a map. */
#include "formula/parts.h"
#include "io/number.h"

enum { MOST_CELLS = 4100000 };

/* The number of columns, and then the cells. */
static bool list_cells(struct frame *frame, const struct table *table, size_t n_columns,
                       bool with_header, struct strings *list)
{
    if (table->n_rows * n_columns > MOST_CELLS)
        return FAIL(frame->status, "%s has more than the limit of %d cells", table->name,
                    MOST_CELLS);
    list->count = 1 + (with_header + table->n_rows) * n_columns;
    list->items = NEW(frame->arena, const char *, list->count);
    list->items[0] = number_text(frame->arena, (double)n_columns);
    for (size_t k = 0; k < n_columns; k++) {
        struct labels labels;
        if (with_header)
            list->items[1 + k] = text_format(frame->arena, "%s", table->names.items[k]);
        if (!table_labels(frame->arena, table, k, &labels, frame->status))
            return false;
        for (size_t row = 0; row < table->n_rows; row++) {
            if (labels.codes[row] == LABEL_MISSING)
                return FAIL(frame->status, "%s: %s is missing",
                            table_where(frame->arena, table, row), table->names.items[k]);
            list->items[1 + (with_header + row) * n_columns + k] =
                labels.levels.items[labels.codes[row]];
        }
    }
    for (size_t k = 0; !with_header && k < n_columns; k++)
        if (strings_find(&(struct strings){list->count - 1, list->items + 1},
                         table->names.items[k]) >= 0)
            return FAIL(frame->status, "%s: the first line looks like a row\nadd a header",
                        table->name);
    return true;
}

bool second_table_read(struct frame *frame, const struct node *name, size_t most_columns,
                       bool with_header, struct second_table *found)
{
    if (name->kind != NODE_STRING)
        return FAIL_AT(name, frame->status, "expected the name of a file, in quotes");
    const char *key = text_format(frame->arena, "table %s", name->text);
    struct strings list = {0};
    if (!frame_earlier(frame)) {
        struct table *table = table_read(name->text, NULL, frame->status);
        if (!table)
            return false;
        bool listed =
            list_cells(frame, table, MIN(table->names.count, most_columns), with_header, &list);
        table_free(table);
        if (!listed)
            return false;
    }
    double n_columns = 0;
    if (!frame_keep_for_whole(frame, key, &list))
        return false;
    if (!list.count || !number_parse(*list.items, &n_columns) ||
        !(n_columns >= 1 && n_columns <= MOST_CELLS))
        return fitted_constants_damaged(key, frame->status);
    *found = (struct second_table){(list.count - 1) / (size_t)n_columns, (size_t)n_columns,
                                   list.items + 1};
    return true;
}
