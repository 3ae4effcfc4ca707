/* Every row's score, from log_lik columns or from the model. */
#include "base/parallel.h"
#include "bdaloo/job.h"
#include "bdaloo/pointwise.h"
#include "flow/predictions.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <string.h>

enum { FEWEST_DRAWS = 25, LABELS_SHOWN = 8 }; /* fewer draws leave no tail to fit */

static void *scorer_new(const struct loo_job *job, struct arena *arena)
{
    const struct draws *draws = &job->fitted->draws;
    return loo_new(arena, draws->n_draws, draws->ragged ? 0 : draws->n_chains, job->log_weights);
}

/* The draws of the log likelihood are followed by those of each mean. */
static void score(const struct loo_job *job, struct loo *loo, size_t i, double *values)
{
    struct loo_point *point = &job->result->points[i];
    size_t n = job->fitted->draws.n_draws;
    if (!point->count)
        return;
    if (job->options->waic)
        loo_waic(loo, values, point);
    else
        loo_psis(loo, values, job->further_powers ? job->further_powers[i] : 1, point);
    for (size_t k = 0; k < job->width; k++)
        job->means[i * job->width + k] = loo_expect(loo, values + (k + 1) * n);
}

struct pass {
    const struct loo_job *job;
    const struct model *model;
    const size_t *points;
};

static void pass_fill(void *context, void *workspace, size_t first, size_t count,
                      struct random *random, double *out)
{
    const struct pass *pass = context;
    pass->model->methods->evaluate(workspace, QUANTITY_LOG_LIK, first, count, random, out);
    if (pass->job->width && pass->model->methods->expect)
        pass->model->methods->expect(workspace, first, count, out + count);
    else if (pass->job->width)
        pass->model->methods->evaluate(workspace, QUANTITY_MEAN, first, count, random, out + count);
}

static void *pass_state(void *context, struct arena *arena)
{
    return scorer_new(((const struct pass *)context)->job, arena);
}

static void pass_finish(void *context, void *loo, size_t observation, double *values)
{
    const struct pass *pass = context;
    size_t i = pass->points ? pass->points[observation] : observation;
    if (pass->job->powers)
        vector_scale(pass->job->fitted->draws.n_draws, pass->job->powers[i], values);
    score(pass->job, loo, i, values);
}

void loo_sweep(struct loo_job *job, const struct fitted_draws *fitted, const size_t *points,
               const struct status *status)
{
    struct pass pass = {job, fitted->model, points};
    fitted_draws_sweep(
        fitted, &(struct sweep){1 + job->width, pass_fill, pass_state, pass_finish, &pass}, status);
}

/* A whole weight counts cases, of which one is left out. Otherwise the row goes as a whole. */
static void take_weights(struct loo_job *job, const struct observations *seen)
{
    const double *weights = seen->weights;
    job->further_powers = seen->powers;
    job->powers = observations_count_cases(seen) ? NULL : weights;
    for (size_t i = 0; weights && i < job->result->labels.count; i++)
        job->result->points[i].count = job->powers ? weights[i] > 0 : weights[i];
}

static void label_rows(struct arena *arena, struct loo_job *job, const struct observations *seen)
{
    for (size_t i = 0; i < seen->n_rows; i++)
        strings_add(arena, &job->result->labels, text_format(arena, "%zu", seen->numbers[i]));
    pointwise_allocate(arena, job->result);
    take_weights(job, seen);
}

struct columns {
    const struct loo_job *job;
    double **draws;
    struct loo **scorers;
};

static void score_column(void *context, size_t i, size_t worker)
{
    const struct columns *columns = context;
    score(columns->job, columns->scorers[worker], i, columns->draws[i]);
}

