/* Columns of a table against another. */
#include "plot/plot.h"

#include <math.h>

/* The columns of a line plot. */
struct lines {
    const char *x_name, *by;
    struct strings y_names;
};

static struct lines choose_lines(struct plot *plot)
{
    const struct table *table = plot->table;
    struct strings numeric = {0}, by = {0};
    for (size_t j = 0; j < table->names.count; j++)
        strings_add(plot->arena,
                    plot_is_numeric(plot, table, table->names.items[j]) ? &numeric : &by,
                    table->names.items[j]);
    struct lines lines = {plot_operand(plot, 0, NULL), plot->by, {0}};
    const char *known = plot_first_of(plot, "theta") ? plot_first_of(plot, "coverage,risk")
                        : plot_first_of(plot, "cdf") ? plot_first_of(plot, "density,log_density")
                                                     : NULL;
    bool sizes = plot_first_of(plot, "theta") && plot_first_of(plot, "n") &&
                 plot_n_distinct(plot, table, "n") > 1;
    if (!lines.x_name && sizes &&
        plot_n_distinct(plot, table, "n") > plot_n_distinct(plot, table, "theta"))
        lines.x_name = "n";
    if (!lines.x_name)
        lines.x_name = numeric.count ? numeric.items[0] : table->names.items[0];
    for (size_t i = 1; i < plot->operands.count; i++)
        strings_add(plot->arena, &lines.y_names, plot->operands.items[i]);
    for (size_t j = 0; plot->operands.count < 2 && j < numeric.count; j++)
        if (known ? text_equal(numeric.items[j], known)
                  : table_find(table, numeric.items[j]) != table_find(table, lines.x_name) &&
                        !(plot->by && text_equal(numeric.items[j], plot->by)))
            strings_add(plot->arena, &lines.y_names, numeric.items[j]);
    by.count = MIN(by.count, strings_find(&by, lines.x_name) == 0 ? 0 : 1);
    const char *other = text_equal(lines.x_name, "n") ? "theta" : "n";
    if (sizes && plot_n_distinct(plot, table, other) > 1)
        strings_add(plot->arena, &by, other);
    if (!lines.by && by.count)
        lines.by = strings_join(plot->arena, &by, ",", by.count);
    return lines;
}

/* A curve that dives to 0 would flatten all that matters, which is near the nominal level. */
static void add_nominal(struct plot *plot, struct panel *panel, const double *coverage)
{
    const double *level = plot_numbers(plot, plot->table, "level");
    if (!level)
        return;
    panel_rule(panel, SHAPE_RULE_Y, INK_GUIDE, text_format(plot->arena, "nominal %g", *level),
               *level);
    double least = 1, foot = 1 - 4 * (1 - *level);
    size_t n_below = 0;
    for (size_t i = 0; i < plot->table->n_rows; i++) {
        least = fmin(least, coverage[i]);
        n_below += coverage[i] < foot;
    }
    if (least >= foot || 4 * n_below > plot->table->n_rows || !isnan(plot->y_ends[0]))
        return;
    panel->y.ends[0] = foot;
    if (plot->figure.n_panels == 1)
        CAPTION(&plot->figure, "coverage falls below the axis, to %.3g among these points", least);
}

bool plot_line(struct plot *plot)
{
    struct lines lines = choose_lines(plot);
    struct axis axis = {lines.x_name, .ends = {NAN, NAN}};
    size_t n_groups, n_y = lines.y_names.count;
    const double *x = plot_positions(plot, plot->table, lines.x_name, &axis);
    struct group *groups = x ? plot_groups(plot, plot->table, lines.by, &n_groups) : NULL;
    if (!groups)
        return false;
    if (!n_y || n_y * n_groups > MOST_PANELS)
        return FAIL(plot->status, "%s: from 1 to %d lines can be drawn\nname the columns X and Y",
                    plot->table->name, MOST_PANELS);
    bool nominal =
        n_y == 1 && text_equal(lines.y_names.items[0], "coverage") && plot_first_of(plot, "level");
    bool apart = plot->apart || nominal || n_y * n_groups > N_SERIES_INKS;
    plot->figure.same_x = true;
    plot->figure.same_y = n_y == 1;
    struct panel *panel = NULL;
    for (size_t j = 0; j < n_y; j++) {
        const char *name = lines.y_names.items[j];
        const double *y = plot_numbers(plot, plot->table, name);
        if (!y)
            return false;
        for (size_t g = 0; g < n_groups; g++) {
            const char *label = groups[g].name;
            if (apart || !panel) {
                panel = figure_panel(&plot->figure, apart ? label : NULL, NULL,
                                     apart || n_y == 1 ? name : NULL);
                panel->x = axis;
                if (nominal)
                    add_nominal(plot, panel, y);
            }
            if (n_y > 1)
                label = label ? text_format(plot->arena, "%s, %s", name, label) : name;
            group_sort(&groups[g], x);
            bool alone = apart || !label;
            group_trace(panel_mark(panel, groups[g].n_rows > 1 ? SHAPE_LINE : SHAPE_POINTS,
                                   alone ? INK_MAIN : series_ink(j * n_groups + g),
                                   alone ? NULL : label),
                        &groups[g], x, y, y);
        }
    }
    return true;
}
