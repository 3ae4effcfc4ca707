#include "bdacalibrate/replicate.h"

#include "base/hash.h"
#include "flow/fit/output.h"
#include "flow/refit.h"
#include "flow/stream.h"
#include "num/vector.h"
#include "stats/psis.h"
#include "stats/series.h"
#include "stats/uniformity.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

/* A sampler's draws are presented as a fit too. */
struct posterior {
    struct fit fit;
    struct refit refit; /* zeros unless they were sampled */
    double *weights;    /* adding up to 1; or NULL */
};

static bool run_fit(struct arena *arena, const struct replicate *replicate, struct fit *fit,
                    struct status *status)
{
    const struct study *study = replicate->study;
    struct fit_job *job = NEW(arena, struct fit_job, 1);
    *job = (struct fit_job){arena, replicate->request, .options = study->fit};
    job->options.seed = random_bits(replicate->random);
    job->options.threads = replicate->threads;
    job->options.summary = true;
    if (job->request.kind) {
        const struct model *model = fit_model(job, PLAN_COLLAPSED, status);
        if (!model)
            return false;
        if (model->methods->sample)
            return FAIL(status, "this kind of model has a method of its own\ndrop -m");
    }
    return fit_run(job, study->fit_method, fit, status);
}

static void copy_row(const void *state, void *workspace, size_t draw, struct random *random,
                     double *row)
{
    (void)workspace, (void)random;
    const struct posterior *posterior = state;
    size_t width = posterior->fit.model->variables.count;
    vector_copy(width, posterior->refit.rows + draw * width, row);
}

static bool run_sampler(struct arena *arena, const struct replicate *replicate,
                        struct posterior *posterior, struct status *status)
{
    struct sample_request sample = replicate->study->sample;
    struct model_request request = replicate->request;
    request.plan = sample_plan(&sample);
    sample.sampler.key = random_bits(replicate->random);
    sample.table = request.table;
    sample.sampler.threads = replicate->threads;
    if (!(sample.model = model_new(arena, &request, status)) ||
        !refit_sample(arena, &sample, &posterior->refit, status))
        return false;
    size_t n = posterior->refit.n_draws;
    posterior->fit = (struct fit){sample.model, posterior, copy_row, .n_draws = n};
    if (posterior->refit.log_weights)
        weights_from_logs(n, posterior->refit.log_weights,
                          posterior->weights = arena_vector(arena, n));
    return true;
}

/* Ranks are uniform only among independent draws, so chains are thinned to their effective size. */
static double rank_among(struct series *series, const struct posterior *posterior, double *draws,
                         double truth, double u)
{
    const struct refit *refit = &posterior->refit;
    size_t n = posterior->fit.n_draws;
    bool chained = refit->n_chains && !refit->independent && !refit->log_weights;
    double ess = chained ? fmin(series_ess_bulk(series), series_ess_tail(series)) : NAN;
    size_t stride = ess >= 1 ? MAX((size_t)lround((double)n / ess), 1) : 1, count = 0;
    for (size_t i = 0; i < n; i += stride)
        draws[count++] = draws[i];
    return randomised_rank(count, posterior->weights, draws, truth, u);
}

/* Closed forms replace the draws' summaries, where the fit has them. */
static void summarise(const struct study *study, const struct fit *fit, size_t variable,
                      struct series *series, double *shown)
{
    bool own = variable < fit->model->variables.count;
    struct fit_summary summary;
    if (!own || !fit->summarize || !fit->summarize(fit->state, variable, &summary))
        summary = (struct fit_summary){series_mean(series), series_quantile(series, 0.5),
                                       .sd = series_sd(series)};
    shown[SHOWN_ESTIMATE] = study->by_median ? summary.median : summary.mean;
    shown[SHOWN_SD] = summary.sd;
    for (int side = 0; side <= 1; side++) {
        double p = (1 + (side ? study->level : -study->level)) / 2;
        double end = own && fit->quantile ? fit->quantile(fit->state, variable, p) : NAN;
        shown[SHOWN_LOWER + side] =
            isnan(end) && fit->n_draws > 1 ? series_quantile(series, p) : end;
    }
}

/* The position of each wanted name among the model's, or -1; and how many of those that spans. */
static ptrdiff_t *find_columns(struct arena *arena, const struct model *model,
                               const struct strings *wanted, size_t *span)
{
    struct strings names = stream_names(arena, model);
    struct index *index = index_new(arena);
    for (size_t v = 0; v < names.count; v++)
        index_add(index, names.items[v], strlen(names.items[v]));
    ptrdiff_t *columns = NEW(arena, ptrdiff_t, wanted->count);
    *span = 0;
    for (size_t v = 0; v < wanted->count; v++) {
        columns[v] = index_find(index, wanted->items[v], strlen(wanted->items[v]));
        *span = MAX(*span, (size_t)(columns[v] + 1));
    }
    return columns;
}

bool replicate_fit(struct arena *arena, const struct replicate *replicate, double *values,
                   const char **trouble, struct status *status)
{
    struct posterior posterior = {0};
    const struct fit *fit = &posterior.fit;
    const struct refit *refit = &posterior.refit;
    if (!(replicate->study->fit_method ? run_fit(arena, replicate, &posterior.fit, status)
                                       : run_sampler(arena, replicate, &posterior, status)))
        return false;
    *trouble = refit->trouble;
    size_t n = fit->n_draws, span;
    const ptrdiff_t *columns = find_columns(arena, fit->model, replicate->variables, &span);
    double *draws = fit_gather(arena, fit, n, span, random_bits(replicate->random));
    struct series *series = series_new(arena, n, refit->n_chains, refit->log_weights);
    for (size_t v = 0; v < replicate->variables->count; v++) {
        double *shown = values + v * N_SHOWN, u = random_uniform(replicate->random);
        double *column = draws + (size_t)MAX(columns[v], 0) * n, truth = shown[SHOWN_TRUTH];
        vector_fill(N_SHOWN - SHOWN_ESTIMATE, NAN, shown + SHOWN_ESTIMATE);
        if (columns[v] < 0 || isnan(truth) || series_load(series, column) == SERIES_MISSING)
            continue;
        summarise(replicate->study, fit, (size_t)columns[v], series, shown);
        /* A single draw is a mode, with a standard error. */
        shown[SHOWN_PIT] =
            n > 1 ? rank_among(series, &posterior, column, truth, u)
                  : gsl_cdf_ugaussian_P((truth - shown[SHOWN_ESTIMATE]) / shown[SHOWN_SD]);
    }
    return true;
}
