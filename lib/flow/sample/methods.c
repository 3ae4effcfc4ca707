#include "flow/sample/methods.h"

#include "base/hash.h"
#include "flow/sample/chains.h"
#include "flow/sample/weighted.h"
#include "infer/mcmc/kernel.h"
#include "model/request.h"
#include "model/stored-fit.h"
#include "model/temper.h"

static const size_t MOST_HELD = (size_t)1 << 32; /* values, which take 32 GB */

#define CHAINS "chains,chain,thin,warmup,init,metric"

const struct sample_method sample_methods[] = {
    {"nuts", sample_by_nuts, .options = CHAINS ",adapt-delta,max-depth"},
    {"hmc", sample_by_kernel, CHAINS ",step,scale,adapt-delta,leaps", .kernel = &kernel_hmc},
    {"mala", sample_by_kernel, CHAINS ",step,scale,adapt-delta", .kernel = &kernel_mala},
    {"ula", sample_by_kernel, CHAINS ",step,scale", .kernel = &kernel_ula},
    {"metropolis", sample_by_kernel, CHAINS ",step,scale,adapt-delta",
     .kernel = &kernel_metropolis},
    {"slice", sample_by_kernel, CHAINS ",step", .kernel = &kernel_slice},
    {"gibbs", sample_by_kernel, CHAINS, .kernel = &kernel_gibbs},
    {"sgld", sample_by_sgld, CHAINS ",step,batch,decay,no-control", .kernel = &kernel_sgld,
     .plan = PLAN_WHITENED},
    {"subsample", sample_by_subsample, CHAINS ",step,adapt-delta,batch",
     .kernel = &kernel_subsample, .plan = PLAN_WHITENED},
    {"importance", sample_by_importance, "chains,proposal", .rebuilds = true},
    {"rejection", sample_by_rejection, "chains,proposal", .rebuilds = true},
    {"smc", sample_by_smc, "chains,chain,proposal,kernel,moves", .rebuilds = true},
    {"ais", sample_by_ais, "chains,proposal,kernel,moves,refine", .rebuilds = true},
    {"particle", sample_by_particles, "chains,chain,thin,warmup,particles", .rebuilds = true},
    {"abc", sample_by_abc, "simulator,observed,simulations,rounds", .rebuilds = true,
     .priors_only = true},
    {0},
};

const struct sample_method *sample_method_named(const char *name)
{
    for (const struct sample_method *method = sample_methods; method->name; method++)
        if (text_equal(method->name, name))
            return method;
    return NULL;
}

enum plan_kind sample_plan(const struct sample_request *request)
{
    if (request->prior_only)
        return PLAN_NONE;
    /* These options speak of every parameter and every row, as the user knows them. */
    if (request->scales.count || request->sampler.tuning.batch || request->no_control)
        return PLAN_PLAIN;
    enum plan_kind plan = request->method ? request->method->plan : PLAN_COLLAPSED;
    return plan != PLAN_PLAIN && request->temperature ? temper_plan(request->tempering) : plan;
}

const struct model *sample_rebuild(struct arena *arena, const struct sample_request *request,
                                   enum plan_kind plan, struct status *status)
{
    if (!request->table) {
        status_set(status, STATUS_FAILED,
                   "this method needs the model's data, which were not kept");
        return NULL;
    }
    struct stored_fit stored_fit = {.arena = arena,
                                    .name = "the model",
                                    .header = &request->model->description,
                                    .table = (struct table *)request->table};
    struct model *model = stored_fit_rebuild(&stored_fit, plan, status);
    return model && (plan != PLAN_NONE || model_prepare_prior(model, status)) ? model : NULL;
}

static bool sample_by_model(struct arena *arena, const struct sample_request *request,
                            struct sample *sample, struct status *status)
{
    const struct model *model = request->model;
    struct model_draws draws = {
        .n_chains = sample->n_chains, .n_draws = sample->n_draws, .comments.arena = arena};
    if (!model->methods->sample(model, arena, &request->sampler, &draws, status))
        return false;
    sample->method = draws.method;
    sample->target = header_get(&draws.comments, "temperature") ? "tempered"
                     : draws.approximate                        ? "approximation"
                                                                : "posterior";
    sample->n_chains = draws.n_chains;
    sample->n_draws = draws.n_draws;
    sample->independent = draws.independent;
    sample->verdict = draws.verdict;
    sample->work = draws.work;
    sample->rows = draws.rows;
    sample->comments = draws.comments;
    if (draws.log_densities)
        sample_add_column(arena, sample, sampler_column_names[SAMPLER_LP], draws.log_densities);
    for (size_t j = 0; j < draws.shown_names.count; j++)
        sample_add_column(arena, sample, draws.shown_names.items[j],
                          draws.shown + j * draws.n_chains * draws.n_draws);
    return true;
}

bool sample_once(struct arena *arena, const struct sample_request *request, struct sample *sample,
                 struct status *status)
{
    const struct sample_method *method = request->method ? request->method : sample_methods;
    const struct model *model = request->model;
    *sample = (struct sample){.method = method->name,
                              .target = "posterior",
                              .n_chains = request->sampler.n_chains,
                              .n_draws = request->sampler.n_draws,
                              .first_chain = request->sampler.first_chain,
                              .key = hash_text(request->sampler.key, "complete"),
                              .log_evidence = NAN,
                              .evidence_error = NAN,
                              .comments.arena = arena};
    size_t width = SAMPLER_COLUMNS +
                   (model->methods->sample ? model->variables.count : model->target.dimension);
    if (sample->n_chains * sample->n_draws > MOST_HELD / width)
        return MISUSE(status,
                      "%zu draws of %zu values pass the limit of %zu that a run may hold\n"
                      "take fewer draws with --thin, or run each --chain alone",
                      sample->n_chains * sample->n_draws, width, MOST_HELD);
    if (model->methods->sample && !request->method)
        return sample_by_model(arena, request, sample, status);
    if (model->methods->sample)
        return FAIL(status, "-m %s cannot serve this kind of model, which has a method of its own",
                    method->name);
    bool done = method->run(arena, request, sample, status);
    sample->target = request->temperature ? "tempered" : sample->target;
    return done;
}

void sample_complete(const struct sample *sample, const struct model *model, void *workspace,
                     size_t draw, const double *point, double *row)
{
    uint64_t key = hash_integer(sample->key, sample->first_chain + draw / sample->n_draws);
    struct random random = random_stream(key, draw % sample->n_draws);
    model->methods->complete(workspace, point, &random, row);
}

void sample_add_column(struct arena *arena, struct sample *sample, const char *name,
                       const double *values)
{
    size_t count = sample->leading.count;
    *PUSH(arena, sample->columns, count) = values;
    strings_add(arena, &sample->leading, name);
}
