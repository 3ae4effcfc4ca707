#include "bdaloo/kfold.h"

#include "base/hash.h"
#include "bdaloo/folds.h"
#include "num/sort.h"
#include "num/special.h"
#include "num/vector.h"

#include <string.h>

/* Past this Monte Carlo error, a few draws carry a density, and it is usually too low. */
static const double LARGE_ERROR = 0.5;

/* A unit is what is held out and scored whole: a row, or a group. */
struct split {
    struct arena *arena;
    const struct fitted_draws *fitted;
    struct strings labels; /* of the units */
    size_t *unit;          /* of each observation */
    double *stratum;       /* of each unit */
    size_t n_folds;
    struct fold *folds;
};

bool observed_labels(struct arena *arena, const struct fitted_draws *fitted, const char *name,
                     struct labels *labels, struct status *status)
{
    const struct table *table = fitted->stored_fit.table;
    const struct observations *seen = &fitted->model->observations;
    ptrdiff_t column = table_require(table, name, status);
    if (column < 0 || !table_groups(arena, table, (size_t)column, labels, status))
        return false;
    int *codes = NEW(arena, int, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++)
        if ((codes[i] = labels->codes[seen->positions[i]]) == LABEL_MISSING)
            return FAIL(status, "%s: %s is missing, so this row has no place in the split",
                        table_where(arena, table, seen->positions[i]), name);
    labels->codes = codes;
    return true;
}

static bool find_units(struct split *split, const struct kfold *kfold, struct status *status)
{
    struct arena *arena = split->arena;
    const struct observations *seen = &split->fitted->model->observations;
    struct labels groups, strata;
    if ((kfold->groups && !observed_labels(arena, split->fitted, kfold->groups, &groups, status)) ||
        (kfold->strata && !observed_labels(arena, split->fitted, kfold->strata, &strata, status)))
        return false;
    struct index *index = index_new(arena);
    split->unit = NEW(arena, size_t, seen->n_rows);
    split->stratum = NEW(arena, double, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++) {
        const char *label = kfold->groups ? groups.levels.items[groups.codes[i]]
                                          : text_format(arena, "%zu", seen->numbers[i]);
        size_t unit = split->unit[i] = index_add(index, label, strlen(label));
        double stratum = kfold->strata ? strata.codes[i] : 0;
        if (unit == split->labels.count)
            strings_add(arena, &split->labels, index_key(index, unit));
        else if (split->stratum[unit] != stratum)
            return FAIL(status, "%s varies within the group '%s', so it cannot stratify groups",
                        kfold->strata, label);
        split->stratum[unit] = stratum;
    }
    return true;
}

static uint32_t *order_of(struct arena *arena, size_t n, const double *keys)
{
    uint32_t *order = NEW(arena, uint32_t, n);
    sorter_run(sorter_new(arena, n), n, keys, NEW(arena, double, n), order);
    return order;
}

/* Shuffle the units within their strata, and deal them out in turn. */
static void deal(struct split *split, bool jointly)
{
    struct arena *arena = split->arena;
    size_t n_units = split->labels.count, n_rows = split->fitted->model->observations.n_rows;
    double *keys = NEW(arena, double, n_rows);
    for (size_t u = 0; u < n_units; u++) {
        struct random random = random_stream(hash_text(split->fitted->seed, "folds"),
                                             hash_text(0, split->labels.items[u]));
        keys[u] = split->stratum[u] + random_uniform(&random);
    }
    const uint32_t *shuffled = order_of(arena, n_units, keys);
    size_t *fold_of = NEW(arena, size_t, n_units);
    for (size_t i = 0; i < n_units; i++)
        fold_of[shuffled[i]] = i % split->n_folds;

    for (size_t i = 0; i < n_rows; i++)
        keys[i] = (double)(fold_of[split->unit[i]] * n_units + split->unit[i]);
    const uint32_t *order = order_of(arena, n_rows, keys);
    size_t *rows = NEW(arena, size_t, n_rows), *units = NEW(arena, size_t, n_rows);
    split->folds = NEW(arena, struct fold, split->n_folds);
    for (size_t i = 0; i < n_rows; i++) {
        rows[i] = order[i];
        units[i] = split->unit[order[i]];
        size_t k = fold_of[units[i]];
        if (!split->folds[k].held.n_rows)
            split->folds[k] =
                (struct fold){k + 1, .held = {0, rows + i, .units = jointly ? units + i : NULL}};
        split->folds[k].held.n_rows++;
    }
}

