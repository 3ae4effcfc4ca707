/* A value for each pair of labels, as shades between round limits. */
#include "base/hash.h"
#include "io/number.h"
#include "num/vector.h"
#include "plot/plot.h"
#include "plot/scale.h"
#include "post/series.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CORRELATED = 500 };

/* The values are in y2. */
static void add_tile(struct mark *tiles, double x, double y, double value)
{
    if (isfinite(value) && !isnan(x + y))
        mark_span(tiles, x, y, x, value);
}

/* Shade k is for values from (first + k) * step. */
struct shades {
    double first, step;
    size_t count;
};

static struct shades round_shades(const struct mark *tiles)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < tiles->count; i++) {
        least = fmin(least, tiles->spots[i].y2);
        most = fmax(most, tiles->spots[i].y2);
    }
    double step =
        scale_round_step(most > least ? (most - least) / N_SHADES : fabs(least) / 100 + 1e-300);
    while (ceil(most / step) - floor(least / step) > N_SHADES)
        step = scale_round_step(1.5 * step);
    double first = floor(least / step);
    return (struct shades){first, step, (size_t)fmax(ceil(most / step) - first, 1)};
}

static int by_falling_count(const void *left, const void *right)
{
    const struct mark *a = *(struct mark *const *)left, *b = *(struct mark *const *)right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : (int)a->ink - (int)b->ink;
}

/* One mark of each shade makes the legend. The tiles follow with the rarest last, so that those
 * survive where several share a cell. */
static void shade(struct panel *panel, const struct mark *tiles, struct shades shades)
{
    for (size_t k = 0; k < shades.count; k++) {
        double from = shades.first + (double)k;
        enum ink ink = (enum ink)(INK_SHADE + k * (N_SHADES - 1) / MAX(shades.count - 1, 1));
        const char *label = text_format(panel->arena, "%.10g to %.10g", from * shades.step + 0.0,
                                        (from + 1) * shades.step + 0.0);
        mark_point(panel_mark(panel, SHAPE_BOXES, ink, label), NAN, NAN);
    }
    for (size_t k = 0; k < shades.count; k++)
        panel_mark(panel, SHAPE_BOXES, panel->marks[k]->ink, NULL);
    struct mark **marks = panel->marks + shades.count;
    for (size_t i = 0; i < tiles->count; i++) {
        struct spot tile = tiles->spots[i];
        size_t k = (size_t)fmax(tile.y2 / shades.step - shades.first + 1e-9, 0);
        mark_span(marks[MIN(k, shades.count - 1)], tile.x - 0.5, tile.y - 0.5, tile.x + 0.5,
                  tile.y + 0.5);
    }
    qsort(marks, shades.count, sizeof(struct mark *), by_falling_count);
}

static void correlate(struct plot *plot, struct panel *panel, struct mark *tiles)
{
    size_t n = plot->draws.n_draws, count = MIN(plot->variables.count, MOST_CORRELATED);
    if (count < plot->variables.count)
        CAPTION(&plot->figure, "the first %zu of %zu variables", count, plot->variables.count);
    panel->title = "correlation";
    panel->x.categories = panel->y.categories = (struct strings){count, plot->variables.items};
    struct series *series = series_new(plot->arena, n, 0, plot->draws.log_weights);
    double *z = NEW(plot->arena, double, n *count), *norms = NEW(plot->arena, double, count);
    for (size_t j = 0; j < count; j++) {
        const double *x = draws_find(&plot->draws, plot->variables.items[j]);
        series_load(series, x);
        double mean = series_mean(series), sd = series_sd(series);
        for (size_t i = 0; i < n; i++)
            z[j * n + i] = (x[i] - mean) / sd * (plot->weights ? sqrt(plot->weights[i]) : 1);
        norms[j] = sqrt(vector_dot(n, z + j * n, z + j * n));
        for (size_t k = 0; k <= j; k++) {
            double correlation = vector_dot(n, z + j * n, z + k * n) / (norms[j] * norms[k]);
            add_tile(tiles, (double)j, (double)k, correlation);
            add_tile(tiles, (double)k, (double)j, correlation);
        }
    }
}

/* Each distinct label is a category. Numbers increase upwards, as on any axis. */
static const double *categorise(struct plot *plot, const char *name, struct axis *axis,
                                bool upright)
{
    struct labels labels;
    ptrdiff_t column = table_require(plot->table, name, plot->status);
    if (column < 0 ||
        !table_labels(plot->arena, plot->table, (size_t)column, &labels, plot->status))
        return NULL;
    bool numeric = plot_is_numeric(plot, plot->table, name), reversed = numeric && upright;
    size_t count = labels.levels.count;
    axis->label = name;
    for (size_t k = 0; k < count; k++) {
        const char *label = labels.levels.items[reversed ? count - 1 - k : k];
        double value;
        if (numeric && number_parse(label, &value) && fabs(value) < 1000)
            label = text_format(plot->arena, "%.4g", value);
        strings_add(plot->arena, &axis->categories, label);
    }
    double *places = NEW(plot->arena, double, plot->table->n_rows);
    for (size_t i = 0; i < plot->table->n_rows; i++)
        places[i] = labels.codes[i] < 0 ? NAN
                    : reversed          ? (double)count - 1 - labels.codes[i]
                                        : (double)labels.codes[i];
    return places;
}

static bool tile_rows(struct plot *plot, struct panel *panel, struct mark *tiles)
{
    const struct table *table = plot->table;
    size_t skip = text_equal(table->names.items[0], "row");
    if (plot->operands.count != 3 && (plot->operands.count || table->names.count < skip + 3))
        return MISUSE(plot->status, "a heatmap of a table takes three columns: X, Y and VALUE");
    const char **names = plot->operands.count ? plot->operands.items : table->names.items + skip;
    const double *x = categorise(plot, names[0], &panel->x, false);
    const double *y = x ? categorise(plot, names[1], &panel->y, true) : NULL;
    const double *values = y ? plot_numbers(plot, table, names[2]) : NULL;
    if (!values)
        return false;
    panel->title = names[2];
    struct index *seen = index_new(plot->arena);
    for (size_t i = 0; i < table->n_rows; i++) {
        size_t before = index_count(seen);
        if (!isnan(x[i] + y[i]) && index_add(seen, (double[]){x[i], y[i]}, 2 * sizeof *x) < before)
            return FAIL(plot->status,
                        "%s: this pair of %s and %s is repeated\nkeep one row for each",
                        table_where(plot->arena, table, i), names[0], names[1]);
        add_tile(tiles, x[i], y[i], values[i]);
    }
    return true;
}

bool plot_heatmap(struct plot *plot)
{
    struct panel *panel = figure_panel(&plot->figure, NULL, NULL, NULL);
    struct mark tiles = {.arena = plot->arena};
    if (!plot->table)
        correlate(plot, panel, &tiles);
    else if (!tile_rows(plot, panel, &tiles))
        return false;
    if (!tiles.count)
        return FAIL(plot->status, "there is no finite value to show");
    shade(panel, &tiles, plot->table ? round_shades(&tiles) : (struct shades){-2.5, 0.4, 5});
    return true;
}
