/* The difference estimator of Magnusson, Andersen, Jonasson and Vehtari (2020). */
#include "base/hash.h"
#include "flow/loo/job.h"
#include "num/vector.h"
#include "post/psis.h"

/* The log likelihood at the posterior mean, which is off by only about the row's share of p_loo. */
static bool guess(const struct loo_job *job, struct status *status)
{
    const struct replay *replay = job->replay;
    const struct model *model = replay->model;
    size_t n = model->observations.n_rows, n_draws = replay->draws.n_draws;
    size_t width = model->variables.count;
    double *weights = NEW(job->arena, double, n_draws), *mean = NEW(job->arena, double, width);
    double *log_lik = arena_vector(job->arena, n + BLOCK);
    weights_from_logs(n_draws, job->log_weights ? job->log_weights : weights, weights);
    for (size_t s = 0; s < n_draws; s++)
        if (weights[s] > 0)
            vector_axpy(width, weights[s], replay->rows + s * width, mean);
    void *workspace = model->target.workspace_new(model->target.model, job->arena);
    model->methods->load(workspace, mean, replay->key);
    model->methods->evaluate(workspace, QUANTITY_LOG_LIK, 0, n, NULL, log_lik);
    for (size_t i = 0; i < n; i++) {
        struct loo_point *point = &job->result->points[i];
        point->guess = loo_power(job, i) * log_lik[i];
        point->method = LOO_GUESSED;
        if (point->count && !isfinite(log_lik[i]))
            return FAIL(status,
                        "%s: row %s has no density at the posterior mean\nleave out --subsample",
                        job->result->name, job->result->labels.items[i]);
    }
    return true;
}

/* Knuth's selection sampling. Models of one response get the same rows. */
static size_t choose(const struct loo_job *job, size_t *points)
{
    const struct pointwise *result = job->result;
    struct random random = random_stream(hash_integer(result->fingerprint, job->replay->seed), 0);
    size_t n_left = 0, m = 0;
    for (size_t i = 0; i < result->labels.count; i++)
        n_left += result->points[i].count > 0;
    for (size_t i = 0; n_left; i++)
        if (result->points[i].count &&
            random_below(&random, n_left--) < job->options->subsample - m)
            points[m++] = i;
    return m;
}

bool loo_subsample(struct loo_job *job, struct status *status)
{
    struct replay part = *job->replay;
    const struct observations *seen = &part.model->observations;
    if (seen->dependent || !part.recall.table)
        return FAIL(status, "%s: these rows cannot be scored apart\nleave out --subsample",
                    job->result->name);
    if (!guess(job, status))
        return false;
    size_t *points = NEW(job->arena, size_t, seen->n_rows), m = choose(job, points);
    size_t *positions = NEW(job->arena, size_t, m);
    for (size_t j = 0; j < m; j++) {
        positions[j] = seen->positions[points[j]];
        job->result->points[points[j]].method = LOO_PSIS;
    }
    struct table *rows = table_subset(part.recall.table, m, positions);
    part.model = recall_model_on(&part.recall, rows, PURPOSE_SCORE, status);
    if (part.model)
        loo_sweep(job, &part, points, status);
    table_free(rows);
    return part.model;
}

void loo_correct_guesses(struct pointwise *result)
{
    struct loo_point *end = result->points + result->labels.count;
    double n_cases = 0, error = 0, p = 0;
    for (const struct loo_point *point = result->points; point < end; point++) {
        if (point->method == LOO_GUESSED)
            continue;
        n_cases += point->count;
        error += point->count * (point->elpd - point->guess);
        p += point->count * point->p;
    }
    for (struct loo_point *point = result->points; point < end; point++) {
        if (point->method != LOO_GUESSED)
            continue;
        point->elpd = point->guess + error / n_cases;
        point->p = p / n_cases;
    }
}
