/* A value for each pair of labels, as shades between round limits. */
#include "base/hash.h"
#include "io/number.h"
#include "num/vector.h"
#include "plot/plot.h"
#include "plot/scale.h"
#include "stats/series.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CORRELATED = 500, FEW_LABELS = 8 };

struct tiles {
    struct arena *arena;
    double width, height;
    size_t count;
    struct tile {
        double x, y, value;
    } * items;
};

static void add_tile(struct tiles *tiles, double x, double y, double value)
{
    if (isfinite(value) && !isnan(x + y))
        *PUSH(tiles->arena, tiles->items, tiles->count) = (struct tile){x, y, value};
}

/* Shade k is for values from (first + k) * step. */
struct shades {
    double first, step;
    size_t count;
};

static struct shades round_shades(const struct tiles *tiles)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < tiles->count; i++) {
        least = fmin(least, tiles->items[i].value);
        most = fmax(most, tiles->items[i].value);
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
static void shade(struct panel *panel, const struct tiles *tiles, struct shades shades)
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
        struct tile tile = tiles->items[i];
        size_t k = (size_t)fmax(tile.value / shades.step - shades.first + 1e-9, 0);
        mark_span(marks[MIN(k, shades.count - 1)], tile.x - tiles->width / 2,
                  tile.y - tiles->height / 2, tile.x + tiles->width / 2,
                  tile.y + tiles->height / 2);
    }
    qsort(marks, shades.count, sizeof(struct mark *), by_falling_count);
}

static void correlate(struct plot *plot, struct panel *panel, struct tiles *tiles)
{
    size_t n = plot->draws.n_draws, count = plot_limit(plot, MOST_CORRELATED);
    panel->title = "correlation";
    panel->x.categories = panel->y.categories = (struct strings){count, plot->variables.items};
    struct series *series = series_new(plot->arena, n, 0, plot->draws.log_weights);
    double *z = NEW(plot->arena, double, n *count), *norms = NEW(plot->arena, double, count);
    for (size_t j = 0; j < count; j++) {
        const double *x = plot->columns[j];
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

/* The distance between labels that are evenly spaced numbers, which start at *first; or else 0. */
static double even_step(const struct strings *labels, double *first)
{
    double last, value;
    if (labels->count < 2 || !number_parse(labels->items[0], first) ||
        !number_parse(labels->items[labels->count - 1], &last))
        return 0;
    double step = (last - *first) / (double)(labels->count - 1);
    for (size_t k = 0; k < labels->count; k++)
        if (!number_parse(labels->items[k], &value) ||
            fabs(value - *first - (double)k * step) > step / 100)
            return 0;
    return step;
}

/* The middles of the tiles along an axis, and their size. All but an even grid are categories. */
static const double *lay_tiles(struct plot *plot, const char *name, struct axis *axis, double *size)
{
    struct labels labels;
    ptrdiff_t column = table_require(plot->table, name, plot->status);
    if (column < 0 ||
        !table_labels(plot->arena, plot->table, (size_t)column, &labels, plot->status))
        return NULL;
    double first = 0,
           step = labels.levels.count > FEW_LABELS ? even_step(&labels.levels, &first) : 0;
    axis->label = name;
    if (step > 0) {
        axis->n_bins = labels.levels.count;
    } else {
        axis->categories = labels.levels;
        first = 0;
        step = 1;
    }
    double *middles = NEW(plot->arena, double, plot->table->n_rows);
    for (size_t i = 0; i < plot->table->n_rows; i++)
        middles[i] = labels.codes[i] < 0 ? NAN : first + step * labels.codes[i];
    *size = step;
    return middles;
}

static bool tile_rows(struct plot *plot, struct panel *panel, struct tiles *tiles)
{
    const struct table *table = plot->table;
    size_t skip = text_equal(table->names.items[0], "row");
    if (plot->operands.count != 3 && (plot->operands.count || table->names.count < skip + 3))
        return MISUSE(plot->status, "a heatmap of a table takes three columns: X, Y and VALUE");
    const char **names = plot->operands.count ? plot->operands.items : table->names.items + skip;
    const double *x = lay_tiles(plot, names[0], &panel->x, &tiles->width);
    const double *y = x ? lay_tiles(plot, names[1], &panel->y, &tiles->height) : NULL;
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
    struct tiles tiles = {plot->arena, .width = 1, .height = 1};
    if (!plot->table)
        correlate(plot, panel, &tiles);
    else if (!tile_rows(plot, panel, &tiles))
        return false;
    if (!tiles.count)
        return FAIL(plot->status, "there is no finite value to show");
    shade(panel, &tiles, plot->table ? round_shades(&tiles) : (struct shades){-2.5, 0.4, 5});
    return true;
}
