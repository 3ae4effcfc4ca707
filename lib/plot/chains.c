/* Plots of how the chains moved. They concern the sampler, so weights play no part. */
#include "num/autocovariance.h"
#include "num/sort.h"
#include "num/vector.h"
#include "plot/spread.h"
#include "stats/verdict.h"

#include <math.h>

enum { MOST_LAG = 30, RANK_BINS = 20 };

static struct mark *chain_mark(struct plot *plot, struct panel *panel, size_t c)
{
    static const char symbols[] = "123456789abcdefghijklmnopqrstuvwyz";
    const struct draws *draws = &plot->draws;
    if (draws->n_chains == 1)
        return panel_mark(panel, SHAPE_LINE, INK_MAIN, NULL);
    struct mark *mark = panel_mark(panel, SHAPE_LINE, series_ink(c),
                                   text_format(plot->arena, "chain %zu", draws->chains[c].id));
    mark->symbol = symbols[(draws->chains[c].id + sizeof symbols - 2) % (sizeof symbols - 1)];
    return mark;
}

static void tell_weights(struct plot *plot)
{
    if (plot->weights)
        CAPTION(&plot->figure, "the chains as they ran, without their weights");
}

static size_t begin(struct plot *plot, size_t panels_each)
{
    tell_weights(plot);
    return plot_n_shown(plot, panels_each);
}

bool plot_trace(struct plot *plot)
{
    const struct draws *draws = &plot->draws;
    const double *divergent = draws_find(draws, "divergent__");
    for (size_t j = 0, count = begin(plot, 1); j < count; j++) {
        const char *name = plot->variables.items[j];
        const double *x = plot->columns[j];
        struct panel *panel = figure_panel(&plot->figure, name, count > 1 ? NULL : "draw", NULL);
        panel->x.whole = true;
        for (size_t c = 0; c < draws->n_chains; c++) {
            struct mark *line = chain_mark(plot, panel, c);
            for (size_t i = 0; i < draws->chains[c].length; i++)
                mark_point(line, (double)i + 1, x[draws->chains[c].start + i]);
        }
        struct mark *alerts = panel_mark(panel, SHAPE_POINTS, INK_ALERT, "divergent");
        for (size_t c = 0; divergent && c < draws->n_chains; c++)
            for (size_t i = 0, start = draws->chains[c].start; i < draws->chains[c].length; i++)
                if (divergent[start + i] > 0)
                    mark_point(alerts, (double)i + 1, x[start + i]);
    }
    return true;
}

/* For each chain, its draws in each bin of the pooled ranks. A run of ties is spread evenly over
 * its ranks, or it would fall to whichever chain came first. */
static double *count_ranks(const struct plot *plot, const double *x, size_t n_bins)
{
    const struct draws *draws = &plot->draws;
    struct arena *scratch = arena_new();
    double *kept = NEW(scratch, double, 2 * draws->n_draws), *sorted = kept + draws->n_draws;
    uint32_t *chains = NEW(scratch, uint32_t, 2 * draws->n_draws), *order = chains + draws->n_draws;
    size_t n = 0;
    for (size_t c = 0; c < draws->n_chains; c++)
        for (size_t i = 0; i < draws->chains[c].length; i++) {
            kept[n] = x[draws->chains[c].start + i];
            chains[n] = (uint32_t)c;
            n += !isnan(kept[n]);
        }
    if (n)
        sorter_run(sorter_new(scratch, n), n, kept, sorted, order);
    double *counts = NEW(plot->arena, double, draws->n_chains *n_bins);
    for (size_t first = 0, end = 0; first < n; first = end) {
        while (end < n && sorted[end] == sorted[first])
            end++;
        double from = (double)(first * n_bins) / (double)n, to = (double)(end * n_bins) / (double)n;
        for (size_t bin = (size_t)from; (double)bin < to; bin++) {
            double share = (MIN(to, (double)bin + 1) - MAX(from, (double)bin)) / (to - from);
            for (size_t i = first; i < end; i++)
                counts[chains[order[i]] * n_bins + bin] += share;
        }
    }
    arena_free(scratch);
    return counts;
}

