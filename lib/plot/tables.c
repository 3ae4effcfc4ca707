/* Plots of the tables that other tools write. */
#include "plot/plot.h"

#include <math.h>

/* A panel with a line for each row, named by a column. */
static struct panel *list_rows(struct plot *plot, const char *name, const char *x_label)
{
    const struct table *table = plot->table;
    ptrdiff_t column = table_require(table, name, plot->status);
    struct labels labels, groups;
    bool grouped = text_equal(name, "group") && table->names.count > 1 &&
                   !plot_is_numeric(plot, table, table->names.items[1]);
    if (column < 0 || !table_labels(plot->arena, table, (size_t)column, &groups, plot->status) ||
        !table_labels(plot->arena, table, grouped ? 1 : (size_t)column, &labels, plot->status))
        return NULL;
    struct panel *panel = figure_panel(&plot->figure, NULL, x_label, NULL);
    for (size_t i = 0; i < table->n_rows; i++) {
        const char *label = labels.codes[i] < 0 ? "NA" : labels.levels.items[labels.codes[i]];
        if (grouped && groups.codes[i] >= 0)
            label = text_format(plot->arena, "%s: %s", groups.levels.items[groups.codes[i]], label);
        strings_add(plot->arena, &panel->y.categories, label);
    }
    return panel;
}

bool plot_khat(struct plot *plot)
{
    static const double LIMIT = 0.7; /* Vehtari and others (2024) */
    const struct table *table = plot->table;
    const double *k = plot_numbers(plot, table, "pareto_k");
    const double *rows = k && plot_first_of(plot, "row") ? plot_numbers(plot, table, "row") : NULL;
    size_t n_groups;
    const struct group *groups = k ? plot_groups(plot, table, plot->by, &n_groups) : NULL;
    double top = 1;
    struct strings high = {0};
    for (size_t i = 0; k && i < table->n_rows; i++)
        top = isfinite(k[i]) ? fmax(top, k[i]) : top;
    plot->figure.same_y = true;
    for (size_t g = 0; groups && g < n_groups; g++) {
        struct panel *panel = figure_panel(&plot->figure, groups[g].name, "row", "Pareto k");
        panel->x.whole = true;
        panel_rule(panel, SHAPE_RULE_Y, INK_GUIDE, "0.7", LIMIT);
        struct mark *fine = panel_mark(panel, SHAPE_POINTS, INK_MAIN, "reliable");
        struct mark *alerts = panel_mark(panel, SHAPE_POINTS, INK_ALERT, "too high");
        for (size_t r = 0; r < groups[g].n_rows; r++) {
            size_t i = groups[g].rows[r];
            double row = rows ? rows[i] : (double)i + 1;
            mark_point(k[i] > LIMIT ? alerts : fine, row, k[i] > top ? top : k[i]);
            if (k[i] > LIMIT)
                strings_add(
                    plot->arena, &high,
                    text_format(plot->arena, "%g%s", row, isinf(k[i]) ? " (infinite)" : ""));
        }
    }
    if (high.count)
        CAPTION(&plot->figure, "too high in row%s %s", high.count > 1 ? "s" : "",
                strings_join(plot->arena, &high, ", ", 10));
    return groups != NULL;
}

static bool add_errors(struct plot *plot, struct panel *panel, const double *x, const char *name)
{
    const double *se = plot_numbers(plot, plot->table, name);
    struct mark *two = panel_mark(panel, SHAPE_SEGMENTS, INK_MAIN, "2 se");
    struct mark *one = panel_mark(panel, SHAPE_SEGMENTS, INK_INNER, "1 se");
    for (size_t i = 0; se && i < plot->table->n_rows; i++) {
        mark_span(two, x[i] - 2 * se[i], (double)i, x[i] + 2 * se[i], (double)i);
        mark_span(one, x[i] - se[i], (double)i, x[i] + se[i], (double)i);
    }
    return se != NULL;
}

static bool add_ends(struct plot *plot, struct panel *panel, const char *lower_name,
                     const char *upper_name)
{
    const double *lower = plot_numbers(plot, plot->table, lower_name);
    const double *upper = lower ? plot_numbers(plot, plot->table, upper_name) : NULL;
    struct mark *range = panel_mark(panel, SHAPE_SEGMENTS, INK_MAIN,
                                    text_format(plot->arena, "%s to %s", lower_name, upper_name));
    for (size_t i = 0; upper && i < plot->table->n_rows; i++)
        mark_span(range, lower[i], (double)i, upper[i], (double)i);
    return upper != NULL;
}

