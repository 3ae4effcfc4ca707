#include "cli/sample.h"
#include "flow/sample/weighted.h"
#include "flow/starts.h"
#include "io/number.h"
#include "model/request.h"
#include "model/stored-fit.h"
#include "model/temper.h"

#include <unistd.h>

static const struct manual manual = {
    .name = "bdasample",
    .usage = "[OPTION...] MODEL [DATA]\n[OPTION...] --model FILE [DATA]\n[OPTION...] < DRAWS",
    .summary =
        "Draw from the posterior of a model, given a table of data. The model is a formula,\n"
        "or a likelihood written out, then any priors, separated by ';'. See bda-model(7).\n"
        "With no model, read draws, and sample their model from where they end.",
    .details =
        "Methods: nuts hmc mala ula metropolis slice gibbs; for tall data, sgld subsample;\n"
        "  importance rejection smc ais; for a latent series, particle; for a simulator, abc\n"
        "Families: gaussian student lognormal gamma exponential weibull beta bernoulli binomial\n"
        "  beta_binomial poisson negbinomial zero_inflated_* hurdle_* categorical multinomial\n"
        "  cumulative",
    .examples = "bdasample 'weight ~ group' plants.csv | bdadiag\n"
                "bdasample -f bernoulli 'switched ~ log(arsenic); b ~ normal(0, 2)' < wells.csv\n"
                "bdasample -v y=2,0,3,1,4 'y ~ poisson(rate); rate ~ gamma(2, 1)' | bdadiag\n"
                "bdasample --seed 1 'Reaction ~ Days + (1 + Days | Subject)' sleep.csv > fit.draws",
};

struct settings {
    struct model_options model;
    struct sample_request request;
    struct table *table;
    struct strings init;
    const char *data;
};

static bool flag_metric(struct tool *tool, const char *text, void *target)
{
    int kind = tool_choose(tool, text, metric_names);
    *(enum metric_kind *)target = (enum metric_kind)kind;
    return kind >= 0;
}

static bool flag_temper(struct tool *tool, const char *text, void *target)
{
    int part = tool_choose(tool, text, tempering_names);
    *(enum tempering *)target = (enum tempering)part;
    return part >= 0;
}

static bool flag_temperature(struct tool *tool, const char *text, void *target)
{
    double *temperature = target;
    if (!flag_real(tool, text, target))
        return false;
    if (*temperature < 1e-6 || *temperature > 1e6)
        return MISUSE(&tool->status, "must be from 1e-6 to 1e6");
    *temperature = *temperature == 1 ? 0 : *temperature; /* which is the posterior itself */
    return true;
}

/* Refuse what other options leave with nothing to do. */
static bool check_idle(struct tool *tool, const struct settings *settings)
{
    bool prior = settings->request.prior_only;
    const struct idle_rule rules[] = {
        {"init", prior, "with --prior-only"},
        {"adapt-delta", prior, "with --prior-only"},
        {"max-depth", prior, "with --prior-only"},
        {"metric", prior, "with --prior-only"},
        {"temperature", prior, "with --prior-only"},
        {"temper", !tool_was_given(tool, "temperature"), "without --temperature"},
        {"metric", tool_was_given(tool, "scale"), "with --scale"},
    };
    return tool_refuse_idle(tool, LENGTH(rules), rules) &&
           sample_check_options(tool, settings->request.method);
}

/* The model of the draws on standard input, with the chains set to start from them. */
static struct model *resume(struct tool *tool, struct settings *settings, enum plan_kind plan)
{
    struct status *status = &tool->status;
    struct draws draws;
    struct stored_fit stored_fit = {.data_path = settings->data};
    if ((tool_was_given(tool, "simulator") && !tool_usage(tool, "--simulator needs the priors")) ||
        !recall_from_tool(&stored_fit, tool, SAMPLED_ANY, &draws))
        return NULL;
    settings->request.after = header_get(&draws.header, "key");
    struct model *model = stored_fit_rebuild(&stored_fit, plan, status);
    if (model)
        model_record_source(stored_fit.table, model,
                            settings->model.embed_data || !stored_fit.table->path,
                            settings->request.source);
    settings->table = stored_fit.table;
    bool ready =
        model && (plan == PLAN_NONE || starts_from_draws(tool->arena, model, &draws,
                                                         &settings->request.sampler, status));
    return ready ? model : NULL;
}

static struct model *begin(struct tool *tool, struct settings *settings, enum plan_kind plan)
{
    const struct sample_method *method = settings->request.method;
    struct model_request request;
    settings->model.priors_only = method && method->priors_only;
    struct table *table = settings->table = request_from_tool(tool, &settings->model, &request);
    request.plan = plan;
    struct model *model = table ? model_new(tool->arena, &request, &tool->status) : NULL;
    if (model)
        model_record_source(table, model, settings->model.embed_data, settings->request.source);
    return model;
}

