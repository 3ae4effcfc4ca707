#include "plot/replicates.h"

#include <math.h>

bool replicates_recall(struct plot *plot, struct replicates *replicates)
{
    struct predictions *predictions = &replicates->predictions;
    *replicates = (struct replicates){0};
    if (!predictions_recall(plot->arena, &plot->draws, plot->data_path, predictions, plot->status))
        return false;
    table_free(plot->predicted);
    plot->predicted = predictions->table;
    struct observations *seen = &predictions->observations;
    bool comparable = predictions->width == seen->names.count &&
                      predictions->quantity <= QUANTITY_MEAN && seen->y;
    double *y = NEW(plot->arena, double, predictions->width * seen->n_rows);
    for (size_t i = 0; i < predictions->width * seen->n_rows; i++) {
        bool censored = seen->above && !isnan(seen->above[i % seen->n_rows]);
        y[i] = comparable && !censored ? seen->y[i] : NAN;
        replicates->observed |= !isnan(y[i]);
    }
    seen->y = y;
    return true;
}

static const char *column_name(struct arena *arena, const struct predictions *predictions, size_t k)
{
    const struct observations *seen = &predictions->observations;
    const struct strings *labels = predictions->quantity == QUANTITY_MEAN   ? &seen->mean_labels
                                   : predictions->quantity == QUANTITY_LINK ? &seen->link_labels
                                                                            : &seen->names;
    const char *name = predictions->width > 1 ? labels->items[k] : seen->names.items[0];
    return predictions->quantity <= QUANTITY_MEAN
               ? name
               : text_format(arena, "%s of %s", prediction_types[predictions->quantity], name);
}

bool replicates_divide(struct plot *plot, const char *by, struct replicates *replicates)
{
    const struct predictions *predictions = &replicates->predictions;
    size_t n_groups, n_rows = predictions->observations.n_rows;
    struct group *groups = plot_groups(plot, predictions->table, by, &n_groups);
    if (!groups)
        return false;
    if (n_groups * predictions->width > MOST_PANELS)
        return FAIL(plot->status, "that would be more than %d panels", MOST_PANELS);
    for (size_t k = 0; k < predictions->width; k++)
        for (size_t g = 0; g < n_groups; g++) {
            struct replicate_set *set = PUSH(plot->arena, replicates->sets, replicates->n_sets);
            *set = (struct replicate_set){groups[g].name, column_name(plot->arena, predictions, k),
                                          groups[g], predictions->observations.y + k * n_rows,
                                          .draws = predictions->draws + k * n_rows};
            set->group.rows = COPY(plot->arena, size_t, groups[g].rows, groups[g].n_rows);
        }
    return true;
}

static void keep_observed(struct replicates *replicates)
{
    size_t n_kept = 0;
    for (size_t s = 0; s < replicates->n_sets; s++) {
        struct replicate_set set = replicates->sets[s];
        size_t n_rows = 0;
        for (size_t i = 0; i < set.group.n_rows; i++)
            if (!isnan(set.y[set.group.rows[i]]))
                set.group.rows[n_rows++] = set.group.rows[i];
        set.group.n_rows = n_rows;
        if (n_rows)
            replicates->sets[n_kept++] = set;
    }
    replicates->n_sets = n_kept;
}

bool replicates_open(struct plot *plot, struct replicates *replicates)
{
    if (!replicates_recall(plot, replicates))
        return false;
    const struct observations *seen = &replicates->predictions.observations;
    if (replicates->predictions.quantity != QUANTITY_RESPONSE)
        return FAIL(plot->status,
                    "%s: a check needs simulated responses\n"
                    "predict with --type response",
                    plot->draws.name);
    if (seen->weights || seen->above)
        return FAIL(plot->status,
                    "%s rows cannot be compared with one replicate each\n"
                    "use ppc-intervals, or plot what 'bdacheck --pit --pointwise' writes",
                    seen->weights ? "weighted" : "censored");
    if (!replicates_divide(plot, plot->by, replicates))
        return false;
    if (replicates->observed)
        keep_observed(replicates);
    return true;
}

void replicates_values(const struct replicate_set *set, ptrdiff_t draw, double *values)
{
    for (size_t i = 0; i < set->group.n_rows; i++) {
        size_t row = set->group.rows[i];
        values[i] = draw == THE_DATA ? set->y[row] : set->draws[row][draw];
        if (set->numbered && !isnan(values[i]))
            values[i] = (double)category_of(set->numbered, values[i]) + 1;
    }
}
