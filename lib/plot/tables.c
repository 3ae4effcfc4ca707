/* Plots of the tables that other tools write. */
#include "plot/plot.h"

#include <math.h>
#include <string.h>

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
    const char *by = plot->by ? plot->by : plot_first_of(plot, "model");
    const struct group *groups = k ? plot_groups(plot, table, by, &n_groups) : NULL;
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
                    text_format(plot->arena, "%.15g%s", row, isinf(k[i]) ? " (infinite)" : ""));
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

/* The columns of an interval, if the table has some. */
static const char *const *usual_ends(const struct plot *plot)
{
    static const char *const pairs[][2] = {{"lower", "upper"}, {"q2.5", "q97.5"}, {"q5", "q95"}};
    for (size_t i = 0; i < LENGTH(pairs); i++)
        if (plot_first_of(plot, pairs[i][0]) && plot_first_of(plot, pairs[i][1]))
            return pairs[i];
    return NULL;
}

/* Of elpd_loo it is se_elpd_loo, but of elpd_diff, se_diff. */
static const char *usual_error(const struct plot *plot, const char *name)
{
    const char *suffix = strrchr(name, '_');
    return plot_first_of(plot,
                         text_format(plot->arena, "se_%s,se%s,se", name, suffix ? suffix : ""));
}

bool plot_compare(struct plot *plot)
{
    const struct table *table = plot->table;
    const char *usual = "elpd_diff,elpd_loo,elpd_kfold,elpd_waic,median,mean,estimate,value";
    const char *name = plot_operand(plot, 0, plot_first_of(plot, usual));
    const char *const *ends = plot->operands.count ? NULL : usual_ends(plot);
    if (!name && !ends)
        return FAIL(plot->status,
                    "%s: there is nothing like elpd_diff or mean to compare\n"
                    "name a column, and one with its standard error",
                    table->name);
    struct panel *panel = list_rows(plot, table->names.items[0], NULL);
    if (!panel || (ends && !add_ends(plot, panel, ends[0], ends[1])))
        return false;
    if (!name)
        return true;
    const char *error = plot_operand(plot, 1, ends ? NULL : usual_error(plot, name));
    const double *x = plot_numbers(plot, table, name);
    panel_rule(panel, SHAPE_RULE_X, INK_GUIDE, NULL, text_equal(name, "elpd_diff") ? 0 : NAN);
    if (!x || (error && !add_errors(plot, panel, x, error)))
        return false;
    struct mark *points = panel_mark(panel, SHAPE_POINTS, INK_CENTRE, name);
    for (size_t i = 0; i < table->n_rows; i++)
        mark_point(points, x[i], (double)i);
    return true;
}

bool plot_coverage(struct plot *plot)
{
    const struct table *table = plot->table;
    const double *coverage = plot_numbers(plot, table, "coverage");
    const double *level = coverage ? plot_numbers(plot, table, "level") : NULL;
    const double *sizes = level ? plot_numbers(plot, table, "n") : NULL;
    struct panel *panel = sizes ? list_rows(plot, "variable", "coverage") : NULL;
    if (!panel || !add_errors(plot, panel, coverage, "se_coverage"))
        return false;
    panel_rule(panel, SHAPE_RULE_X, INK_GUIDE, text_format(plot->arena, "nominal %g", *level),
               *level);
    struct mark *points = panel_mark(panel, SHAPE_POINTS, INK_CENTRE, "coverage");
    const char **labels = panel->y.categories.items;
    bool several = plot_n_distinct(plot, table, "n") > 1;
    for (size_t i = 0; i < table->n_rows; i++) {
        mark_point(points, coverage[i], (double)i);
        if (several)
            labels[i] = text_format(plot->arena, "%s, n = %.0f", labels[i], sizes[i]);
    }
    return true;
}

/* The columns that matter most in other tools' tables, or else the first of numbers. */
static struct strings usual_bars(const struct plot *plot, const char *labels)
{
    const struct table *table = plot->table;
    struct strings known = text_split(
        plot->arena,
        "p_value,probability,prior,likelihood,mean_coverage,min_coverage,max_risk,bayes_risk", ',');
    struct strings chosen = {0}, others = {0};
    for (size_t j = 0; j < table->names.count; j++) {
        const char *name = table->names.items[j];
        if ((ptrdiff_t)j != table_find(table, labels) && plot_is_numeric(plot, table, name))
            strings_add(plot->arena, strings_find(&known, name) >= 0 ? &chosen : &others, name);
    }
    return chosen.count ? chosen : (struct strings){MIN(others.count, 1), others.items};
}

/* The greatest power of ten that is below all the positive values. */
static double power_below(size_t n, const double *x)
{
    double least = INFINITY;
    for (size_t i = 0; i < n; i++)
        least = x[i] > 0 ? fmin(least, x[i]) : least;
    return pow(10, ceil(log10(least)) - 1);
}

bool plot_bar(struct plot *plot)
{
    const struct table *table = plot->table;
    const char *names = plot_operand(plot, 0, table->names.items[0]);
    struct strings values = plot->operands.count > 1 ? (struct strings){plot->operands.count - 1,
                                                                        plot->operands.items + 1}
                                                     : usual_bars(plot, names);
    if (!values.count)
        return FAIL(plot->status, "%s: bars need a column of labels and one of numbers",
                    table->name);
    for (size_t j = 0; j < values.count; j++) {
        const double *x = plot_numbers(plot, table, values.items[j]);
        struct panel *panel = x ? list_rows(plot, names, values.items[j]) : NULL;
        if (!panel)
            return false;
        struct mark *bars = panel_mark(panel, SHAPE_BOXES, INK_MAIN, NULL);
        double base = plot->log_x ? power_below(table->n_rows, x) : 0;
        for (size_t i = 0; i < table->n_rows; i++)
            if (x[i] != base)
                mark_span(bars, plot->log_x && x[i] <= 0 ? x[i] : base, (double)i - 0.38, x[i],
                          (double)i + 0.38);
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
