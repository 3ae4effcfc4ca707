/* Plots of a posterior. */
#include "plot/spread.h"
#include "stats/series.h"

#include <math.h>

enum { MOST_POINTS = 100000, MOST_PAIRED = 6, USUALLY_PAIRED = 4 };

static bool plot_spreads(struct plot *plot, bool smooth)
{
    size_t count = plot_n_shown(plot, 1);
    for (size_t j = 0; j < count; j++)
        spread_draws(plot, figure_panel(&plot->figure, plot->variables.items[j], NULL, NULL),
                     plot->columns[j], smooth, NAN, count);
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
        if (series_load(series, plot->columns[j]) == SERIES_MISSING)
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

static void add_scatter(struct plot *plot, const struct axis *axes, size_t across, size_t up)
{
    const struct draws *draws = &plot->draws;
    const double *x = plot->columns[across], *y = plot->columns[up];
    const double *divergent = draws_find(draws, "divergent__");
    struct panel *panel = figure_panel(&plot->figure, NULL, NULL, NULL);
    panel->x = axes[across];
    panel->y = axes[up];
    struct mark *cloud = panel_mark(panel, SHAPE_POINTS, INK_MAIN, NULL);
    struct mark *alerts = panel_mark(panel, SHAPE_POINTS, INK_ALERT, NULL);
    size_t count, *picks = plot_pick(plot, MOST_POINTS, &count);
    for (size_t i = 0; i < count; i++)
        mark_point(cloud, x[picks[i]], y[picks[i]]);
    for (size_t i = 0; divergent && i < draws->n_draws; i++)
        if (divergent[i] > 0)
            mark_point(alerts, x[i], y[i]);
    alerts->label = text_format(plot->arena, "%zu divergent", alerts->count);
}

static bool is_plain(bool log, const double ends[2])
{
    return !log && isnan(ends[0]) && isnan(ends[1]);
}

/* An axis for each of the first variables, which all its panels share. */
static const struct axis *begin_scatters(struct plot *plot, size_t count)
{
    struct axis *axes = NEW(plot->arena, struct axis, count);
    for (size_t j = 0; j < count; j++) {
        axes[j] = (struct axis){plot->variables.items[j], .ends = {NAN, NAN}};
        if (is_plain(plot->log_x, plot->x_ends) && is_plain(plot->log_y, plot->y_ends))
            trim_axis(plot, &axes[j], plot->columns[j]);
    }
    if (plot->draws.n_draws > MOST_POINTS)
        CAPTION(&plot->figure, "%d of %zu draws", MOST_POINTS, plot->draws.n_draws);
    return axes;
}

bool plot_scatter(struct plot *plot)
{
    size_t count = plot->variables.count;
    if (count < 2 || (count > 2 && plot->operands.count))
        return MISUSE(plot->status, "scatter takes two variables, not %zu%s", count,
                      count > 2 ? "\nuse pairs for more" : "");
    add_scatter(plot, begin_scatters(plot, 2), 0, 1);
    return true;
}

static void add_margin(struct plot *plot, size_t j, size_t n_panels)
{
    struct panel *panel = figure_panel(&plot->figure, NULL, plot->variables.items[j], "share");
    struct empirical sample = spread_of(plot, plot->draws.n_draws, plot->columns[j], plot->weights);
    if (!sample.n)
        return;
    double view[2];
    spread_view(plot, &sample, view);
    struct bins bins = spread_bins(plot, view, sample.whole, sample.n_effective, n_panels);
    spread_span(plot, bins, &panel->x);
    spread_histogram(plot, &sample, bins, 1, panel_mark(panel, SHAPE_BARS, INK_MAIN, NULL));
}

/* A lower triangle if there is room for one. Its diagonal has histograms, unless the vertical axis
 * was set, which is then meant for values. */
bool plot_pairs(struct plot *plot)
{
    struct figure *figure = &plot->figure;
    size_t count = plot_limit(plot, plot->operands.count ? MOST_PAIRED : USUALLY_PAIRED);
    if (count < 2)
        return MISUSE(plot->status, "pairs takes at least two variables");
    bool diagonal = is_plain(plot->log_y, plot->y_ends);
    size_t side = count - !diagonal;
    if (3 * figure->width >= 2 * side * figure->canvas->panel_width)
        figure->n_across = side;
    const struct axis *axes = begin_scatters(plot, count);
    for (size_t j = 0; j < count; j++) {
        for (size_t k = 0; k < j; k++)
            add_scatter(plot, axes, k, j);
        if (diagonal)
            add_margin(plot, j, side * (side + 1) / 2);
        while (figure->n_across && figure->n_panels % side)
            figure_panel(figure, NULL, NULL, NULL)->vacant = true;
    }
    return true;
}
