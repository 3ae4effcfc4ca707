/* Tables beside the data, such as the edges of a map. */
#include "io/number.h"
#include "model/written/parts.h"

enum { MOST_CELLS = 4000000 };

/* The constants of the fit to all the rows, unless this is that fit. */
static const struct fitted_constants *earlier_constants(const struct frame *frame)
{
    return frame->fitting ? frame->whole : frame->fitted_constants;
}

bool keep_for_whole(struct written *written, const char *name, struct strings *list)
{
    const struct fitted_constants *earlier = earlier_constants(written->frame);
    if (earlier && !fitted_constants_recall(earlier, name, list, written->status))
        return false;
    fitted_constants_keep(written->frame->fitted_constants, name, *list);
    return true;
}

/* The number of columns, and then the cells. */
static bool list_cells(struct written *written, const struct table *table, size_t n_columns,
                       struct strings *list)
{
    if (table->n_rows * n_columns > MOST_CELLS)
        return FAIL(written->status, "%s has more than the limit of %d cells", table->name,
                    MOST_CELLS);
    list->count = 1 + table->n_rows * n_columns;
    list->items = NEW(written->arena, const char *, list->count);
    list->items[0] = number_text(written->arena, (double)n_columns);
    for (size_t k = 0; k < n_columns; k++) {
        struct labels labels;
        if (!table_labels(written->arena, table, k, &labels, written->status))
            return false;
        for (size_t row = 0; row < table->n_rows; row++) {
            if (labels.codes[row] == LABEL_MISSING)
                return FAIL(written->status, "%s: %s is missing",
                            table_where(written->arena, table, row), table->names.items[k]);
            list->items[1 + row * n_columns + k] = labels.levels.items[labels.codes[row]];
        }
    }
    for (size_t k = 0; k < n_columns; k++)
        if (strings_find(&(struct strings){list->count - 1, list->items + 1},
                         table->names.items[k]) >= 0)
            return FAIL(written->status, "%s: the first line looks like a row\nadd a header",
                        table->name);
    return true;
}

bool second_table_read(struct written *written, const struct node *name, size_t most_columns,
                       struct second_table *found)
{
    if (name->kind != NODE_STRING)
        return FAIL_AT(name, written->status, "expected the name of a file, in quotes");
    const char *key = text_format(written->arena, "table %s", name->text);
    struct strings list = {0};
    if (!earlier_constants(written->frame)) {
        struct table *table = table_read(name->text, NULL, written->status);
        if (!table)
            return false;
        bool listed = list_cells(written, table, MIN(table->names.count, most_columns), &list);
        table_free(table);
        if (!listed)
            return false;
    }
    double n_columns = 0;
    if (!keep_for_whole(written, key, &list))
        return false;
    if (!list.count || !number_parse(*list.items, &n_columns) ||
        !(n_columns >= 1 && n_columns <= MOST_CELLS))
        return fitted_constants_damaged(key, written->status);
    *found = (struct second_table){(list.count - 1) / (size_t)n_columns, (size_t)n_columns,
                                   list.items + 1};
    return true;
}
