#include "flow/sample.h"

#include "base/hash.h"
#include "flow/stream.h"
#include "io/number.h"
#include "num/vector.h"
#include "post/verdict.h"

#include <inttypes.h>

enum { MOST_JUDGED = 2000 }; /* variables; bdadiag judges them all */

struct run {
    const struct model *model;
    const struct sampler_options *options;
    const struct trace *traces; /* or else: */
    const struct model_draws *own;
    size_t n_judged;
    double *judged; /* a column for each */
};

static uint64_t run_key(const struct sample_request *request, const char *method)
{
    uint64_t key = stream_key(request->model, method, request->seed);
    return request->after ? hash_text(key, request->after) : key;
}

static struct stream_job describe(struct arena *arena, const struct sample_request *request,
                                  uint64_t key, const char *method, const char *target,
                                  struct header *header)
{
    const struct sampler_options *options = &request->sampler;
    *header = stream_header(arena, request->model, request->source);
    header_add(header, "method", "%s", method);
    header_add(header, "target", "%s", target);
    header_add(header, "seed", "%" PRIu64, request->seed);
    header_add(header, "key", "%016" PRIx64, key);
    if (request->one_of_several)
        header_add(header, "chain", "%zu", options->first_chain);
    else
        header_add(header, "chains", "%zu", options->n_chains);
    return (struct stream_job){
        request->model,   header,     options->first_chain,       options->n_chains,
        options->n_draws, .key = key, .threads = options->threads};
}

static void describe_sampler(const struct sampler_options *options, struct header *header)
{
    if (options->warmup.iterations == WARMUP_AUTO)
        header_add(header, "warmup", "auto");
    else
        header_add(header, "warmup", "%zu", options->warmup.iterations);
    header_add(header, "thin", "%zu", options->thin);
    header_add(header, "max-depth", "%zu", options->max_depth);
    header_add(header, "adapt-delta", "%s",
               number_text(header->arena, options->warmup.adapt_delta));
    header_add(header, "metric", "%s", metric_names[options->warmup.metric]);
}

static void keep_judged(const struct run *run, size_t position, const double *row)
{
    size_t total = run->options->n_chains * run->options->n_draws;
    for (size_t i = 0; i < run->n_judged; i++)
        run->judged[i * total + position] = row[i];
}

static void own_row(void *context, void *workspace, size_t chain, size_t draw,
                    struct random *random, double *row)
{
    (void)workspace, (void)random;
    const struct run *run = context;
    size_t width = run->model->variables.count, position = chain * run->own->n_draws + draw;
    if (run->own->log_densities)
        *row++ = run->own->log_densities[position];
    vector_copy(width, run->own->rows + position * width, row);
    keep_judged(run, position, row);
}

static void posterior_row(void *context, void *workspace, size_t chain, size_t draw,
                          struct random *random, double *row)
{
    const struct run *run = context;
    const struct trace *trace = &run->traces[chain];
    for (size_t column = 0; column < SAMPLER_COLUMNS; column++)
        *row++ = trace->columns[column][draw];
    run->model->methods->complete(workspace, trace->points + draw * run->model->target.dimension,
                                  random, row);
    keep_judged(run, chain * run->options->n_draws + draw, row);
}

static void judge(struct arena *arena, const struct run *run, const struct status *status)
{
    const struct sampler_options *options = run->options;
    const struct model *model = run->model;
    size_t total = options->n_chains * options->n_draws;
    struct verdict verdict = {.n_chains = options->n_chains};
    struct series *series = series_new(arena, total, options->n_chains, NULL);
    for (size_t i = 0; i < run->n_judged; i++) {
        series_load(series, run->judged + i * total);
        verdict_add_variable(&verdict, model->variables.items[i], series);
        if (model->methods->review)
            model->methods->review(model, i, series_quantile(series, 0.05),
                                   series_quantile(series, 0.95), status);
    }
    for (size_t k = 0; run->traces && k < options->n_chains; k++) {
        double *const *columns = run->traces[k].columns;
        struct chain_health health =
            chain_health(&(struct sampler_trace){.n_draws = options->n_draws,
                                                 .divergent = columns[SAMPLER_DIVERGENT],
                                                 .treedepth = columns[SAMPLER_TREEDEPTH],
                                                 .energy = columns[SAMPLER_ENERGY],
                                                 .max_depth = (double)options->max_depth});
        verdict_add_chain(&verdict, &health);
    }
    const char *trouble = verdict_trouble(arena, &verdict);
    if (trouble)
        note(status, "do not rely on these draws yet:\n%s", trouble);
}

static void write_and_judge(FILE *out, struct arena *arena, struct stream_job *job, struct run *run,
                            const struct status *status)
{
    bool independent = run->own && run->own->independent;
    run->n_judged = independent ? 0 : MIN(MAX(run->model->n_main, 1), MOST_JUDGED);
    run->judged = arena_vector(arena, run->n_judged * job->n_chains * job->n_draws);
    job->context = run;
    stream_write(out, job, status);
    if (!independent && fflush(out) == 0 && !ferror(out))
        judge(arena, run, status);
}

static bool sample_by_nuts(FILE *out, struct arena *arena, struct sample_request request,
                           struct status *status)
{
    struct header header;
    struct sampler_options *options = &request.sampler;
    options->key = run_key(&request, "nuts");
    struct stream_job job = describe(arena, &request, options->key, "nuts", "posterior", &header);
    describe_sampler(options, &header);
    struct run run = {request.model, options,
                      .traces = sampler_run(arena, &request.model->target, options, status)};
    if (!run.traces)
        return false;
    job.leading = (struct strings){SAMPLER_COLUMNS, (const char **)sampler_column_names};
    job.make_row = posterior_row;
    write_and_judge(out, arena, &job, &run, status);
    return true;
}

static bool sample_by_model(FILE *out, struct arena *arena, struct sample_request request,
                            struct status *status)
{
    struct sampler_options *options = &request.sampler;
    struct model_draws draws = {
        .n_chains = options->n_chains, .n_draws = options->n_draws, .comments.arena = arena};
    options->key = run_key(&request, "own");
    if (!request.model->methods->sample(request.model, arena, options, &draws, status))
        return false;
    options->n_chains = draws.n_chains;
    options->n_draws = draws.n_draws;
    struct header header;
    struct stream_job job = describe(arena, &request, options->key, draws.method,
                                     draws.approximate ? "approximation" : "posterior", &header);
    header_append(&header, &draws.comments);
    job.leading =
        (struct strings){draws.log_densities != NULL, (const char **)sampler_column_names};
    job.make_row = own_row;
    write_and_judge(out, arena, &job, &(struct run){request.model, options, .own = &draws}, status);
    return true;
}

bool sample_posterior(FILE *out, const struct sample_request *request, struct status *status)
{
    struct arena *scratch = arena_new();
    bool done = (request->model->methods->sample ? sample_by_model
                                                 : sample_by_nuts)(out, scratch, *request, status);
    arena_free(scratch);
    return done;
}

static void prior_row(void *context, void *workspace, size_t chain, size_t draw,
                      struct random *random, double *row)
{
    (void)chain, (void)draw;
    const struct model *model = context;
    model->methods->draw_prior(workspace, random, row);
}

void sample_prior(FILE *out, const struct sample_request *request, const struct status *status)
{
    struct arena *scratch = arena_new();
    struct header header;
    struct stream_job job =
        describe(scratch, request, run_key(request, "direct"), "direct", "prior", &header);
    job.make_row = prior_row;
    job.context = (void *)request->model;
    stream_write(out, &job, status);
    arena_free(scratch);
}
