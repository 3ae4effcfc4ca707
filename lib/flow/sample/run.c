#include "flow/sample/run.h"

#include "base/parallel.h"
#include "io/draws.h"
#include "num/vector.h"
#include "stats/verdict.h"

#include <math.h>

enum {
    MOST_JUDGED = 2000,  /* variables; bdadiag judges them all */
    MOST_KEPT = 1 << 23, /* values of the rows; more are made again when they are wanted */
    LEAST_DRAWS = 50,    /* of a chain: fewer cannot show how well it mixes */
    LEAST_GROWTH = 3,    /* since each attempt starts afresh */
    MOST_GROWTH = 8,     /* since a poor run says little of how poor it is */
    MOST_LENGTH = 64     /* as a multiple of the first attempt's */
};

/* Gradients or sweeps, times rows: about a minute. A run may always grow once. */
static const double MOST_WORK = 1e10;

/* Each divergent attempt leaves this share of the rejections, but no less than the second. */
static const double REJECTIONS_LEFT = 0.25, LEAST_REJECTIONS = 0.01;

void sample_row(const struct sample *sample, const struct model *model, void *workspace,
                size_t draw, double *row)
{
    size_t width = model->variables.count;
    if (sample->store)
        row_store_get(sample->store, draw, row);
    else if (sample->rows)
        vector_copy(width, sample->rows + draw * width, row);
    else
        sample_complete(sample, model, workspace, draw,
                        sample->points + draw * model->target.dimension, row);
}

static bool has_rows(const struct sample *sample)
{
    return sample->rows || sample->store;
}

/* The columns of the variables that are judged, and all the rows if there is room for them. */
struct completion {
    const struct model *model;
    const struct sample *sample;
    size_t n_judged;
    double *judged, *rows;
};

static void complete_chain(void *context, size_t chain, size_t worker)
{
    (void)worker;
    const struct completion *job = context;
    const struct sample *sample = job->sample;
    const struct target *target = &job->model->target;
    size_t width = job->model->variables.count, total = sample->n_chains * sample->n_draws;
    struct arena *scratch = arena_new();
    void *workspace = has_rows(sample) ? NULL : target->workspace_new(target->model, scratch);
    double *spare = arena_vector(scratch, width);
    for (size_t i = chain * sample->n_draws; i < (chain + 1) * sample->n_draws; i++) {
        double *row = job->rows ? job->rows + i * width : spare;
        sample_row(sample, job->model, workspace, i, row);
        for (size_t v = 0; v < job->n_judged; v++)
            job->judged[v * total + i] = row[v];
    }
    arena_free(scratch);
}

static struct completion complete(struct arena *arena, const struct sample_request *request,
                                  struct sample *sample)
{
    const struct model *model = request->model;
    size_t total = sample->n_chains * sample->n_draws, n_values = total * model->variables.count;
    struct completion job = {model, sample, MIN(MAX(model->n_main, 1), MOST_JUDGED), NULL, NULL};
    job.judged = arena_vector(arena, job.n_judged * total);
    job.rows = !has_rows(sample) && n_values <= MOST_KEPT ? arena_vector(arena, n_values) : NULL;
    parallel_for(sample->n_chains, request->sampler.threads, complete_chain, &job);
    sample->rows = job.rows ? job.rows : sample->rows;
    return job;
}

static const double *chain_column(const struct sample *sample, enum sampler_column column,
                                  size_t chain)
{
    ptrdiff_t j = strings_find(&sample->leading, sampler_column_names[column]);
    return j < 0 ? NULL : sample->columns[j] + chain * sample->n_draws;
}

static struct verdict judge(const struct sample_request *request, const struct completion *job,
                            struct series *series)
{
    const struct sample *sample = job->sample;
    size_t total = sample->n_chains * sample->n_draws;
    struct verdict verdict = {.n_chains = sample->n_chains,
                              .is_part = request->only_chain,
                              .lacks_modes = sample->lacks_modes};
    for (size_t v = 0; v < job->n_judged; v++) {
        series_load(series, job->judged + v * total);
        verdict_add_variable(&verdict, job->model->variables.items[v], series);
    }
    for (size_t j = 0; j < MIN(sample->leading.count, MOST_JUDGED); j++) {
        const char *name = sample->leading.items[j];
        if (draws_is_hidden(name))
            continue;
        series_load(series, sample->columns[j]);
        verdict_add_variable(&verdict, name, series);
    }
    for (size_t k = 0; k < sample->n_chains; k++) {
        struct chain_health health = chain_health(
            &(struct sampler_trace){.n_draws = sample->n_draws,
                                    .divergent = chain_column(sample, SAMPLER_DIVERGENT, k),
                                    .treedepth = chain_column(sample, SAMPLER_TREEDEPTH, k),
                                    .energy = chain_column(sample, SAMPLER_ENERGY, k),
                                    .max_depth = (double)request->sampler.max_depth});
        verdict_add_chain(&verdict, &health);
    }
    return verdict;
}

