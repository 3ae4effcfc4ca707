/* Predictive checks: the data beside their replicates (Gabry and others 2019). */
#include "calc/calculation.h"
#include "flow/check/check.h"
#include "num/sort.h"
#include "plot/replicates.h"
#include "plot/spread.h"

#include <math.h>

enum { N_CURVES = 30, N_HISTOGRAMS = 5, N_COUNTED = 1000, FEW_BARS = 12 };

/* The data of a set, some of its replicates, and a view that suits them all. */
struct comparison {
    struct empirical data;
    size_t count;
    struct empirical *replicates;
    double view[2];
    bool whole;
};

static bool compare(struct plot *plot, const struct replicate_set *set, size_t most,
                    struct comparison *c)
{
    size_t n = set->group.n_rows, *picks = plot_pick(plot, most, &c->count);
    size_t n_pooled = MIN(c->count, N_CURVES);
    double *values = NEW(plot->arena, double, (n_pooled + 1) * n), *spare = values + n_pooled * n;
    c->replicates = NEW(plot->arena, struct empirical, c->count);
    for (size_t r = 0; r < c->count; r++) {
        double *own = values + r * n_pooled / c->count * n;
        replicates_values(set, (ptrdiff_t)picks[r], own);
        c->replicates[r] = spread_of(plot, n, own, NULL);
    }
    replicates_values(set, THE_DATA, spare);
    c->data = spread_of(plot, n, spare, NULL);
    struct empirical pooled = spread_of(plot, (n_pooled + 1) * n, values, NULL);
    if (!pooled.n)
        return FAIL(plot->status, "%s has no values that the axis can show", set->response);
    spread_view(plot, &pooled, c->view);
    c->whole = pooled.whole;
    if (c->data.n) {
        double view[2];
        spread_view(plot, &c->data, view);
        c->view[0] = fmax(fmin(c->view[0], view[0]), fmin(c->view[0], c->data.x[0]));
        c->view[1] = fmin(fmax(c->view[1], view[1]), fmax(c->view[1], c->data.x[c->data.n - 1]));
        spread_tell_rest(plot, set->title ? set->title : set->response, &c->data, c->view);
    }
    size_t n_lost = 0;
    for (size_t i = 0; plot->log_x && i < n; i++)
        n_lost += spare[i] <= 0;
    if (n_lost)
        CAPTION(&plot->figure, "not positive, so off the log axis: %zu of the data", n_lost);
    return true;
}

static bool overlay(struct plot *plot, const char *y_label,
                    void (*trace)(const struct plot *, const struct empirical *, const double[2],
                                  struct mark *))
{
    struct replicates replicates;
    if (!replicates_open(plot, &replicates))
        return false;
    for (size_t s = 0; s < replicates.n_sets; s++) {
        const struct replicate_set *set = &replicates.sets[s];
        struct comparison c;
        if (!compare(plot, set, N_CURVES, &c))
            return false;
        struct panel *panel = figure_panel(&plot->figure, set->title, set->response, y_label);
        const char *label = text_format(plot->arena, "%zu replicates", c.count);
        for (size_t r = 0; r < c.count; r++)
            if (c.replicates[r].n)
                trace(plot, &c.replicates[r], c.view,
                      panel_mark(panel, SHAPE_LINE, INK_OUTER, label));
        if (c.data.n)
            trace(plot, &c.data, c.view, panel_mark(panel, SHAPE_LINE, INK_DATA, "data"));
    }
    return true;
}

bool plot_ppc_dens(struct plot *plot)
{
    return overlay(plot, "density", spread_density);
}

bool plot_ppc_ecdf(struct plot *plot)
{
    return overlay(plot, "share at or below", spread_steps);
}