static bool review(const struct split *split, struct status *status)
{
    struct strings failed = {0}, doubtful = {0};
    const char *failure = NULL, *trouble = NULL, *name = split->fitted->draws.name;
    for (const struct fold *fold = split->folds; fold < split->folds + split->n_folds; fold++) {
        if (fold->failure || fold->trouble)
            strings_add(split->arena, fold->failure ? &failed : &doubtful,
                        text_format(split->arena, "%zu", fold->id));
        failure = failure ? failure : fold->failure;
        trouble = trouble ? trouble : fold->trouble;
    }
    if (failure)
        return FAIL(status, "%s: cannot predict fold%s %s of %zu: %s%s", name,
                    failed.count > 1 ? "s" : "", strings_join(split->arena, &failed, ", ", 20),
                    split->n_folds, failure,
                    strstr(failure, "never saw")
                        ? "\nspread the levels with --stratify, or declare them in the fit with "
                          "--levels"
                        : "");
    if (trouble)
        note(status, "%s: the refit%s for fold%s %s may be unreliable; in the first:\n%s", name,
             doubtful.count > 1 ? "s" : "", doubtful.count > 1 ? "s" : "",
             strings_join(split->arena, &doubtful, ", ", 20), trouble);
    return true;
}

/* Each unit's log predictive density under the fit that has seen it. */
static const double *in_sample(const struct split *split, enum quantity quantity)
{
    const struct fitted_draws *fitted = split->fitted;
    const struct model *model = fitted->model;
    const struct draws *draws = &fitted->draws;
    size_t n_rows = model->observations.n_rows, n_units = split->labels.count;
    void *workspace = model->target.workspace_new(model->target.model, split->arena);
    double *values = arena_vector(split->arena, n_rows),
           *sums = arena_vector(split->arena, n_units);
    double *densities = arena_vector(split->arena, n_units);
    double log_total = draws->log_weights ? log_sum_exp(draws->n_draws, draws->log_weights)
                                          : log((double)draws->n_draws);
    vector_fill(n_units, -INFINITY, densities);
    for (size_t draw = 0; draw < draws->n_draws; draw++) {
        fitted_draws_load(fitted, workspace, draw, 0);
        fitted_draws_log_lik(model, workspace, quantity, values);
        vector_fill(n_units, (draws->log_weights ? draws->log_weights[draw] : 0) - log_total, sums);
        for (size_t i = 0; i < n_rows; i++)
            sums[split->unit[i]] += values[i];
        log_accumulate(n_units, sums, densities);
    }
    return densities;
}

void kfold_caution(struct arena *arena, const struct pointwise *result, const struct status *status)
{
    struct strings rough = {0};
    for (size_t i = 0; i < result->labels.count; i++)
        if (result->points[i].mcse > LARGE_ERROR)
            strings_add(arena, &rough, result->labels.items[i]);
    if (rough.count)
        note(status,
             "%s: few draws of a refit suit %s %s, so the total is rough and may be too low",
             result->name, result->unit, strings_join(arena, &rough, ", ", 10));
}

bool kfold_run(struct arena *arena, const struct fitted_draws *fitted, const struct kfold *kfold,
               struct pointwise *result, struct status *status)
{
    struct split split = {arena, .fitted = fitted};
    if (!find_units(&split, kfold, status))
        return false;
    result->criterion = kfold->n_folds ? "kfold" : "logo";
    result->unit = kfold->groups ? "group" : "row";
    result->labels = split.labels;
    split.n_folds = kfold->n_folds ? kfold->n_folds : MAX(split.labels.count, 2);
    if (split.n_folds > split.labels.count)
        return FAIL(status, "%s: %zu folds need as many %ss, but the data have %zu",
                    fitted->draws.name, split.n_folds, result->unit, split.labels.count);
    deal(&split, kfold->groups);
    struct folds folds = {fitted, kfold->shards, .count = split.n_folds, .items = split.folds};
    if (!folds_run(arena, &folds, status) || !review(&split, status))
        return false;

    const double *densities =
        in_sample(&split, kfold->groups ? QUANTITY_LOG_LIK_PAST : QUANTITY_LOG_LIK);
    const double *weights = fitted->model->observations.weights;
    pointwise_allocate(arena, result);
    for (const struct fold *fold = split.folds; fold < split.folds + split.n_folds; fold++) {
        const struct heldout *held = &fold->held;
        for (size_t i = 0; i < held->n_rows; i += heldout_unit_length(held, i)) {
            size_t unit = split.unit[held->rows[i]];
            struct loo_point *point = &result->points[unit];
            point->elpd = held->elpd[i];
            point->mcse = held->mcse[i];
            point->p = densities[unit] - point->elpd;
            point->count = kfold->groups || !weights || weights[held->rows[i]] > 0;
            point->method = LOO_REFITTED;
        }
    }
    kfold_caution(arena, result, status);
    return true;
}
