#include "flow/refit.h"

#include "flow/sample/run.h"
#include "io/number.h"

enum { DEEPEST = 30 };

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

static double *complete_rows(struct arena *arena, const struct sample_request *request,
                             const struct sample *sample)
{
    const struct model *model = request->model;
    size_t n = sample->n_chains * sample->n_draws, width = model->variables.count;
    double *rows = arena_vector(arena, n * width);
    struct arena *scratch = arena_new();
    void *workspace = model->target.workspace_new(model->target.model, scratch);
    for (size_t i = 0; i < n; i++)
        sample_row(sample, model, workspace, i, rows + i * width);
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
                            .trouble = sample.trouble,
                            .log_weights = sample.log_weights,
                            .leading = sample.leading,
                            .columns = sample.columns,
                            .independent = sample.independent,
                            .comments = sample.comments};
    return true;
}

bool refit_run(struct arena *arena, const struct model *model,
               const struct sampler_options *options, struct refit *refit, struct status *status)
{
    return refit_sample(arena, &(struct sample_request){model, .sampler = *options}, refit, status);
}
