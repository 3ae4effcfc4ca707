/* Predictions row by row. */
#include "io/number.h"
#include "plot/replicates.h"
#include "plot/summary.h"
#include "stats/series.h"

#include <math.h>

enum { MOST_CENTRES = 60 }; /* more would hide the data */

/* An item for each row. A band has a lower and an upper end; the first is the wider. */
struct fitted_draws {
    const double *x, *y; /* y may be NULL */
    const char *centre_name, *band_names[2];
    double *centre, *ends[2][2];
    size_t n_bands;
};

static struct fitted_draws summarise(struct plot *plot, const struct replicate_set *set,
                                     size_t n_rows)
{
    struct fitted_draws fitted = {.y = set->y,
                                  .centre_name = "mean",
                                  .band_names = {plot_percent(plot, plot->level), "50%"},
                                  .centre = NEW(plot->arena, double, n_rows),
                                  .n_bands = plot->level > 0.5 ? 2 : 1};
    const double tails[] = {(1 - plot->level) / 2, 0.25};
    for (size_t k = 0; k < 4; k++)
        fitted.ends[k / 2][k % 2] = NEW(plot->arena, double, n_rows);
    struct arena *scratch = arena_new();
    struct series *series = series_new(scratch, plot->draws.n_draws, 0, plot->draws.log_weights);
    for (size_t i = 0; i < set->group.n_rows; i++) {
        size_t row = set->group.rows[i];
        series_load(series, set->draws[row]);
        fitted.centre[row] = series_mean(series);
        for (size_t b = 0; b < 2; b++) {
            fitted.ends[b][0][row] = series_quantile(series, tails[b]);
            fitted.ends[b][1][row] = series_quantile(series, 1 - tails[b]);
        }
    }
    arena_free(scratch);
    return fitted;
}

/* Where other predictors vary, one curve through the rows would be a zigzag. */
static bool is_one_curve(const struct group *group, const struct fitted_draws *fitted)
{
    size_t n_turns = 0;
    double slope = 0;
    for (size_t i = 1; i < group->n_rows; i++) {
        double rise = fitted->centre[group->rows[i]] - fitted->centre[group->rows[i - 1]];
        double width = fitted->n_bands
                           ? fitted->ends[0][1][group->rows[i]] - fitted->ends[0][0][group->rows[i]]
                           : INFINITY;
        if (fabs(rise) > width / 10) {
            n_turns += rise * slope < 0;
            slope = rise;
        }
    }
    return group->n_rows > 1 && 4 * n_turns < group->n_rows;
}

/* As a curve with bands, or else as a point with intervals for each row. */
static void add_fitted(struct panel *panel, struct group *group, const struct fitted_draws *fitted,
                       bool joined)
{
    group_sort(group, fitted->x);
    joined = joined && is_one_curve(group, fitted);
    for (size_t b = 0; b < fitted->n_bands; b++)
        group_trace(panel_mark(panel, joined ? SHAPE_BAND : SHAPE_SEGMENTS,
                               b ? INK_INNER : INK_OUTER, fitted->band_names[b]),
                    group, fitted->x, fitted->ends[b][0], fitted->ends[b][1]);
    if (joined || !fitted->y || group->n_rows <= MOST_CENTRES)
        group_trace(
            panel_mark(panel, joined ? SHAPE_LINE : SHAPE_POINTS, INK_CENTRE, fitted->centre_name),
            group, fitted->x, fitted->centre, fitted->centre);
    if (fitted->y)
        group_trace(panel_mark(panel, SHAPE_POINTS, INK_DATA, "data"), group, fitted->x, fitted->y,
                    fitted->y);
}

/* Of some predictors: the first that varies, preferring numbers. */
static const char *usual_x(const struct plot *plot, const struct table *table,
                           const struct strings *names)
{
    const char *best = NULL;
    for (size_t j = 0; j < names->count; j++)
        if (plot_n_distinct(plot, table, names->items[j]) > 1) {
            if (plot_is_numeric(plot, table, names->items[j]))
                return names->items[j];
            best = best ? best : names->items[j];
        }
    return best;
}

/* The other predictors that vary, if with x they make a full grid: each setting has a curve. */
static const char *usual_by(const struct plot *plot, const struct table *table,
                            const struct strings *names, const char *x_name)
{
    struct strings others = {0};
    double size = (double)plot_n_distinct(plot, table, x_name);
    for (size_t j = 0; j < names->count; j++) {
        size_t count = plot_n_distinct(plot, table, names->items[j]);
        if (count > 1 && table_find(table, names->items[j]) != table_find(table, x_name)) {
            strings_add(plot->arena, &others, names->items[j]);
            size *= (double)count;
        }
    }
    return others.count && size == (double)table->n_rows
               ? strings_join(plot->arena, &others, ",", others.count)
               : NULL;
}

