/* From each origin, predict the next few times. A fit serves later origins too, reweighted by the
 * rows that have come in since, for as long as those weights can be trusted. */
#include "bdaloo/kfold.h"

#include "base/hash.h"
#include "base/progress.h"
#include "bdaloo/heldout.h"
#include "num/sort.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/psis.h"

enum { MOST_ORIGINS = 200 }; /* that one fit serves */

struct timeline {
    const struct fitted_draws *fitted;
    size_t steps, start;
    struct strings times; /* their labels */
    size_t *rows;         /* in order of time */
    size_t *starts;       /* of each time among those, and then their end */
    struct loo_point *points;
    size_t n_fits, n_doubtful;
};

static bool read_times(struct arena *arena, const struct fitted_draws *fitted, const char *name,
                       double *times, struct labels *labels, struct status *status)
{
    const struct table *table = fitted->stored_fit.table;
    const struct observations *seen = &fitted->model->observations;
    const double *column = NULL;
    if (!name && seen->dependent)
        return MISUSE(status,
                      "%s: this model's rows depend on each other\n"
                      "name the column of their times with --time",
                      fitted->draws.name);
    if (name && !(observed_labels(arena, fitted, name, labels, status) &&
                  (column = table_numbers(arena, table, (size_t)table_find(table, name), status))))
        return false;
    for (size_t i = 0; i < seen->n_rows; i++)
        times[i] = column ? column[seen->positions[i]] : (double)seen->numbers[i];
    return true;
}

static bool order_rows(struct arena *arena, struct timeline *line, const char *name,
                       struct status *status)
{
    const struct observations *seen = &line->fitted->model->observations;
    size_t n = seen->n_rows;
    double *times = NEW(arena, double, n), *sorted = NEW(arena, double, n);
    uint32_t *order = NEW(arena, uint32_t, n);
    struct labels labels;
    if (!read_times(arena, line->fitted, name, times, &labels, status))
        return false;
    sorter_run(sorter_new(arena, n), n, times, sorted, order);
    line->rows = NEW(arena, size_t, n);
    line->starts = NEW(arena, size_t, n + 1);
    for (size_t i = 0; i < n; i++) {
        size_t row = line->rows[i] = order[i];
        if (!i || sorted[i] > sorted[i - 1])
            strings_add(arena, &line->times,
                        name ? labels.levels.items[labels.codes[row]]
                             : text_format(arena, "%zu", seen->numbers[row]));
        line->starts[line->times.count] = i + 1;
    }
    return true;
}

/* Row t of the result has, for each draw, the log likelihood of the first t times after `origin`.
 */
static const double *cumulate(struct arena *arena, const struct timeline *line,
                              struct training *training, size_t origin, size_t n_times)
{
    struct status ignored = {.quiet = true}; /* a refit will meet any failure in its turn */
    const size_t *starts = line->starts + origin;
    struct table *table =
        training_table(line->fitted, starts[n_times] - *starts, line->rows + *starts);
    const struct model *model = stored_fit_model_on(&training->stored_fit, table, false, &ignored);
    table_free(table);
    if (!model)
        return NULL;
    size_t n = training->fit.n_draws;
    double *sums = arena_vector(arena, (n_times + 1) * n);
    double *values = arena_vector(arena, model->observations.n_rows);
    void *workspace = model->target.workspace_new(model->target.model, arena);
    for (size_t i = 0; i < n; i++) {
        model->methods->load(workspace, training->fit.rows + i * training->model->variables.count,
                             hash_integer(training->key, i));
        fitted_draws_log_lik(model, workspace, QUANTITY_LOG_LIK_PAST, values);
        for (size_t t = 0; t < n_times; t++)
            sums[(t + 1) * n + i] = sums[t * n + i] + vector_sum(starts[t + 1] - starts[t],
                                                                 values + starts[t] - starts[0]);
    }
    return sums;
}

/* `past` and `all` are the log likelihoods up to the origin, and up to the end of the forecast. */
static bool reweigh(struct psis *psis, size_t n, const double *past, const double *all,
                    double *scratch, struct loo_point *point)
{
    vector_copy(n, past, scratch);
    double k = psis_smooth(psis, scratch, NAN), variance = 0;
    vector_axpy(n, 1, all, scratch);
    vector_axpy(n, -1, past, scratch);
    double elpd = weights_from_logs(n, scratch, scratch);
    const double *weights = psis_weights(psis);
    for (size_t i = 0; i < n; i++)
        variance += (scratch[i] - weights[i]) * (scratch[i] - weights[i]);
    if (k > psis_threshold(n) || !(sqrt(variance) < HELDOUT_ROUGH))
        return false;
    point->elpd = elpd;
    point->mcse = sqrt(variance);
    point->pareto_k = k;
    point->n_eff = weights_ess(n, weights);
    point->method = LOO_PSIS;
    return true;
}

