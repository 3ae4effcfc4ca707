/* A row can lie so far out that no draw of the fit without it gives it any density to speak of. Its
 * predictive density is still the evidence with the row over that without it, and bridge sampling
 * finds each of those from draws that suit it. Both fits keep the stored priors, so that even an
 * improper one cancels. */
#include "base/hash.h"
#include "flow/loo/folds.h"
#include "flow/loo/job.h"
#include "infer/bridge.h"
#include "num/vector.h"

#define SMALL_ERROR 0.1

static void predict(const struct loo_job *job, struct arena *arena, const struct refit *fit,
                    size_t row)
{
    const struct model *model = job->replay->model;
    void *workspace = model->target.workspace_new(model->target.model, arena);
    double *block = arena_vector(arena, BLOCK * job->width), *own = NEW(arena, double, job->width);
    double *means = job->means + row * job->width;
    vector_fill(job->width, 0, means);
    for (size_t s = 0; s < fit->n_draws; s++) {
        model->methods->load(workspace, fit->rows + s * model->variables.count, s);
        loo_evaluate(model, workspace, QUANTITY_MEAN, row, block, own);
        vector_axpy(job->width, 1 / (double)fit->n_draws, own, means);
    }
}

/* Fit without a row, or with all if there is no such row. Sets its means, if they are wanted, and
 * the evidence, unless that is NULL. */
static bool fit_without(const struct loo_job *job, size_t row, struct bridge *evidence)
{
    const struct replay *replay = job->replay;
    struct status ignored = {.quiet = true};
    struct recall recall = replay->recall;
    struct arena *scratch = recall.arena = arena_new();
    size_t n = replay->model->observations.n_rows, n_kept = 0, *kept = NEW(scratch, size_t, n);
    for (size_t i = 0; i < n; i++)
        if (i != row)
            kept[n_kept++] = i;
    struct table *table = folds_table(replay, n_kept, kept);
    const struct model *model = recall_posterior_on(&recall, table, &ignored);
    uint64_t key = hash_integer(hash_text(replay->key, "ratio"), row);
    struct sampler_options options = refit_options(recall.header, key, replay->threads);
    struct refit fit;
    bool done = model && model->variables.count == replay->model->variables.count &&
                refit_run(scratch, model, &options, &fit, &ignored) && (fit.points || !evidence);
    if (done && evidence)
        *evidence = bridge_estimate(&model->target, fit.n_chains, fit.n_draws, fit.points,
                                    hash_text(key, "bridge"), replay->threads);
    if (done && job->width && row < n)
        predict(job, scratch, &fit, row);
    table_free(table);
    arena_free(scratch);
    return done;
}

static void take_ratio(const struct loo_job *job, size_t row, struct bridge whole,
                       struct bridge rest)
{
    struct loo_point *point = &job->result->points[row];
    double elpd = whole.log_mass - rest.log_mass + loo_log_jacobian(job, row);
    double error = hypot(whole.error, rest.error);
    if (!isfinite(elpd) || !(error < point->mcse))
        return;
    point->p += point->elpd - elpd;
    point->elpd = elpd;
    point->mcse = error;
}

void loo_refine(const struct loo_job *job, size_t n, const size_t *points,
                const struct status *status)
{
    struct bridge whole = {NAN, NAN}, rest;
    bool has_whole = false;
    for (const size_t *row = points; row < points + n; row++) {
        const struct loo_point *point = &job->result->points[*row];
        bool rough = point->mcse > SMALL_ERROR;
        if (point->method != LOO_REFITTED || (!rough && !job->width))
            continue;
        if (rough && !has_whole)
            has_whole = fit_without(job, SIZE_MAX, &whole);
        bool fitted = fit_without(job, *row, rough ? &rest : NULL);
        if (fitted && rough)
            take_ratio(job, *row, whole, rest);
        if (!fitted && job->width)
            note(status, "%s: for row %s, --metrics still rests on the importance weights",
                 job->result->name, job->result->labels.items[*row]);
    }
}