bool plot_ppc_hist(struct plot *plot)
{
    struct replicates replicates;
    if (!replicates_open(plot, &replicates))
        return false;
    size_t most = replicates.n_sets > 1 ? 1 : N_HISTOGRAMS;
    plot->figure.same_y = true;
    for (size_t s = 0; s < replicates.n_sets; s++) {
        const struct replicate_set *set = &replicates.sets[s];
        struct comparison c;
        if (!compare(plot, set, most, &c))
            return false;
        struct bins bins = spread_bins(plot, c.view, c.whole, (double)set->group.n_rows,
                                       replicates.n_sets * (c.count + replicates.observed));
        for (size_t r = !replicates.observed; r <= c.count; r++) {
            const struct empirical *sample = r ? &c.replicates[r - 1] : &c.data;
            const char *title = r ? text_format(plot->arena, "replicate %zu", r) : "data";
            if (set->title)
                title = text_format(plot->arena, "%s: %s", set->title, r ? "replicate" : "data");
            struct panel *panel = figure_panel(&plot->figure, title, set->response, "rows");
            panel->y.whole = true;
            panel->x.whole = c.whole;
            spread_span(plot, bins, &panel->x);
            spread_histogram(plot, sample, bins, (double)sample->n,
                             panel_mark(panel, SHAPE_BARS, r ? INK_MAIN : INK_DATA, NULL));
        }
    }
    return true;
}

/* In each bin, the mean and the central interval of the replicates' counts. */
static void add_expected(struct plot *plot, struct panel *panel, const struct comparison *c,
                         struct bins bins)
{
    struct mark all = {.arena = plot->arena};
    for (size_t r = 0; r < c->count; r++)
        spread_histogram(plot, &c->replicates[r], bins, (double)c->replicates[r].n, &all);
    struct mark *ranges =
        panel_mark(panel, SHAPE_SEGMENTS, INK_CENTRE,
                   text_format(plot->arena, "%g%% of replicates", 100 * plot->level));
    struct mark *means = panel_mark(panel, SHAPE_POINTS, INK_CENTRE, "expected");
    double *counts = NEW(plot->arena, double, c->count), tail = (1 - plot->level) / 2;
    for (size_t bin = 0; bin * c->count < all.count; bin++) {
        double x = (all.spots[bin].x + all.spots[bin].x2) / 2, sum = 0;
        for (size_t r = 0; r < c->count; r++)
            sum += counts[r] = all.spots[r * bins.count + bin].y;
        sort_doubles(c->count, counts);
        mark_span(ranges, x, sorted_quantile(c->count, counts, tail), x,
                  sorted_quantile(c->count, counts, 1 - tail));
        mark_point(means, x, sum / (double)c->count);
    }
}

static void part_bars(struct mark *bars)
{
    for (struct spot *bar = bars->spots; bar < bars->spots + bars->count; bar++) {
        double gap = (bar->x2 - bar->x) / 8;
        bar->x += gap;
        bar->x2 -= gap;
    }
}

bool plot_ppc_rootogram(struct plot *plot)
{
    struct replicates replicates;
    if (!replicates_open(plot, &replicates))
        return false;
    const struct observations *seen = &replicates.predictions.observations;
    if (!seen->discrete)
        return FAIL(plot->status, "a rootogram is for counts or categories\nuse ppc-dens");
    if (plot->log_x)
        return MISUSE(plot->status, "--log-x would lose a rootogram's zeros\nuse ppc-ecdf");
    for (size_t s = 0; s < replicates.n_sets; s++) {
        struct replicate_set *set = &replicates.sets[s];
        set->numbered = seen->scores ? seen : NULL;
        struct comparison c;
        if (!compare(plot, set, N_COUNTED, &c))
            return false;
        if (seen->labels.count || seen->binary) {
            c.view[0] = !seen->binary;
            c.view[1] = seen->binary ? 1 : (double)seen->labels.count;
        }
        struct panel *panel =
            figure_panel(&plot->figure, set->title, set->response, "rows (root scale)");
        struct bins bins = spread_bins(plot, c.view, true, N_COUNTED, replicates.n_sets);
        panel->y.spacing = SPACING_ROOT;
        panel->x.whole = panel->y.whole = true;
        spread_span(plot, bins, &panel->x);
        if (seen->labels.count == bins.count) {
            panel->x.categories = seen->labels;
            panel->x.first_category = c.view[0];
        }
        struct mark *bars = panel_mark(panel, SHAPE_BARS, INK_INNER, c.data.n ? "data" : NULL);
        spread_histogram(plot, &c.data, bins, (double)c.data.n, bars);
        if (bins.count <= FEW_BARS)
            part_bars(bars);
        add_expected(plot, panel, &c, bins);
    }
    return true;
}

