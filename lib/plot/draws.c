/* Plots of a posterior. */
#include "plot/spread.h"
#include "post/series.h"

#include <math.h>

enum { MOST_POINTS = 100000, MOST_PAIRED = 6 };

static bool plot_spreads(struct plot *plot, bool smooth)
{
    size_t count = plot_n_shown(plot, 1);
    for (size_t j = 0; j < count; j++) {
        const char *name = plot->variables.items[j];
        spread_draws(plot, figure_panel(&plot->figure, name, NULL, NULL),
                     draws_find(&plot->draws, name), smooth, NAN, count);
    }
    return true;
}

bool plot_hist(struct plot *plot)
{
    return plot_spreads(plot, false);
}

bool plot_dens(struct plot *plot)
{
    return plot_spreads(plot, true);
}

bool plot_intervals(struct plot *plot)
{
    const struct draws *draws = &plot->draws;
    struct panel *panel = figure_panel(&plot->figure, NULL, NULL, NULL);
    struct mark *zero = panel_mark(panel, SHAPE_RULE_X, INK_GUIDE, NULL);
    struct mark *outer =
        panel_mark(panel, SHAPE_SEGMENTS, INK_MAIN, plot_percent(plot, plot->level));
    struct mark *inner = panel_mark(panel, SHAPE_SEGMENTS, INK_INNER, "50%");
    struct mark *median = panel_mark(panel, SHAPE_POINTS, INK_CENTRE, "median");
    struct series *series = series_new(plot->arena, draws->n_draws, 0, draws->log_weights);
    double tail = (1 - plot->level) / 2, least = INFINITY, most = -INFINITY;
    panel->y.categories = plot->variables;
    for (size_t j = 0; j < plot->variables.count; j++) {
        if (series_load(series, draws_find(draws, plot->variables.items[j])) == SERIES_MISSING)
            continue;
        double y = (double)j, low = series_quantile(series, tail),
               high = series_quantile(series, 1 - tail);
        mark_span(outer, low, y, high, y);
        if (plot->level > 0.5)
            mark_span(inner, series_quantile(series, 0.25), y, series_quantile(series, 0.75), y);
        mark_point(median, series_quantile(series, 0.5), y);
        least = fmin(least, low);
        most = fmax(most, high);
    }
    if (least < 0 && most > 0)
        mark_point(zero, 0, NAN);
    return true;
}

/* Leave out long tails, but never a divergence. */
static void trim_axis(struct plot *plot, struct axis *axis, const double *x)
{
    const double *divergent = draws_find(&plot->draws, "divergent__");
    struct empirical sample = empirical_new(plot->arena, plot->draws.n_draws, x, plot->weights);
    if (!sample.n)
        return;
    double ends[2];
    empirical_bulk(&sample, ends);
    for (size_t i = 0; divergent && i < plot->draws.n_draws; i++)
        if (divergent[i] > 0 && isfinite(x[i])) {
            ends[0] = fmin(ends[0], x[i]);
            ends[1] = fmax(ends[1], x[i]);
        }
    axis->ends[0] = ends[0] > sample.x[0] ? ends[0] : NAN;
    axis->ends[1] = ends[1] < sample.x[sample.n - 1] ? ends[1] : NAN;
    spread_tell_rest(plot, axis->label, &sample, ends);
}

static struct panel *add_scatter(struct plot *plot, const char *x_name, const char *y_name)
{
    const struct draws *draws = &plot->draws;
    const double *x = draws_find(draws, x_name), *y = draws_find(draws, y_name);
    const double *divergent = draws_find(draws, "divergent__");
    struct panel *panel = figure_panel(&plot->figure, NULL, x_name, y_name);
    struct mark *cloud = panel_mark(panel, SHAPE_POINTS, INK_MAIN, NULL);
    struct mark *alerts = panel_mark(panel, SHAPE_POINTS, INK_ALERT, NULL);
    size_t count, *picks = plot_pick(plot, MOST_POINTS, &count);
    for (size_t i = 0; i < count; i++)
        mark_point(cloud, x[picks[i]], y[picks[i]]);
    for (size_t i = 0; divergent && i < draws->n_draws; i++)
        if (divergent[i] > 0)
            mark_point(alerts, x[i], y[i]);
    alerts->label = text_format(plot->arena, "%zu divergent", alerts->count);
    return panel;
}

/* Of each variable with each later one. */
static void add_scatters(struct plot *plot, size_t count)
{
    const char **names = plot->variables.items;
    struct axis *axes = NEW(plot->arena, struct axis, count);
    for (size_t j = 0; j < count; j++) {
        axes[j] = (struct axis){names[j], .ends = {NAN, NAN}};
        if (!plot->log_x && !plot->log_y && isnan(fmin(plot->x_ends[0], plot->x_ends[1])) &&
            isnan(fmin(plot->y_ends[0], plot->y_ends[1])))
            trim_axis(plot, &axes[j], draws_find(&plot->draws, names[j]));
    }
    for (size_t j = 1; j < count; j++)
        for (size_t k = 0; k < j; k++) {
            struct panel *panel = add_scatter(plot, names[k], names[j]);
            panel->x = axes[k];
            panel->y = axes[j];
        }
    if (plot->draws.n_draws > MOST_POINTS)
        CAPTION(&plot->figure, "%d of %zu draws", MOST_POINTS, plot->draws.n_draws);
}

bool plot_scatter(struct plot *plot)
{
    size_t count = plot->variables.count;
    if (count < 2 || (count > 2 && plot->operands.count))
        return MISUSE(plot->status, "scatter takes two variables, not %zu%s", count,
                      count > 2 ? "\nuse pairs for more" : "");
    add_scatters(plot, 2);
    return true;
}

bool plot_pairs(struct plot *plot)
{
    size_t count = MIN(plot->variables.count, plot->operands.count ? MOST_PAIRED : 4);
    if (count < 2)
        return MISUSE(plot->status, "pairs takes at least two variables");
    if (count < plot->variables.count)
        CAPTION(&plot->figure, "the first %zu of %zu variables; name others to see them", count,
                plot->variables.count);
    add_scatters(plot, count);
    return true;
}