bool plot_compare(struct plot *plot)
{
    const char *name = plot_operand(
        plot, 0,
        plot_first_of(plot, "elpd_diff,elpd_loo,elpd_kfold,elpd,median,mean,estimate,value"));
    const char *lower = plot->operands.count ? NULL : plot_first_of(plot, "lower,q2.5,q5");
    if (!name && !lower)
        return FAIL(plot->status,
                    "%s: there is nothing like elpd_diff or mean to compare\n"
                    "name a column, and one with its standard error",
                    plot->table->name);
    bool differences = name && text_equal(name, "elpd_diff");
    const char *error = plot_operand(
        plot, 1,
        name && !lower
            ? plot_first_of(plot,
                            differences ? "se_diff" : text_format(plot->arena, "se_%s,se", name))
            : NULL);
    const double *x = name ? plot_numbers(plot, plot->table, name) : NULL;
    struct panel *panel = name && !x ? NULL : list_rows(plot, plot->table->names.items[0], NULL);
    if (!panel)
        return false;
    panel_rule(panel, SHAPE_RULE_X, INK_GUIDE, NULL, differences ? 0 : NAN);
    if (error && x && !add_errors(plot, panel, x, error))
        return false;
    if (lower && !add_ends(plot, panel, lower,
                           *lower == 'l'             ? "upper"
                           : text_equal(lower, "q5") ? "q95"
                                                     : "q97.5"))
        return false;
    struct mark *points = panel_mark(panel, SHAPE_POINTS, INK_CENTRE, name);
    for (size_t i = 0; x && i < plot->table->n_rows; i++)
        mark_point(points, x[i], (double)i);
    return true;
}

bool plot_bar(struct plot *plot)
{
    const struct table *table = plot->table;
    struct strings values = {0};
    for (size_t i = 1; i < plot->operands.count; i++)
        strings_add(plot->arena, &values, plot->operands.items[i]);
    const char *names = plot_operand(plot, 0, table->names.items[0]);
    for (size_t j = 0; !values.count && j < table->names.count; j++)
        if ((ptrdiff_t)j != table_find(table, names) &&
            plot_is_numeric(plot, table, table->names.items[j]))
            strings_add(plot->arena, &values, table->names.items[j]);
    if (!values.count)
        return FAIL(plot->status, "%s: bars need a column of labels and one of numbers",
                    table->name);
    for (size_t j = 0; j < values.count; j++) {
        const double *x = plot_numbers(plot, table, values.items[j]);
        struct panel *panel = x ? list_rows(plot, names, values.items[j]) : NULL;
        if (!panel)
            return false;
        struct mark *bars = panel_mark(panel, SHAPE_BOXES, INK_MAIN, NULL);
        for (size_t i = 0; i < table->n_rows; i++)
            if (x[i] != 0)
                mark_span(bars, 0, (double)i - 0.38, x[i], (double)i + 0.38);
    }
    return true;
}

bool plot_reliability(struct plot *plot)
{
    const struct table *table = plot->table;
    bool coverage = !plot_first_of(plot, "predicted") && plot_first_of(plot, "coverage");
    const char *across = coverage ? "level" : "predicted", *up = coverage ? "coverage" : "observed";
    const double *x = plot_numbers(plot, table, across);
    const double *y = x ? plot_numbers(plot, table, up) : NULL;
    const double *se = y && plot_first_of(plot, "se") ? plot_numbers(plot, table, "se") : NULL;
    size_t n_groups;
    const char *by = plot->by ? plot->by : plot_first_of(plot, "group");
    const struct group *groups = y ? plot_groups(plot, table, by, &n_groups) : NULL;
    for (size_t g = 0; groups && g < n_groups; g++) {
        struct panel *panel = figure_panel(&plot->figure, groups[g].name, across, up);
        struct mark *equal = panel_mark(panel, SHAPE_LINE, INK_GUIDE, "calibrated");
        mark_point(equal, 0, 0);
        mark_point(equal, 1, 1);
        struct mark *errors = panel_mark(panel, SHAPE_SEGMENTS, INK_MAIN, "2 se");
        for (size_t r = 0; se && r < groups[g].n_rows; r++) {
            size_t i = groups[g].rows[r];
            if (!isnan(y[i] + se[i]))
                mark_span(errors, x[i], fmax(y[i] - 2 * se[i], 0), x[i], fmin(y[i] + 2 * se[i], 1));
        }
        group_trace(panel_mark(panel, SHAPE_POINTS, INK_CENTRE, up), &groups[g], x, y, y);
    }
    return groups != NULL;
}