bool plot_rank(struct plot *plot)
{
    const struct draws *draws = &plot->draws;
    struct figure *figure = &plot->figure;
    if (draws->n_chains < 2 || draws->n_chains > MOST_PANELS)
        return FAIL(plot->status, "%s: ranks compare from 2 to %d chains, not %zu\nuse trace",
                    draws->name, MOST_PANELS, draws->n_chains);
    if (plot->log_x)
        return MISUSE(plot->status, "--log-x would make the bins of ranks unequal");
    size_t count = begin(plot, draws->n_chains);
    figure->same_y = true;
    if (2 * figure->width >= draws->n_chains * figure->canvas->panel_width &&
        (count > 1 || figure_across(figure, draws->n_chains) == draws->n_chains))
        figure->n_across = draws->n_chains;
    size_t most = figure_most_bins(figure, count * draws->n_chains);
    size_t n_bins = plot->n_bins ? plot->n_bins : most / ((most + RANK_BINS - 1) / RANK_BINS);
    double width = (double)draws->n_draws / (double)n_bins;
    for (size_t j = 0; j < count; j++) {
        const char *name = plot->variables.items[j];
        const double *counts = count_ranks(plot, plot->columns[j], n_bins);
        for (size_t c = 0; c < draws->n_chains; c++) {
            struct panel *panel = figure_panel(
                figure, name, text_format(plot->arena, "rank in chain %zu", draws->chains[c].id),
                NULL);
            panel->x.n_bins = n_bins;
            struct mark *bars = panel_mark(panel, SHAPE_BARS, INK_MAIN, NULL);
            double total = 0;
            for (size_t bin = 0; bin < n_bins; bin++, counts++) {
                mark_span(bars, (double)bin * width, *counts, (double)(bin + 1) * width, *counts);
                total += *counts;
            }
            panel_rule(panel, SHAPE_RULE_Y, INK_GUIDE, "if the chains agree",
                       total / (double)n_bins);
        }
    }
    return true;
}

static void add_autocorrelation(const double *x, size_t n, struct mark *line)
{
    struct arena *scratch = arena_new();
    struct series *series = series_new(scratch, n, 0, NULL);
    if (series_load(series, x) == SERIES_VARIES) {
        double *centred = NEW(scratch, double, n), mean = series_mean(series);
        double sd = series_sd(series);
        for (size_t i = 0; i < n; i++)
            centred[i] = (x[i] - mean) / sd;
        double variance = autocovariance_at(1, n, centred, 0);
        for (size_t lag = 0; lag <= MOST_LAG && lag < n; lag++)
            mark_point(line, (double)lag, autocovariance_at(1, n, centred, lag) / variance);
    }
    arena_free(scratch);
}

bool plot_acf(struct plot *plot)
{
    const struct draws *draws = &plot->draws;
    plot->figure.same_y = true;
    for (size_t j = 0, count = begin(plot, 1); j < count; j++) {
        const char *name = plot->variables.items[j];
        struct panel *panel = figure_panel(&plot->figure, name, "lag", "correlation");
        panel->x.whole = true;
        panel_rule(panel, SHAPE_RULE_Y, INK_GUIDE, NULL, 0);
        size_t n_undefined = 0;
        for (size_t c = 0; c < draws->n_chains; c++) {
            struct mark *line = chain_mark(plot, panel, c);
            add_autocorrelation(plot->columns[j] + draws->chains[c].start, draws->chains[c].length,
                                line);
            n_undefined += !line->count;
        }
        if (n_undefined)
            CAPTION(&plot->figure, "%s is constant or not finite in %zu of %zu chains", name,
                    n_undefined, draws->n_chains);
    }
    return true;
}

/* Betancourt (2016): the two should be about as wide. */
static void add_energies(struct plot *plot, const struct draws_chain *chain, const double *energy)
{
    size_t n = chain->length;
    double *centred = NEW(plot->arena, double, 2 * n), *steps = centred + n;
    double mean = vector_mean(n, energy);
    for (size_t i = 0; i < n; i++) {
        centred[i] = energy[i] - mean;
        steps[i] = i ? energy[i] - energy[i - 1] : NAN;
    }
    double ebfmi = chain_health(&(struct sampler_trace){n, .energy = energy}).ebfmi;
    struct panel *panel = figure_panel(
        &plot->figure, text_format(plot->arena, "chain %zu, E-BFMI %.2f", chain->id, ebfmi), NULL,
        NULL);
    struct empirical both = spread_of(plot, 2 * n, centred, NULL);
    if (both.n < 2 * n - 1 || n < 2)
        return;
    double view[2];
    spread_view(plot, &both, view);
    struct empirical levels = spread_of(plot, n, centred, NULL);
    struct empirical changes = spread_of(plot, n, steps, NULL);
    spread_density(plot, &levels, view,
                   panel_mark(panel, SHAPE_AREA, INK_INNER, "energy, less its mean"));
    spread_density(plot, &changes, view,
                   panel_mark(panel, SHAPE_LINE, INK_CENTRE, "its change in one draw"));
}

bool plot_energy(struct plot *plot)
{
    const struct draws *draws = &plot->draws;
    const double *energy = draws_find(draws, "energy__");
    if (!energy)
        return FAIL(plot->status, "%s: there is no column energy__\nsample with NUTS", draws->name);
    if (plot->log_x)
        return MISUSE(plot->status, "--log-x would lose the half of the energies that is negative");
    tell_weights(plot);
    if (draws->n_chains > MOST_PANELS)
        CAPTION(&plot->figure, "the first %d of %zu chains", MOST_PANELS, draws->n_chains);
    plot->figure.same_x = plot->figure.same_y = true;
    for (size_t c = 0; c < MIN(draws->n_chains, MOST_PANELS); c++)
        add_energies(plot, &draws->chains[c], energy + draws->chains[c].start);
    return true;
}
