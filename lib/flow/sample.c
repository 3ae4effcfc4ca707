#include "flow/sample.h"

#include "base/hash.h"
#include "flow/stream.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_CHAINS = 100000 };

struct run {
    const struct model *model;
    const struct sample *sample;
};

struct sample_request sample_defaults(void)
{
    return (struct sample_request){.sampler = sampler_defaults(), .seed = tool_random_seed()};
}

static bool check_ranges(struct tool *tool, const struct sampler_options *sampler)
{
    struct status *status = &tool->status;
    const struct kernel_options *tuning = &sampler->tuning;
    if (!(sampler->warmup.adapt_delta > 0 && sampler->warmup.adapt_delta < 1))
        return MISUSE(status, "--adapt-delta must be between 0 and 1");
    if (tool_was_given(tool, "step") && tuning->step <= 0)
        return MISUSE(status, "--step must be above 0");
    if (tuning->decay < 0 || tuning->decay > 1)
        return MISUSE(status, "--decay must be from 0 to 1");
    if (sampler->max_depth > NUTS_MOST_DEPTH)
        return MISUSE(status, "--max-depth is limited to %d", NUTS_MOST_DEPTH);
    if (tuning->n_leaps > KERNEL_MOST_LEAPS)
        return MISUSE(status, "--leaps is limited to %d", KERNEL_MOST_LEAPS);
    return sampler->n_chains <= MOST_CHAINS ||
           MISUSE(status, "--chains is limited to %d", MOST_CHAINS);
}

bool sample_settle(struct tool *tool, struct sample_request *request)
{
    struct sampler_options *sampler = &request->sampler;
    const struct idle_rule rules[] = {
        {"method", request->prior_only, "with --prior-only"},
        {"warmup", request->prior_only, "with --prior-only"},
        {"thin", request->prior_only, "with --prior-only"},
        {"adapt-delta", !sampler->warmup.iterations, "with --warmup 0"},
        {"adapt-delta", tool_was_given(tool, "step"), "with --step"},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules) || !check_ranges(tool, sampler))
        return false;
    if (tool_was_given(tool, "adapt-delta"))
        sampler->tuning.acceptance = sampler->warmup.adapt_delta;
    request->fixed = tool_was_given(tool, "thin");
    request->source = COPY(tool->arena, struct header, &(struct header){.arena = tool->arena}, 1);
    if (!request->only_chain)
        return true;
    request->n_planned = tool_was_given(tool, "chains") ? sampler->n_chains : 0;
    request->seeded = tool_was_given(tool, "seed");
    sampler->first_chain = request->only_chain;
    sampler->n_chains = 1;
    return !request->n_planned || request->only_chain <= request->n_planned ||
           MISUSE(&tool->status, "there is no chain %zu of %zu", request->only_chain,
                  request->n_planned);
}

bool sample_read_model(struct tool *tool, const struct model_options *options,
                       struct sample_request *request)
{
    request->model = model_from_tool(tool, options, sample_purpose(request), request->source);
    return request->model;
}

static uint64_t run_key(const struct sample_request *request, const char *method)
{
    uint64_t key = stream_key(request->model, method, request->seed);
    return request->after ? hash_text(key, request->after) : key;
}

/* The remedies, which are indented, are for whoever makes the run. */
static void record_trouble(const char *trouble, struct header *header)
{
    for (const char *line = trouble, *end; *line; line = end + (*end == '\n')) {
        end = line + strcspn(line, "\n");
        if (*line != ' ')
            header_add(header, "trouble", "%.*s", (int)(end - line), line);
    }
}

static struct stream_job describe(struct arena *arena, const struct sample_request *request,
                                  const struct sample *sample, struct header *header)
{
    const struct sampler_options *options = &request->sampler;
    *header = stream_header(arena, request->model, request->source);
    /* With this, a reader can tell that a chain is lost, or is of another run. */
    if (request->n_planned)
        header_add(header, DRAWS_PLAN, "%zu chains of %zu draws%s", request->n_planned,
                   sample->n_draws,
                   request->seeded ? text_format(arena, ", seed %" PRIu64, request->seed) : "");
    header_add(header, "method", "%s", sample->method);
    header_add(header, "target", "%s", sample->target);
    header_add(header, "seed", "%" PRIu64, request->seed);
    header_add(header, "key", "%016" PRIx64, options->key);
    if (request->only_chain)
        header_add(header, "chain", "%zu", options->first_chain);
    else
        header_add(header, "chains", "%zu", sample->n_chains);
    header_append(header, &sample->comments);
    if (sample->trouble)
        record_trouble(sample->trouble, header);
    return (struct stream_job){
        request->model,  header,          options->first_chain, sample->n_chains,
        sample->n_draws, sample->leading, options->key,         .threads = options->threads};
}

static void posterior_row(void *context, void *workspace, size_t chain, size_t draw,
                          struct random *random, double *row)
{
    (void)random;
    const struct run *run = context;
    const struct sample *sample = run->sample;
    size_t position = chain * sample->n_draws + draw;
    for (size_t j = 0; j < sample->leading.count; j++)
        *row++ = sample->columns[j][position];
    sample_row(sample, run->model, workspace, position, row);
}

static void write_posterior(FILE *out, struct arena *arena, const struct sample_request *request,
                            struct sample *sample, const struct status *status)
{
    const struct model *model = request->model;
    if (sample->log_weights)
        sample_add_column(arena, sample, ".log_weight", sample->log_weights);
    if (model->has_evidence) {
        stream_add_estimate(&sample->comments, "log_evidence", sample->log_evidence);
        stream_add_estimate(&sample->comments, "log_evidence_se", sample->evidence_error);
    }
    struct header header;
    struct stream_job job = describe(arena, request, sample, &header);
    job.make_row = posterior_row;
    job.context = &(struct run){model, sample};
    stream_write(out, &job, status);
    if (sample->trouble && fflush(out) == 0 && !ferror(out))
        note(status, "do not rely on these draws yet:\n%s", sample->trouble);
}

bool sample_posterior(FILE *out, const struct sample_request *request, struct status *status)
{
    struct arena *scratch = arena_new();
    struct sample_request keyed = *request;
    const char *usual = request->model->methods->sample ? "own" : sample_methods->name;
    keyed.sampler.key = run_key(request, request->method ? request->method->name : usual);
    struct sample sample;
    bool done = sample_run(scratch, &keyed, &sample, status);
    if (done)
        write_posterior(out, scratch, &keyed, &sample, status);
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

static void sample_prior(FILE *out, const struct sample_request *request,
                         const struct status *status)
{
    struct arena *scratch = arena_new();
    struct sample_request keyed = *request;
    struct sample sample = {"direct", "prior", request->sampler.n_chains,
                            .n_draws = request->sampler.n_draws};
    keyed.sampler.key = run_key(request, sample.method);
    struct header header;
    struct stream_job job = describe(scratch, &keyed, &sample, &header);
    job.make_row = prior_row;
    job.context = (void *)request->model;
    stream_write(out, &job, status);
    arena_free(scratch);
}

bool sample_write(struct tool *tool, const struct sample_request *request)
{
    if (request->sampler.n_chains * request->sampler.n_draws > INT32_MAX)
        return MISUSE(&tool->status, "a stream is limited to %d draws", INT32_MAX);
    if (!request->prior_only)
        return sample_posterior(tool->out, request, &tool->status);
    sample_prior(tool->out, request, &tool->status);
    return true;
}
