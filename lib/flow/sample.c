#include "flow/sample.h"

#include "base/hash.h"
#include "flow/stream.h"

#include <inttypes.h>
#include <string.h>

struct run {
    const struct model *model;
    const struct sample *sample;
};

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
    struct row_store store = {scratch, .width = request->model->variables.count};
    keyed.store = &store;
    bool done = sample_run(scratch, &keyed, &sample, status);
    if (done)
        write_posterior(out, scratch, &keyed, &sample, status);
    spool_close(&store.spool);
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