/* A statistic's value in each draw, and last of all in the data. */
static double *evaluate(struct plot *plot, const struct replicate_set *set, const char *statistic)
{
    struct strings names = {0};
    for (size_t i = 0; i < set->group.n_rows; i++)
        strings_add(plot->arena, &names, text_format(plot->arena, "y[%zu]", i + 1));
    struct calculation *calculation = calculation_new(plot->arena, &names);
    const char *built_in = check_expression(plot->arena, statistic, "y");
    size_t slot, n = plot->draws.n_draws;
    if (!calculation_add_number(calculation, built_in ? built_in : statistic, &slot, plot->status))
        return NULL;
    double *values = NEW(plot->arena, double, n + 1), *row = calculation_row(calculation);
    for (size_t i = 0; i <= n; i++) {
        replicates_values(set, i < n ? (ptrdiff_t)i : THE_DATA, row);
        calculation_run(calculation);
        values[i] = row[slot];
    }
    return values;
}

bool plot_ppc_stat(struct plot *plot)
{
    struct replicates replicates;
    if (!replicates_open(plot, &replicates))
        return false;
    size_t n_statistics = MAX(plot->operands.count, 1), n_panels = n_statistics * replicates.n_sets;
    for (size_t p = 0; p < n_panels; p++) {
        const struct replicate_set *set = &replicates.sets[p % replicates.n_sets];
        const char *statistic = plot_operand(plot, p / replicates.n_sets, "mean");
        const double *values = evaluate(plot, set, statistic);
        if (!values)
            return false;
        double observed = replicates.observed ? values[plot->draws.n_draws] : NAN;
        struct panel *panel =
            figure_panel(&plot->figure, set->title,
                         text_format(plot->arena, "%s of %s", statistic, set->response), NULL);
        spread_draws(plot, panel, values, false, observed, n_panels);
        if (panel->n_marks)
            panel->marks[0]->label = "replicates";
        panel_rule(panel, SHAPE_RULE_X, INK_DATA, "data", observed);
    }
    return true;
}

bool plot_ppc_stat2d(struct plot *plot)
{
    const char *across = plot_operand(plot, 0, "mean"), *up = plot_operand(plot, 1, "sd");
    struct replicates replicates;
    if (!replicates_open(plot, &replicates))
        return false;
    size_t n = plot->draws.n_draws, count, *picks = plot_pick(plot, n, &count);
    for (size_t s = 0; s < replicates.n_sets; s++) {
        const struct replicate_set *set = &replicates.sets[s];
        const double *x = evaluate(plot, set, across), *y = x ? evaluate(plot, set, up) : NULL;
        if (!y)
            return false;
        struct panel *panel =
            figure_panel(&plot->figure, set->title,
                         text_format(plot->arena, "%s of %s", across, set->response), up);
        struct mark *cloud = panel_mark(panel, SHAPE_POINTS, INK_MAIN, NULL);
        for (size_t i = 0; i < count; i++)
            mark_point(cloud, x[picks[i]], y[picks[i]]);
        if (replicates.observed)
            mark_point(panel_mark(panel, SHAPE_POINTS, INK_ALERT, "data"), x[n], y[n]);
    }
    return true;
}
