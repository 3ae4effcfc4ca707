/* Whether probability integral transforms are uniform. */
#include "plot/replicates.h"
#include "stats/uniformity.h"

#include <math.h>

/* The distribution function of the values less the uniform one, which magnifies what matters. */
static void add_pit(struct plot *plot, const char *title, size_t n, const double *values)
{
    struct panel *panel = figure_panel(&plot->figure, title, "PIT", "ECDF - uniform");
    struct empirical sample = empirical_new(plot->arena, n, values, NULL);
    if (!sample.n)
        return;
    double lower[ENVELOPE_STEPS + 1], upper[ENVELOPE_STEPS + 1];
    uniformity_envelope(sample.n, plot->level, lower, upper);
    struct mark *band = panel_mark(panel, SHAPE_BAND, INK_OUTER,
                                   text_format(plot->arena, "%g%% envelope", 100 * plot->level));
    struct mark *line = panel_mark(panel, SHAPE_LINE, INK_DATA, "data");
    struct mark *alerts = panel_mark(panel, SHAPE_POINTS, INK_ALERT, "outside it");
    for (size_t k = 0; k <= ENVELOPE_STEPS; k++) {
        double p = (double)k / ENVELOPE_STEPS;
        double share = k ? empirical_below(&sample, nextafter(p, 2)) : 0;
        mark_span(band, p, lower[k] - p, p, upper[k] - p);
        mark_point(line, p, share - p);
        if (share < lower[k] || share > upper[k])
            mark_point(alerts, p, share - p);
    }
}

static const char *usual_panels(const struct plot *plot)
{
    bool sizes = plot_first_of(plot, "variable") && plot_first_of(plot, "n") &&
                 plot_n_distinct(plot, plot->table, "n") > 1;
    return sizes ? "variable,n" : plot_first_of(plot, "group,variable");
}

static bool pit_of_table(struct plot *plot)
{
    size_t n_groups;
    const double *pit = plot_numbers(plot, plot->table, "pit");
    const char *by = plot->by ? plot->by : usual_panels(plot);
    const struct group *groups = pit ? plot_groups(plot, plot->table, by, &n_groups) : NULL;
    double *values = NEW(plot->arena, double, plot->table->n_rows);
    for (size_t g = 0; groups && g < n_groups; g++) {
        for (size_t i = 0; i < groups[g].n_rows; i++) {
            values[i] = pit[groups[g].rows[i]];
            if (values[i] < 0 || values[i] > 1)
                return FAIL(plot->status, "%s: a PIT value must be between 0 and 1",
                            table_where(plot->arena, plot->table, groups[g].rows[i]));
        }
        add_pit(plot, groups[g].name, groups[g].n_rows, values);
    }
    return groups != NULL;
}

bool plot_pit(struct plot *plot)
{
    plot->figure.same_y = true;
    if (plot->table)
        return pit_of_table(plot);
    struct replicates replicates;
    if (!replicates_open(plot, &replicates))
        return false;
    const struct observations *seen = &replicates.predictions.observations;
    if (!replicates.observed || !seen->has_cdf)
        return FAIL(plot->status, "PIT values need known outcomes that have an order");
    struct random random = random_stream(plot->seed, 1);
    double *values = NEW(plot->arena, double, seen->n_rows);
    for (size_t s = 0; s < replicates.n_sets; s++) {
        const struct replicate_set *set = &replicates.sets[s];
        for (size_t i = 0; i < set->group.n_rows; i++)
            values[i] =
                randomised_rank(plot->draws.n_draws, plot->weights, set->draws[set->group.rows[i]],
                                set->y[set->group.rows[i]], random_uniform(&random));
        add_pit(plot, set->title, set->group.n_rows, values);
    }
    return true;
}