static struct strings predictors_of(const struct plot *plot, const struct predictions *predictions)
{
    struct strings names = {0};
    for (size_t j = 0; j < predictions->table->names.count; j++)
        if (column_is_among(predictions->table, j, &predictions->columns) &&
            !column_is_among(predictions->table, j, &predictions->observations.sources))
            strings_add(plot->arena, &names, predictions->table->names.items[j]);
    return names;
}

/* Over a grid's curves, the rows of the fit that are in each panel's group. */
static void add_fitted_rows(struct plot *plot, const char *x_name, const char *by, size_t n_sets)
{
    struct status aside = {.quiet = true};
    struct plot attempt = *plot;
    attempt.status = &aside;
    struct stored_fit stored_fit = {0};
    const struct model *model =
        stored_fit_open(&stored_fit, plot->arena, &plot->draws, SAMPLED_ANY, &aside)
            ? stored_fit_model(&stored_fit, &aside)
            : NULL;
    const struct observations *seen = model ? &model->observations : NULL;
    struct table *rows =
        seen ? table_subset(stored_fit.table, seen->n_rows, seen->positions) : NULL;
    size_t n_groups = 0;
    const double *x = rows ? plot_positions(&attempt, rows, x_name, &(struct axis){0}) : NULL;
    const struct group *groups = x ? plot_groups(&attempt, rows, by, &n_groups) : NULL;
    if (!groups)
        note(plot->status, "the data are not shown: %s", aside.message);
    for (size_t g = 0; groups && g < n_groups; g++)
        for (size_t s = 0; s < n_sets; s++) {
            struct panel *panel = plot->figure.panels[s];
            if (!by || text_equal(panel->title, groups[g].name))
                group_trace(panel_mark(panel, SHAPE_POINTS, INK_DATA, "data"), &groups[g], x,
                            seen->y, seen->y);
        }
    table_free(rows);
    stored_fit_close(&stored_fit);
}

static bool add_rows(struct plot *plot, struct replicates *replicates, const char *x_name,
                     bool joined)
{
    const struct predictions *predictions = &replicates->predictions;
    const struct observations *seen = &predictions->observations;
    struct axis axis = {x_name ? x_name : "row", .ends = {NAN, NAN}, .whole = !x_name};
    double *numbers = NEW(plot->arena, double, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++)
        numbers[i] = (double)seen->numbers[i];
    const double *x = x_name ? plot_positions(plot, predictions->table, x_name, &axis) : numbers;
    struct strings predictors = predictors_of(plot, predictions);
    const char *by = plot->by || !joined || !x
                         ? plot->by
                         : usual_by(plot, predictions->table, &predictors, x_name);
    if (!x || !replicates_divide(plot, by, replicates))
        return false;
    plot->figure.same_x = x_name;
    plot->figure.same_y = predictions->width == 1;
    for (size_t s = 0; s < replicates->n_sets; s++) {
        struct replicate_set *set = &replicates->sets[s];
        struct panel *panel = figure_panel(&plot->figure, set->title, NULL, set->response);
        struct fitted_draws fitted = summarise(plot, set, seen->n_rows);
        panel->x = axis;
        fitted.x = x;
        add_fitted(panel, &set->group, &fitted, joined && !axis.categories.count);
    }
    if (joined && !replicates->observed && !axis.categories.count && predictions->width == 1 &&
        predictions->quantity <= QUANTITY_MEAN)
        add_fitted_rows(plot, x_name, by, replicates->n_sets);
    return true;
}

bool plot_ppc_intervals(struct plot *plot)
{
    struct replicates replicates;
    return replicates_recall(plot, &replicates) &&
           add_rows(plot, &replicates, plot_operand(plot, 0, NULL), false);
}

bool plot_ppc_scatter(struct plot *plot)
{
    struct replicates replicates;
    if (!replicates_recall(plot, &replicates) || !replicates_divide(plot, plot->by, &replicates))
        return false;
    if (!replicates.observed)
        return FAIL(plot->status, "these predictions have no outcomes to be compared with");
    for (size_t s = 0; s < replicates.n_sets; s++) {
        const struct replicate_set *set = &replicates.sets[s];
        struct panel *panel =
            figure_panel(&plot->figure, set->title, "mean prediction", set->response);
        const double *mean = summarise(plot, set, replicates.predictions.table->n_rows).centre;
        double least = INFINITY, most = -INFINITY;
        for (size_t i = 0; i < set->group.n_rows; i++) {
            least = fmin(least, mean[set->group.rows[i]]);
            most = fmax(most, mean[set->group.rows[i]]);
        }
        struct mark *equal = panel_mark(panel, SHAPE_LINE, INK_GUIDE, "equal");
        for (int i = 0; i <= 100; i++) /* it bends if one axis is of logs */
            mark_point(equal, least + (most - least) * i / 100, least + (most - least) * i / 100);
        group_trace(panel_mark(panel, SHAPE_POINTS, INK_MAIN, NULL), &set->group, mean, set->y,
                    set->y);
    }
    return true;
}

