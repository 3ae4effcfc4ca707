#include "plot/summary.h"

#include "base/hash.h"

#include <math.h>

/* The predictions of the rows that share their labels, taken in order of the last column. */
struct track {
    size_t count, row;
    double last, mean;
};

/* Number the rows by their labels in all but the last column. 0 if one of those varies as numbers.
 */
static size_t number_settings(const struct plot *plot, const struct strings *names,
                              size_t *settings)
{
    const struct table *table = plot->table;
    size_t count = 1;
    for (size_t j = 0; j + 1 < names->count; j++) {
        struct labels labels;
        if (!table_labels(plot->arena, table, (size_t)table_find(table, names->items[j]), &labels,
                          &(struct status){.quiet = true}) ||
            (labels.levels.count > 1 && plot_is_numeric(plot, table, names->items[j])))
            return 0;
        struct index *seen = index_new(plot->arena);
        for (size_t i = 0; i < table->n_rows; i++) {
            const size_t key[] = {settings[i], (size_t)labels.codes[i]};
            settings[i] = index_add(seen, key, sizeof key);
        }
        count = index_count(seen);
    }
    return count;
}

/* A prediction moves smoothly with a predictor, but is noise in the order of the response: its
 * steps are then as large as its spread (von Neumann 1941). On a grid even a flat curve is a curve.
 */
bool summary_ends_in_response(const struct plot *plot, const struct strings *names,
                              const char *centre)
{
    const struct table *table = plot->table;
    const char *name = names->items[names->count - 1];
    if (!plot_is_numeric(plot, table, name) || !plot_is_numeric(plot, table, centre))
        return false;
    size_t *settings = NEW(plot->arena, size_t, table->n_rows);
    size_t n_settings = number_settings(plot, names, settings);
    const double *x = plot_numbers(plot, table, name), *y = plot_numbers(plot, table, centre);
    if (!n_settings || !x || !y)
        return false;
    struct group known = {0};
    for (size_t i = 0; i < table->n_rows; i++)
        if (!isnan(x[i] + y[i]))
            *PUSH(plot->arena, known.rows, known.n_rows) = i;
    group_sort(&known, x);

    struct track *tracks = NEW(plot->arena, struct track, n_settings);
    bool grid = n_settings * plot_n_distinct(plot, table, name) == table->n_rows;
    double steps = 0, spread = 0;
    for (size_t k = 0; k < known.n_rows; k++) {
        size_t i = known.rows[k];
        struct track *track = &tracks[settings[i]];
        grid &= i >= track->row;
        steps += track->count ? pow(y[i] - track->last, 2) : 0;
        double mean = track->mean + (y[i] - track->mean) / (double)(track->count + 1);
        spread += (y[i] - track->mean) * (y[i] - mean);
        *track = (struct track){track->count + 1, i, y[i], mean};
    }
    return !grid && steps >= spread / 2;
}
