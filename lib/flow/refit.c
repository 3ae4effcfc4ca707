#include "flow/refit.h"

#include "base/hash.h"
#include "io/number.h"
#include "post/verdict.h"

enum { MOST_JUDGED = 100, DEEPEST = 30 };

struct sampler_options refit_options(const struct header *header, uint64_t key, size_t threads)
{
    struct sampler_options options = sampler_defaults();
    const char *delta = header_get(header, "adapt-delta"), *depth = header_get(header, "max-depth");
    double value;
    if (delta && number_parse(delta, &value) && value < 1)
        options.warmup.adapt_delta = fmax(value, options.warmup.adapt_delta);
    if (depth && number_parse(depth, &value) && value <= DEEPEST)
        options.max_depth = (size_t)fmax(value, (double)options.max_depth);
    options.key = key;
    options.threads = threads;
    return options;
}

static const char *find_trouble(struct arena *arena, const struct model *model,
                                const struct refit *refit, const struct sample *sample)
{
    struct arena *scratch = arena_new();
    struct verdict verdict = {.n_chains = refit->n_chains};
    struct series *series =
        series_new(scratch, refit->n_draws, refit->n_chains, refit->log_weights);
    double *column = arena_vector(scratch, refit->n_draws);
    for (size_t v = 0; v < MIN(MAX(model->n_main, 1), MOST_JUDGED); v++) {
        for (size_t i = 0; i < refit->n_draws; i++)
            column[i] = refit->rows[i * model->variables.count + v];
        series_load(series, column);
        verdict_add_variable(&verdict, model->variables.items[v], series);
    }
    sample_judge_chains(sample, 0, &verdict);
    const char *trouble = verdict_trouble(arena, &verdict);
    arena_free(scratch);
    return trouble;
}

static double *complete_rows(struct arena *arena, const struct sample_request *request,
                             const struct sample *sample)
{
    const struct model *model = request->model;
    size_t n = sample->n_chains * sample->n_draws, width = model->variables.count;
    double *rows = arena_vector(arena, n * width);
    struct arena *scratch = arena_new();
    void *workspace = model->target.workspace_new(model->target.model, scratch);
    struct random random = random_stream(hash_text(request->sampler.key, "complete"), 0);
    for (size_t i = 0; i < n; i++)
        sample_row(sample, model, workspace, i, &random, rows + i * width);
    arena_free(scratch);
    return rows;
}

bool refit_sample(struct arena *arena, const struct sample_request *request, struct refit *refit,
                  struct status *status)
{
    struct sample sample;
    bool quiet = status->quiet;
    status->quiet = true;
    bool done = sample_run(arena, request, &sample, status);
    status->quiet = quiet;
    if (!done)
        return false;
    *refit = (struct refit){sample.n_chains,
                            sample.n_chains * sample.n_draws,
                            sample.points,
                            sample.rows ? sample.rows : complete_rows(arena, request, &sample),
                            .log_weights = sample.log_weights,
                            .leading = sample.leading,
                            .columns = sample.columns,
                            .independent = sample.independent};
    if (!sample.independent)
        refit->trouble = find_trouble(arena, request->model, refit, &sample);
    return true;
}

bool refit_run(struct arena *arena, const struct model *model,
               const struct sampler_options *options, struct refit *refit, struct status *status)
{
    return refit_sample(arena, &(struct sample_request){model, .sampler = *options}, refit, status);
}