/* Our own columns include the rows' weights, which only the data can tell. */
static bool find_weighted_columns(struct arena *arena, struct loo_job *job, double **columns,
                                  struct status *status)
{
    const struct fitted_draws *fitted = job->fitted;
    const struct draws *draws = &fitted->draws;
    struct predictions predictions;
    if (!predictions_recall(job->arena, draws, fitted->stored_fit.data_path, &predictions, status))
        return false;
    table_free(predictions.table);
    const struct observations *seen = &predictions.observations;
    label_rows(arena, job, seen);
    for (size_t i = 0; i < seen->n_rows; i++) {
        columns[i] = draws->values + (predictions.draws[i] - draws->values);
        if (job->result->points[i].count > 1)
            vector_scale(draws->n_draws, 1 / job->result->points[i].count, columns[i]);
    }
    return true;
}

static void find_columns(struct arena *arena, const struct loo_job *job, double **columns)
{
    const struct draws *draws = &job->fitted->draws;
    for (size_t j = 0; j < draws->names.count; j++) {
        const char *label = loo_column_label(arena, draws->names.items[j]);
        if (!label)
            continue;
        *columns++ = draws->values + j * draws->n_draws;
        strings_add(arena, &job->result->labels, label);
    }
    pointwise_allocate(arena, job->result);
}

static bool score_columns(struct arena *arena, struct loo_job *job, struct status *status)
{
    const struct draws *draws = &job->fitted->draws;
    const char *likelihood = header_get(&draws->header, "likelihood");
    struct columns columns = {job, .draws = NEW(job->arena, double *, draws->names.count)};
    if (job->options->metrics || job->options->subsample)
        return FAIL(status,
                    "%s: --%s needs the model, not log_lik columns\nuse the stream of a fit",
                    draws->name, job->options->metrics ? "metrics" : "subsample");
    if (!likelihood || !strstr(likelihood, "weighted"))
        find_columns(arena, job, columns.draws);
    else if (!find_weighted_columns(arena, job, columns.draws, status))
        return false;
    size_t n = job->result->labels.count, n_workers = parallel_workers(n, job->fitted->threads);
    columns.scorers = NEW(job->arena, struct loo *, n_workers);
    for (size_t i = 0; i < n_workers; i++)
        columns.scorers[i] = scorer_new(job, job->arena);
    parallel_for(n, n_workers, score_column, &columns);
    return true;
}

static bool score_model(struct arena *arena, struct loo_job *job, struct status *status)
{
    const struct model *model = job->fitted->model;
    label_rows(arena, job, &model->observations);
    if (job->options->metrics) {
        if (!loo_check_metrics(job, status))
            return false;
        job->width = model_width(model, QUANTITY_MEAN);
    }
    job->means = NEW(job->arena, double, (model->observations.n_rows * job->width));
    if (job->options->subsample)
        return loo_subsample(job, status);
    loo_sweep(job, job->fitted, NULL, status);
    return true;
}

/* Draws of an approximation are weighed against the posterior in the same step (Magnusson,
 * Andersen, Jonasson and Vehtari 2019). */
static bool weigh_approximation(struct loo_job *job, struct status *status)
{
    const struct draws *draws = &job->fitted->draws;
    bool ours = !header_get(&draws->header, "cmdstan-model");
    const double *posterior = draws_find(draws, ours ? "lp__" : "log_p__");
    const double *own = draws_find(draws, ours ? "lp_approx__" : "log_g__");
    own = own ? own : draws_find(draws, "log_q__");
    if (!posterior || !own)
        return FAIL(status,
                    "%s: these draws are of an approximation, and lack the densities that would "
                    "correct it\nuse all the columns of the fit itself, sample the posterior, or "
                    "use --kfold",
                    draws->name);
    size_t n = draws->n_draws;
    double *ratios = NEW(job->arena, double, n);
    for (size_t s = 0; s < n; s++) {
        double ratio = posterior[s] - own[s] + (draws->log_weights ? draws->log_weights[s] : 0);
        ratios[s] = isfinite(ratio) ? ratio : -INFINITY;
    }
    job->log_weights = ratios;
    double k = psis_smooth(psis_new(job->arena, n), COPY(job->arena, double, ratios, n), NAN);
    note(status, "%s: the approximation is corrected by weights with a Pareto k of %.2f%s",
         draws->name, k, k > job->result->k_threshold ? "\nthat is high; use bdasample" : "");
    return true;
}