/* How many origins after its own a fit serves. */
static size_t carry_on(struct arena *arena, const struct timeline *line, struct training *training,
                       size_t origin)
{
    size_t most = MIN(MOST_ORIGINS, line->times.count - line->steps - origin), count = 0;
    size_t n = training->fit.n_draws;
    const double *sums = most ? cumulate(arena, line, training, origin, most + line->steps) : NULL;
    struct psis *psis = psis_new(arena, n);
    double *scratch = arena_vector(arena, n);
    while (sums && count < most &&
           reweigh(psis, n, sums + (count + 1) * n, sums + (count + 1 + line->steps) * n, scratch,
                   &line->points[origin + count + 1 - line->start]))
        count++;
    return count;
}

/* Fit the times before an origin, and return how many origins that serves: 0 on failure. */
static size_t advance(struct timeline *line, size_t origin, struct status *status)
{
    const struct fitted_draws *fitted = line->fitted;
    struct arena *scratch = arena_new();
    struct training training = {fitted, hash_integer(hash_text(fitted->key, "future"), origin),
                                .threads = fitted->threads};
    size_t first = line->starts[origin], n = line->starts[origin + line->steps] - first, served = 0;
    size_t n_later = fitted->model->observations.n_rows - first;
    struct heldout next = {n, line->rows + first, NEW(scratch, size_t, n), NEW(scratch, double, n),
                           .mcse = NEW(scratch, double, n)};
    if (training_fit(scratch, &training, training_mark(scratch, fitted, n_later, next.rows),
                     status) &&
        heldout_score(&training, &next, status)) {
        heldout_mend(&training, &next);
        struct loo_point *point = &line->points[origin - line->start];
        point->elpd = *next.elpd;
        point->mcse = *next.mcse;
        point->method = LOO_REFITTED;
        line->n_fits++;
        line->n_doubtful += training.fit.trouble != NULL;
        served = 1 + carry_on(scratch, line, &training, origin);
    }
    stored_fit_close(&training.stored_fit);
    arena_free(scratch);
    return served;
}

static bool walk(struct timeline *line, size_t n_origins, struct status *status)
{
    struct status quiet = {.quiet = true};
    struct progress progress;
    size_t done = 0, served = 1;
    progress_start(&progress, "origins", n_origins, status);
    for (; served && done < n_origins; done += served) {
        served = advance(line, line->start + done, &quiet);
        progress_advance(&progress, served);
    }
    progress_finish(&progress);
    return served ||
           FAIL(status, "%s: cannot predict %s from the times before it: %s",
                line->fitted->draws.name, line->times.items[line->start + done], quiet.message);
}

bool future_run(struct arena *arena, const struct fitted_draws *fitted, const struct future *future,
                struct pointwise *result, struct status *status)
{
    struct timeline line = {fitted, .steps = future->steps};
    const char *name = fitted->draws.name;
    if (!order_rows(arena, &line, future->time, status))
        return false;
    size_t n_times = line.times.count;
    line.start = future->start ? future->start : MAX(n_times / 2, 1);
    if (line.start >= n_times || line.steps > n_times - line.start)
        return FAIL(status,
                    "%s: %zu times are too few to fit %zu and predict %zu\n"
                    "lower --start or --future",
                    name, n_times, line.start, line.steps);
    result->criterion = "lfo";
    result->overlap = line.steps - 1;
    result->unit = future->time ? "time" : "row";
    result->labels =
        (struct strings){n_times - line.start - line.steps + 1, line.times.items + line.start};
    result->k_threshold = psis_threshold(sampler_defaults().n_chains * sampler_defaults().n_draws);
    pointwise_allocate(arena, result);
    line.points = result->points;
    if (!walk(&line, result->labels.count, status))
        return false;
    note(status, "%s: refitted at %zu of %zu origins, and reweighted at the rest", name,
         line.n_fits, result->labels.count);
    if (line.n_doubtful)
        note(status, "%s: %zu of those refits did not converge well\na later --start may help",
             name, line.n_doubtful);
    kfold_caution(arena, result, status);
    return true;
}
