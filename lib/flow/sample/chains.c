#include "flow/sample/chains.h"

#include "flow/sample/scales.h"
#include "infer/mcmc/kernel.h"
#include "io/number.h"
#include "num/vector.h"

static void describe_run(const struct sampler_options *options, struct header *header)
{
    if (options->warmup.iterations == WARMUP_AUTO)
        header_add(header, "warmup", "auto");
    else
        header_add(header, "warmup", "%zu", options->warmup.iterations);
    header_add(header, "thin", "%zu", options->thin);
}

static const struct trace *run_chains(struct arena *arena, const struct target *target,
                                      struct sampler_options options, struct sample *sample,
                                      struct status *status)
{
    options.modes = sampler_modes(arena, target, &options);
    const struct trace *trace = sampler_run(arena, target, &options, status);
    sample->points = trace && !options.keeper.keep ? trace->points : NULL;
    sample->lacks_modes = options.modes.incomplete;
    describe_run(&options, &sample->comments);
    if (trace && trace->moves)
        header_add(&sample->comments, "moves", "%s", trace->moves);
    if (options.modes.count > 1)
        header_add(&sample->comments, "modes", "%zu", options.modes.count);
    return trace;
}

struct keeping {
    const struct model *model;
    const struct sample *sample;
};

static void keep_row(const void *context, void *workspace, size_t draw, const double *point,
                     double *row)
{
    const struct keeping *keeping = context;
    sample_complete(keeping->sample, keeping->model, workspace, draw, point, row);
    row_store_put(keeping->sample->store, draw, row);
}

bool sample_by_nuts(struct arena *arena, const struct sample_request *request,
                    struct sample *sample, struct status *status)
{
    const struct sampler_options *options = &request->sampler;
    struct sampler_options keeping_rows = *options;
    struct keeping keeping = {request->model, sample};
    if (request->store) {
        if (!row_store_reserve(request->store, sample->n_chains * sample->n_draws, status))
            return false;
        sample->store = request->store;
        keeping_rows.keeper = (struct keeper){keep_row, &keeping, request->store->width};
    }
    const struct trace *trace =
        run_chains(arena, &request->model->target, keeping_rows, sample, status);
    if (!trace)
        return false;
    for (size_t j = 0; j < SAMPLER_COLUMNS; j++)
        sample_add_column(arena, sample, sampler_column_names[j], trace->columns[j]);
    struct header *header = &sample->comments;
    header_add(header, "max-depth", "%zu", options->max_depth);
    header_add(header, "adapt-delta", "%s", number_text(arena, options->warmup.adapt_delta));
    header_add(header, "metric", "%s", metric_names[options->warmup.metric]);
    return true;
}

/* Only what was given; the step has a column. */
static void describe_tuning(const struct sample_request *request, struct header *header)
{
    const struct kernel_options *tuning = &request->sampler.tuning;
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"step", tuning->step},
                   {"adapt-delta", tuning->acceptance},
                   {"leaps", (double)tuning->n_leapfrogs},
                   {"batch", (double)tuning->batch},
                   {"decay", tuning->decay}};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (numbers[i].value > 0)
            header_add(header, "tuning", "%s=%s", numbers[i].name,
                       number_text(header->arena, numbers[i].value));
    for (size_t i = 0; i < request->scales.count; i++)
        header_add(header, "tuning", "scale=%s", request->scales.items[i]);
    if (request->no_control)
        header_add(header, "tuning", "no-control");
}

bool sample_chains(struct arena *arena, const struct sample_request *request,
                   const struct target *target, const char *cost, struct sample *sample,
                   struct status *status)
{
    struct sampler_options options = request->sampler;
    const struct kernel_type *kernel = options.kernel = request->method->kernel;
    const struct trace *trace = run_chains(arena, target, options, sample, status);
    if (!trace)
        return false;
    sample->target = kernel->biased ? "approximation" : "posterior";
    const bool shown[] = {[SAMPLER_LP] = true,
                          [SAMPLER_ACCEPT_STAT] = kernel->has_acceptance,
                          [SAMPLER_STEPSIZE] = kernel != &kernel_gibbs};
    for (size_t j = 0; j < LENGTH(shown); j++)
        if (shown[j])
            sample_add_column(arena, sample, sampler_column_names[j], trace->columns[j]);
    sample_add_column(arena, sample, cost, trace->columns[SAMPLER_N_LEAPFROG]);
    describe_tuning(request, &sample->comments);

    const double *divergent = trace->columns[SAMPLER_DIVERGENT];
    size_t total = options.n_chains * options.n_draws;
    if (kernel == &kernel_hmc)
        sample_add_column(arena, sample, sampler_column_names[SAMPLER_DIVERGENT], divergent);
    else if (vector_sum(total, divergent) > 0)
        note(status,
             "-m %s was unstable in %.0f of %zu draws, so its bias may be large\ngive a %s, or use "
             "-m nuts",
             sample->method, vector_sum(total, divergent), total,
             kernel->uses_gradient ? "shorter --step" : "larger --batch");
    return true;
}

bool sample_by_kernel(struct arena *arena, const struct sample_request *request,
                      struct sample *sample, struct status *status)
{
    struct sample_request scaled = *request;
    struct target target = request->model->target;
    struct kernel_options *tuning = &scaled.sampler.tuning;
    if (request->scales.count) {
        if (!(tuning->metric = scales_as_metric(arena, request->model, &request->scales, status)))
            return false;
        /* In plain coordinates, the density soars where effects and their scale shrink together. */
        target.has_false_mode |= target.has_effects;
        if (request->method->kernel == &kernel_metropolis && !tuning->step && !tuning->acceptance)
            tuning->step = 1;
    }
    return sample_chains(arena, &scaled, &target, "n_evaluations__", sample, status);
}