/* The widest and the narrowest pair such as q5 and q95, or else lower and upper. */
static bool find_bands(struct plot *plot, struct fitted_draws *fitted)
{
    const struct strings *names = &plot->table->names;
    const char *found[2][2] = {{"lower", "upper"}};
    double tails[2] = {50, 0};
    for (size_t j = 0; j < names->count; j++) {
        double tail;
        if (names->items[j][0] != 'q' || !number_parse(names->items[j] + 1, &tail) || tail >= 50)
            continue;
        const char *upper = plot_first_of(plot, text_format(plot->arena, "q%g", 100 - tail));
        for (size_t b = 0; upper && b < 2; b++)
            if (b ? tail >= tails[b] : tail < tails[b]) {
                tails[b] = tail;
                found[b][0] = names->items[j];
                found[b][1] = upper;
            }
    }
    fitted->n_bands = tails[0] < tails[1] ? 2 : tails[0] < 50 || plot_first_of(plot, "lower");
    for (size_t b = 0; b < fitted->n_bands; b++) {
        fitted->band_names[b] = tails[0] < 50 ? plot_percent(plot, 1 - tails[b] / 50) : "interval";
        for (size_t k = 0; k < 2; k++)
            if (!(fitted->ends[b][k] = plot_numbers(plot, plot->table, found[b][k])))
                return false;
    }
    return true;
}

/* A summary has `row`, the predictors, any response, and then statistics. */
static bool ribbon_of_table(struct plot *plot)
{
    const struct table *table = plot->table;
    struct fitted_draws fitted = {.centre_name = plot_first_of(plot, "mean,median,q50")};
    if (!fitted.centre_name)
        return FAIL(plot->status, "%s: a ribbon needs a column mean or median", table->name);
    const char *y_name = plot_operand(plot, 1, plot_first_of(plot, "observed"));
    struct strings predictors = {0};
    for (size_t j = 0; !text_equal(table->names.items[j], fitted.centre_name); j++)
        if (!text_equal(table->names.items[j], "row") &&
            !(y_name && text_equal(table->names.items[j], y_name)))
            strings_add(plot->arena, &predictors, table->names.items[j]);
    if (!y_name && predictors.count &&
        summary_ends_in_response(plot, &predictors, fitted.centre_name))
        predictors.count--;
    const char *x_name = plot_operand(plot, 0, usual_x(plot, table, &predictors));
    struct axis axis = {x_name ? x_name : table->names.items[0], .ends = {NAN, NAN}};
    if (!(fitted.x = plot_positions(plot, table, axis.label, &axis)) ||
        !find_bands(plot, &fitted) ||
        !(fitted.centre = plot_numbers(plot, table, fitted.centre_name)) ||
        (y_name && !(fitted.y = plot_numbers(plot, table, y_name))))
        return false;
    size_t n_groups;
    const char *by = plot->by ? plot->by : usual_by(plot, table, &predictors, axis.label);
    struct group *groups = plot_groups(plot, table, by, &n_groups);
    plot->figure.same_x = plot->figure.same_y = true;
    for (size_t g = 0; groups && g < n_groups; g++) {
        struct panel *panel = figure_panel(&plot->figure, groups[g].name, NULL, y_name);
        panel->x = axis;
        add_fitted(panel, &groups[g], &fitted, x_name && !axis.categories.count);
    }
    return groups != NULL;
}

bool plot_ribbon(struct plot *plot)
{
    if (plot->table)
        return ribbon_of_table(plot);
    if (plot->operands.count > 1)
        return MISUSE(plot->status, "predictions know their response, so name only X");
    struct replicates replicates;
    if (!replicates_recall(plot, &replicates))
        return false;
    struct strings predictors = predictors_of(plot, &replicates.predictions);
    const char *x_name = plot_operand(plot, 0, usual_x(plot, plot->predicted, &predictors));
    return add_rows(plot, &replicates, x_name, x_name != NULL);
}

bool plot_predictions(struct plot *plot)
{
    struct replicates replicates;
    if (!replicates_recall(plot, &replicates))
        return false;
    const struct observations *seen = &replicates.predictions.observations;
    if (!replicates.observed || replicates.predictions.quantity != QUANTITY_RESPONSE)
        return plot_ribbon(plot);
    if (seen->weights || seen->above)
        return plot_ppc_intervals(plot);
    return seen->discrete ? plot_ppc_rootogram(plot) : plot_ppc_dens(plot);
}
