#include "plot/spread.h"

#include <math.h>

static double warped(const struct plot *plot, double x)
{
    return plot->log_x ? log10(x) : x;
}

static double unwarped(const struct plot *plot, double x)
{
    return plot->log_x ? pow(10, x) : x;
}

struct empirical spread_of(const struct plot *plot, size_t n, const double *x,
                           const double *weights)
{
    if (!plot->log_x)
        return empirical_new(plot->arena, n, x, weights);
    double *logs = NEW(plot->arena, double, n);
    for (size_t i = 0; i < n; i++)
        logs[i] = log10(x[i]);
    struct empirical sample = empirical_new(plot->arena, n, logs, weights);
    sample.whole = false;
    arena_release(logs);
    return sample;
}

void spread_view(const struct plot *plot, const struct empirical *sample, double ends[2])
{
    empirical_bulk(sample, ends);
    double low = warped(plot, plot->x_ends[0]), high = warped(plot, plot->x_ends[1]);
    ends[0] = isnan(low) ? fmin(ends[0], high) : low;
    ends[1] = isnan(high) ? fmax(ends[1], low) : high;
    if (ends[1] - ends[0] > 1e-14 * fabs(ends[0]))
        return;
    double room = sample->whole ? 2 : ends[0] == 0 ? 1 : fabs(ends[0]) / 2;
    ends[0] -= room;
    ends[1] += room;
}

void spread_tell_rest(struct plot *plot, const char *name, const struct empirical *sample,
                      const double ends[2])
{
    if (sample->x[0] >= ends[0] && sample->x[sample->n - 1] <= ends[1])
        return;
    double share = empirical_below(sample, ends[0]) + 1 -
                   empirical_below(sample, nextafter(ends[1], INFINITY));
    CAPTION(&plot->figure, "%s: %.*g%% is beyond the axis; the range is %.3g to %.3g", name,
            share > 0.99 ? 3 : 2, 100 * share, unwarped(plot, sample->x[0]),
            unwarped(plot, sample->x[sample->n - 1]));
}

struct bins spread_bins(const struct plot *plot, const double view[2], double grain, double size,
                        size_t n_panels)
{
    double most = (double)figure_most_bins(&plot->figure, n_panels);
    double wanted = floor(most / fmax(round(most / fmax(2.5 * cbrt(size), 5)), 1));
    wanted = plot->n_bins ? (double)plot->n_bins : wanted;
    double first = ceil(view[0] / grain - 1e-6),
           n_values = floor(view[1] / grain + 1e-6) - first + 1;
    if (!(n_values >= 1 && n_values <= 20 * wanted))
        return (struct bins){(size_t)wanted, {view[0], view[1]}};
    double width =
        n_values <= fmin(most, 2 * wanted) && !plot->n_bins ? 1 : ceil(n_values / wanted);
    double count = ceil(n_values / width);
    return (struct bins){(size_t)count,
                         {(first - 0.5) * grain, (first - 0.5 + count * width) * grain}};
}

void spread_span(const struct plot *plot, struct bins bins, struct axis *axis)
{
    axis->n_bins = bins.count;
    axis->ends[0] = unwarped(plot, bins.ends[0]);
    axis->ends[1] = unwarped(plot, bins.ends[1]);
}

void spread_histogram(const struct plot *plot, const struct empirical *sample, struct bins bins,
                      double total, struct mark *mark)
{
    double left = bins.ends[0], width = (bins.ends[1] - left) / (double)bins.count;
    for (size_t i = 1; i <= bins.count; i++) {
        double right =
            i < bins.count ? bins.ends[0] + (double)i * width : nextafter(bins.ends[1], INFINITY);
        double height = total * (empirical_below(sample, right) - empirical_below(sample, left));
        mark_span(mark, unwarped(plot, left), height, unwarped(plot, right), height);
        left = right;
    }
}

void spread_density(const struct plot *plot, const struct empirical *sample, const double view[2],
                    struct mark *mark)
{
    double density[DENSITY_CELLS], cell = (view[1] - view[0]) / DENSITY_CELLS;
    empirical_density(sample, view, sample->whole ? 0.6 : 0, density);
    for (size_t i = 0; i < DENSITY_CELLS; i++)
        mark_point(mark, unwarped(plot, view[0] + ((double)i + 0.5) * cell), density[i]);
}

