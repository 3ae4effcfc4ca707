#include "flow/sample/chains.h"

#include "io/number.h"

static void describe_run(const struct sampler_options *options, struct header *header)
{
    if (options->warmup.iterations == WARMUP_AUTO)
        header_add(header, "warmup", "auto");
    else
        header_add(header, "warmup", "%zu", options->warmup.iterations);
    header_add(header, "thin", "%zu", options->thin);
}

bool sample_by_nuts(struct arena *arena, const struct sample_request *request,
                    struct sample *sample, struct status *status)
{
    const struct sampler_options *options = &request->sampler;
    const struct trace *trace = sampler_run(arena, &request->model->target, options, status);
    if (!trace)
        return false;
    sample->points = trace->points;
    for (size_t j = 0; j < SAMPLER_COLUMNS; j++)
        sample_add_column(arena, sample, sampler_column_names[j], trace->columns[j]);
    struct header *header = &sample->comments;
    describe_run(options, header);
    header_add(header, "max-depth", "%zu", options->max_depth);
    header_add(header, "adapt-delta", "%s", number_text(arena, options->warmup.adapt_delta));
    header_add(header, "metric", "%s", metric_names[options->warmup.metric]);
    return true;
}

bool sample_by_kernel(struct arena *arena, const struct sample_request *request,
                      struct sample *sample, struct status *status)
{
    struct sampler_options options = request->sampler;
    options.kernel = request->method->kernel;
    const struct trace *trace = sampler_run(arena, &request->model->target, &options, status);
    if (!trace)
        return false;
    sample->points = trace->points;
    sample->target = options.kernel->biased ? "approximation" : "posterior";
    for (size_t j = SAMPLER_LP; j <= SAMPLER_STEPSIZE; j++)
        sample_add_column(arena, sample, sampler_column_names[j], trace->columns[j]);
    sample_add_column(arena, sample, "n_evaluations__", trace->columns[SAMPLER_N_LEAPFROG]);
    if (options.kernel->uses_gradient)
        sample_add_column(arena, sample, sampler_column_names[SAMPLER_DIVERGENT],
                          trace->columns[SAMPLER_DIVERGENT]);
    describe_run(&options, &sample->comments);
    return true;
}
