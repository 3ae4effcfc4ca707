#include "flow/refit.h"

#include "base/hash.h"
#include "io/number.h"
#include "num/vector.h"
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
                                const struct refit *refit, const struct trace *traces)
{
    struct arena *scratch = arena_new();
    struct verdict verdict = {.n_chains = refit->n_chains};
    struct series *series = series_new(scratch, refit->n_draws, refit->n_chains, NULL);
    double *column = arena_vector(scratch, refit->n_draws);
    for (size_t v = 0; v < MIN(MAX(model->n_main, 1), MOST_JUDGED); v++) {
        for (size_t i = 0; i < refit->n_draws; i++)
            column[i] = refit->rows[i * model->variables.count + v];
        series_load(series, column);
        verdict_add_variable(&verdict, model->variables.items[v], series);
    }
    for (size_t k = 0; traces && k < refit->n_chains; k++) {
        struct chain_health health = chain_health(
            &(struct sampler_trace){.n_draws = refit->n_draws / refit->n_chains,
                                    .divergent = traces[k].columns[SAMPLER_DIVERGENT]});
        verdict_add_chain(&verdict, &health);
    }
    const char *trouble = verdict_trouble(arena, &verdict);
    arena_free(scratch);
    return trouble;
}

static bool refit_own(struct arena *arena, const struct model *model,
                      const struct sampler_options *options, struct refit *refit,
                      struct status *status)
{
    struct model_draws draws = {
        .n_chains = options->n_chains, .n_draws = options->n_draws, .comments.arena = arena};
    if (!model->methods->sample(model, arena, options, &draws, status))
        return false;
    *refit = (struct refit){draws.n_chains, draws.n_chains * draws.n_draws, .rows = draws.rows};
    refit->trouble = draws.independent ? NULL : find_trouble(arena, model, refit, NULL);
    return true;
}

static bool refit_nuts(struct arena *arena, const struct model *model,
                       const struct sampler_options *options, struct refit *refit,
                       struct status *status)
{
    const struct target *target = &model->target;
    struct arena *scratch = arena_new();
    const struct trace *traces = sampler_run(scratch, target, options, status);
    if (traces) {
        size_t d = target->dimension, each = options->n_draws, n = options->n_chains * each;
        size_t width = model->variables.count;
        *refit = (struct refit){options->n_chains, n, arena_vector(arena, n * d),
                                arena_vector(arena, n * width), NULL};
        for (size_t k = 0; k < options->n_chains; k++)
            vector_copy(each * d, traces[k].points, refit->points + k * each * d);
        void *workspace = target->workspace_new(target->model, scratch);
        struct random random = random_stream(hash_text(options->key, "complete"), 0);
        for (size_t i = 0; i < n; i++)
            model->methods->complete(workspace, refit->points + i * d, &random,
                                     refit->rows + i * width);
        refit->trouble = find_trouble(arena, model, refit, traces);
    }
    arena_free(scratch);
    return traces;
}

bool refit_run(struct arena *arena, const struct model *model,
               const struct sampler_options *options, struct refit *refit, struct status *status)
{
    bool quiet = status->quiet;
    status->quiet = true;
    bool done =
        (model->methods->sample ? refit_own : refit_nuts)(arena, model, options, refit, status);
    status->quiet = quiet;
    return done;
}