void spread_steps(const struct plot *plot, const struct empirical *sample, const double view[2],
                  struct mark *mark)
{
    for (size_t i = 0; i <= DENSITY_CELLS; i++) {
        double x = view[0] + (view[1] - view[0]) * (double)i / DENSITY_CELLS;
        mark_point(mark, unwarped(plot, x), empirical_below(sample, nextafter(x, INFINITY)));
    }
}

static size_t count_unusable(const struct plot *plot, const double *x)
{
    size_t count = 0;
    for (size_t i = 0; i < plot->draws.n_draws; i++)
        count += !isfinite(x[i]) || (plot->log_x && x[i] <= 0);
    return count;
}

/* What the values and the landmark are all multiples of, or 0. Shares of a few rows, say, would
 * otherwise leave a comb of full and empty bins. */
static double grain_of(const struct empirical *sample, double landmark)
{
    if (sample->whole && !(landmark > floor(landmark)))
        return 1;
    double range = sample->x[sample->n - 1] - sample->x[0], grain = range;
    for (size_t i = 1; i < sample->n; i++)
        if (sample->x[i] - sample->x[i - 1] > 1e-9 * range)
            grain = MIN(grain, sample->x[i] - sample->x[i - 1]);
    for (size_t i = 0; i < sample->n; i++)
        if (!(fabs(remainder(sample->x[i], grain)) < 1e-7 * grain))
            return 0;
    return fabs(remainder(landmark, grain)) > 1e-7 * grain ? 0 : grain;
}

static void reach(const struct empirical *sample, double landmark, double view[2])
{
    if (sample->x[0] == sample->x[sample->n - 1] && landmark != sample->x[0])
        view[0] = view[1] = sample->x[0];
    double room = (fmax(view[1], landmark) - fmin(view[0], landmark)) / 25;
    view[0] = fmin(view[0], landmark - room);
    view[1] = fmax(view[1], landmark + room);
}

void spread_draws(struct plot *plot, struct panel *panel, const double *x, bool smooth,
                  double landmark, size_t n_panels)
{
    const char *name = panel->title ? panel->title : panel->x.label;
    size_t n = plot->draws.n_draws, n_unusable = count_unusable(plot, x);
    if (n_unusable)
        CAPTION(&plot->figure, "%s: %zu of %zu draws are missing%s", name, n_unusable, n,
                plot->log_x ? ", infinite or not positive" : " or infinite");
    struct empirical sample = spread_of(plot, n, x, plot->weights);
    if (!sample.n)
        return;
    double view[2];
    spread_view(plot, &sample, view);
    landmark = warped(plot, landmark);
    if (isfinite(landmark) && isnan(plot->x_ends[0]) && isnan(plot->x_ends[1]))
        reach(&sample, landmark, view);
    bool is_constant = sample.x[0] == sample.x[sample.n - 1];
    if (smooth && !is_constant && !(sample.whole && view[1] - view[0] < 100)) {
        view[0] = fmax(view[0], fmin(sample.x[0], (view[0] + view[1]) / 2));
        view[1] = fmin(view[1], fmax(sample.x[sample.n - 1], (view[0] + view[1]) / 2));
        panel->y.label = "density";
        spread_density(plot, &sample, view, panel_mark(panel, SHAPE_AREA, INK_MAIN, NULL));
        spread_tell_rest(plot, name, &sample, view);
    } else {
        double grain = grain_of(&sample, landmark);
        struct bins bins = spread_bins(plot, view, grain, sample.n_effective, n_panels);
        bool shares = smooth || plot->weights;
        panel->y.label = shares ? "share" : "draws";
        panel->y.whole = !shares;
        panel->x.whole = grain == 1;
        spread_span(plot, bins, &panel->x);
        spread_histogram(plot, &sample, bins, shares ? 1 : (double)sample.n,
                         panel_mark(panel, SHAPE_BARS, INK_MAIN, NULL));
        spread_tell_rest(plot, name, &sample, bins.ends);
    }
    arena_release(sample.x);
    arena_release(sample.below);
}