static void review(const struct completion *job, struct series *series, const struct status *status)
{
    const struct model *model = job->model;
    for (size_t v = 0; model->methods->review && v < job->n_judged; v++) {
        series_load(series, job->judged + v * job->sample->n_chains * job->sample->n_draws);
        model->methods->review(model, v, series_quantile(series, 0.05),
                               series_quantile(series, 0.95), status);
    }
}

/* The request as it has been changed so far. */
struct attempt {
    struct sample_request request;
    size_t number, most_thin;
};

static double work_of(const struct sample_request *request, const struct sample *sample)
{
    if (sample->work)
        return sample->work;
    const struct model *model = request->model;
    size_t total = sample->n_chains * sample->n_draws;
    const double *leapfrogs = chain_column(sample, SAMPLER_N_LEAPFROG, 0);
    return (leapfrogs ? vector_sum(total, leapfrogs) : (double)(total * request->sampler.thin)) *
           target_cost(&model->target, model->n_responses);
}

/* Change the options to answer a verdict. False if nothing that is allowed would help. */
static bool plan_next(struct attempt *attempt, const struct sample *sample,
                      const struct verdict *verdict)
{
    struct sample_request *request = &attempt->request;
    struct sampler_options *options = &request->sampler;
    if (request->fixed || (request->method && request->method != sample_methods) ||
        verdict->n_draws < LEAST_DRAWS * verdict->n_chains)
        return false;
    double shortfall = verdict_shortfall(verdict), rejections = 1 - options->warmup.adapt_delta;
    double growth = shortfall ? fmin(fmax(ceil(shortfall), LEAST_GROWTH), MOST_GROWTH) : 1;
    size_t thin = MIN(options->thin * (size_t)growth, attempt->most_thin);
    bool shorten =
        verdict->divergences && rejections > 1.5 * LEAST_REJECTIONS && options->warmup.iterations;
    if ((thin <= options->thin && !shorten) ||
        (attempt->number > 1 && work_of(request, sample) * growth > MOST_WORK))
        return false;
    options->thin = thin;
    /* Proposals may be to blame, above all where the coefficients are not integrated out. */
    options->paths_only = attempt->number > 1 || request->model->target.n_rows;
    if (shorten)
        options->warmup.adapt_delta = 1 - fmax(REJECTIONS_LEFT * rejections, LEAST_REJECTIONS);
    return true;
}

/* Judge a sample, and say whether the request has been changed for another attempt. */
static bool goes_on(struct arena *arena, struct attempt *attempt, struct sample *sample,
                    const struct status *status)
{
    const struct sample_request *request = &attempt->request;
    bool judged = !sample->independent || sample->verdict;
    if (!judged && !request->model->methods->review)
        return false;
    struct completion job = complete(arena, request, sample);
    struct series *series = series_new(arena, sample->n_chains * sample->n_draws, sample->n_chains,
                                       sample->log_weights);
    if (judged) {
        struct verdict verdict = sample->verdict ? *sample->verdict : judge(request, &job, series);
        sample->trouble = verdict_trouble(arena, &verdict);
        if (sample->trouble && plan_next(attempt, sample, &verdict))
            return true;
    }
    review(&job, series, status);
    return false;
}

bool sample_run(struct arena *arena, const struct sample_request *request, struct sample *sample,
                struct status *status)
{
    struct attempt attempt = {*request, 1, MOST_LENGTH * request->sampler.thin};
    bool quiet = status->quiet;
    for (;; attempt.number++) {
        struct arena *own = arena_new();
        /* A model's own method would make the same notes again. */
        status->quiet |= attempt.number > 1 && request->model->methods->sample;
        bool done = sample_once(own, &attempt.request, sample, status);
        status->quiet = quiet;
        if (done && goes_on(own, &attempt, sample, status)) {
            arena_free(own);
            continue;
        }
        if (attempt.number > 1)
            header_add(&sample->comments, "attempts", "%zu", attempt.number);
        arena_adopt(arena, own);
        return done;
    }
}