static bool check_scored(const struct pointwise *result, struct status *status)
{
    for (size_t i = 0; i < result->labels.count; i++)
        if (result->points[i].count && result->points[i].method != LOO_GUESSED &&
            isnan(result->points[i].elpd))
            return FAIL(status,
                        "%s: the log likelihood of row %s is missing or infinite in some draws\n"
                        "every row that was fitted needs a finite one",
                        result->name, result->labels.items[i]);
    return true;
}

static void add_jacobians(const struct loo_job *job)
{
    for (size_t i = 0; i < job->result->labels.count; i++) {
        job->result->points[i].elpd += loo_log_jacobian(job, i);
        job->result->points[i].guess += loo_log_jacobian(job, i);
    }
}

static void caution(const struct loo_job *job, const struct status *status)
{
    const struct pointwise *result = job->result;
    struct strings doubtful = {0}, flat = {0}, strained = {0};
    bool has_cases = false;
    for (size_t i = 0; i < result->labels.count; i++) {
        const struct loo_point *point = &result->points[i];
        has_cases |= point->count > 1 && pointwise_is_doubtful(result, i);
        if (pointwise_is_doubtful(result, i))
            strings_add(job->arena, &doubtful, result->labels.items[i]);
        else if (point->method == LOO_PSIS && point->count && isnan(point->pareto_k))
            strings_add(job->arena, &flat, result->labels.items[i]);
        else if (point->method == LOO_WAIC && point->p > LARGE_P_WAIC)
            strings_add(job->arena, &strained, result->labels.items[i]);
    }
    if (flat.count)
        note(status, "%s: the tail is constant, so there is no k and no need of one, in rows: %s",
             result->name, strings_join(job->arena, &flat, ", ", LABELS_SHOWN));
    if (strained.count)
        note(status, "%s: p_waic is above %g in rows: %s\nWAIC is then unreliable; prefer LOO",
             result->name, LARGE_P_WAIC, strings_join(job->arena, &strained, ", ", LABELS_SHOWN));
    if (doubtful.count)
        note(status, "%s: Pareto k is above %.2f, so elpd_loo is unreliable, in rows: %s\n%s",
             result->name, result->k_threshold,
             strings_join(job->arena, &doubtful, ", ", LABELS_SHOWN),
             !job->fitted->model       ? "repair needs the model, as in a stream of bdasample's"
             : job->options->no_repair ? "without --no-repair they would be repaired"
             : has_cases               ? "rows of several cases cannot be refitted; give each a row"
                                       : "raise --refits, or use --kfold");
}

bool loo_score(struct arena *arena, struct fitted_draws *fitted, const struct loo_options *options,
               struct pointwise *result, struct status *status)
{
    const struct draws *draws = &fitted->draws;
    const char *target = header_get(&draws->header, "target");
    struct loo_job job = {draws->header.arena, fitted, options, result,
                          .log_weights = draws->log_weights};
    result->criterion = options->waic ? "waic" : "loo";
    if (draws->n_draws < FEWEST_DRAWS)
        return FAIL(status,
                    "%s: too few draws: %zu\n"
                    "use at least %d, and better 1000; or fit again without each fold, by --kfold",
                    draws->name, draws->n_draws, FEWEST_DRAWS);
    if ((target && text_equal(target, "approximation") && !weigh_approximation(&job, status)) ||
        !(fitted->model ? score_model : score_columns)(arena, &job, status) ||
        !check_scored(result, status))
        return false;
    if (fitted->model)
        add_jacobians(&job);
    if (fitted->model && !options->no_repair && !loo_repair(&job, status))
        return false;
    if (options->subsample)
        loo_correct_guesses(result);
    if (options->metrics)
        loo_report_metrics(&job);
    caution(&job, status);
    return true;
}