static bool run(struct tool *tool, struct settings *settings)
{
    struct sample_request *request = &settings->request;
    bool resuming = !tool->operands.count && !settings->model.file && !isatty(STDIN_FILENO);
    if (settings->data && !resuming)
        return MISUSE(&tool->status,
                      "--data is for continuing draws\ngive the data after the model");
    struct model *model;
    if (!check_idle(tool, settings) || !sample_settle(tool, request) ||
        !(request->model = model =
              (resuming ? resume : begin)(tool, settings, sample_plan(request))))
        return false;
    if (request->prior_only && !model_prepare_prior(model, &tool->status))
        return false;
    if (!request->method || !request->method->rebuilds) {
        table_free(settings->table);
        settings->table = NULL;
    }
    request->table = settings->table;
    if (request->temperature &&
        !(request->model = model_temper(tool->arena, model, request->tempering,
                                        request->temperature, &tool->status)))
        return false;
    return (request->prior_only || starts_choose(tool->arena, request->model, &settings->init,
                                                 &request->sampler, &tool->status)) &&
           sample_write(tool, request);
}

int main(int argc, char **argv)
{
    struct settings settings = {.request = sample_defaults()};
    struct sampler_options *sampler = &settings.request.sampler;
    struct population_options *population = &settings.request.population;
    const struct flag flags[] = {
        MODEL_FLAGS(&settings.model),
        DATA_FLAG(&settings.data),
        PRIOR_ONLY_FLAG(&settings.request),
        {"method", 'm', "NAME", "of sampling (default: nuts)", flag_sample_method,
         &settings.request.method},
        CHAIN_FLAGS(&settings.request),
        {"draws", 'n', "N", "draws from each chain (default: 1000)", flag_positive,
         &sampler->n_draws},
        {"thin", 0, "N", "iterations for each draw (default: 1)", flag_positive, &sampler->thin},
        {"warmup", 0, "N", "iterations of tuning (default: as many as it takes)", flag_count,
         &sampler->warmup.iterations},
        {"init", 0, "START",
         "NAME=VALUE, a file of draws, or a factor for the\nspread of the random starts", flag_list,
         &settings.init},
        {"adapt-delta", 0, "P", "least mean acceptance (default: 0.8)", flag_real,
         &sampler->warmup.adapt_delta},
        {"max-depth", 0, "N", "most doublings of a path (default: 10)", flag_positive,
         &sampler->max_depth},
        {"metric", 0, "KIND", "auto, diag, dense or low-rank", flag_metric,
         &sampler->warmup.metric},
        {"step", 0, "H", "fix the step, in posterior sds or in units of --scale", flag_real,
         &sampler->tuning.step},
        {"scale", 0, "[NAME=]SD", "fix the scales, in the variables' own units", flag_list,
         &settings.request.scales},
        {"leaps", 0, "N", "hmc: fix the leaps in a path", flag_positive,
         &sampler->tuning.n_leapfrogs},
        {"batch", 0, "ROWS", "sgld, subsample: rows that a step sees", flag_positive,
         &sampler->tuning.batch},
        {"decay", 0, "POWER", "sgld: let the step decrease (default: 0)", flag_real,
         &sampler->tuning.decay},
        {"no-control", 0, NULL, "sgld: do without control variates", flag_switch,
         &settings.request.no_control},
        {"proposal", 0, "KIND", "prior, fitted or auto: where points come from", flag_proposal,
         &population->proposal},
        {"kernel", 0, "NAME", "smc, ais: hmc, mala, metropolis or slice", flag_kernel,
         &population->kernel},
        {"moves", 0, "N", "smc, ais: moves at each temperature", flag_positive,
         &population->n_moves},
        {"refine", 0, "N", "ais: temperatures for each of smc's", flag_positive,
         &population->refinement},
        {"particles", 0, "N", "particle: the size of the filter", flag_positive,
         &population->n_particles},
        {"simulator", 0, "COMMAND", "abc: a filter from parameters to summaries", flag_text,
         &population->simulator},
        {"observed", 0, "FILE", "abc: the summaries of the data", flag_text, &population->observed},
        {"simulations", 0, "N", "abc: in each round (default: 25 a draw)", flag_positive,
         &population->n_simulations},
        {"rounds", 0, "N", "abc: rounds (default: 4)", flag_positive, &population->n_rounds},
        {"temperature", 0, "T", "raise the likelihood to the power 1/T", flag_temperature,
         &settings.request.temperature},
        {"temper", 0, "PART", "likelihood, or the whole posterior", flag_temper,
         &settings.request.tempering},
        SEED_FLAG(&settings.request.seed),
        THREADS_FLAG(&sampler->threads),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &settings);
    table_free(settings.table);
    return tool_finish(&tool);
}
