#include "bdacalibrate/calibrate.h"
#include "cli/sample.h"
#include "io/number.h"
#include "io/selection.h"
#include "model/stored-fit.h"

#include <unistd.h>

enum { DEFAULT_REPLICATES = 1000, DEFAULT_DRAWS = 1000 };

static const struct manual manual = {
    .name = "bdacalibrate",
    .usage = "[OPTION...] MODEL [DATA]\n[OPTION...] --model FILE [DATA]\n[OPTION...] < DRAWS",
    .summary =
        "Simulate new responses for the rows of the data, fit them, and count. With parameters\n"
        "from the prior, test whether the posteriors are calibrated. With --truth, measure\n"
        "coverage, bias and risk. With no model, take that of some draws.",
    .examples =
        "bdacalibrate -r 100 -m exact -v y=0 -v n=20 'y ~ binomial(n, p); p ~ beta(2, 2)'\n"
        "bdacalibrate -r 40 -n 200 --pointwise 'weight ~ 1' plants.csv | bdaplot-ascii\n"
        "bdacalibrate -r 50 -m map --truth 'b_*=5,sigma=1' --sizes 5,80 'weight ~ 1' plants.csv",
};

struct settings {
    struct model_options model;
    struct study study;
    const char *data;
    bool pointwise, check;
    enum report_format format;
};

/* False if neither bdafit nor bdasample has it. */
static bool find_method(struct study *study, const char *name)
{
    for (const struct fit_method *method = fit_methods; method->name; method++)
        if (text_equal(method->name, name))
            study->fit_method = method;
    study->sample.method = study->fit_method ? NULL : sample_method_named(name);
    return study->fit_method || study->sample.method;
}

static bool flag_method(struct tool *tool, const char *text, void *target)
{
    struct strings names = {0};
    for (const struct sample_method *method = sample_methods; method->name; method++)
        strings_add(tool->arena, &names, method->name);
    for (const struct fit_method *method = fit_methods; method->name; method++)
        strings_add(tool->arena, &names, method->name);
    strings_add(tool->arena, &names, NULL);
    return tool_choose(tool, text, names.items) >= 0 && find_method(target, text);
}

static bool flag_generate(struct tool *tool, const char *text, void *target)
{
    struct statements *statements = target;
    return parse_statements(tool->arena, NULL, text, NULL, statements, &tool->status) &&
           (statements->count || MISUSE(&tool->status, "there is no statement"));
}

static bool flag_sizes(struct tool *tool, const char *text, void *target)
{
    struct study *study = target;
    struct strings items = text_split(tool->arena, *text ? text : ",", ',');
    for (size_t i = 0; i < items.count; i++) {
        size_t *size = PUSH(tool->arena, study->sizes, study->n_sizes);
        if (!flag_positive(tool, items.items[i], size))
            return false;
        if (*size > STUDY_MOST_ROWS || study->n_sizes > STUDY_MOST_SIZES)
            return MISUSE(&tool->status, "the limits are %d sizes, and %d rows", STUDY_MOST_SIZES,
                          STUDY_MOST_ROWS);
        if (i && *size <= size[-1])
            return MISUSE(&tool->status, "the sizes must increase");
    }
    return true;
}

static bool flag_estimate(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, (const char *const[]){"mean", "median", NULL});
    *(bool *)target = choice == 1;
    return choice >= 0;
}

static bool fit_takes(struct arena *arena, const struct fit_method *method, const char *option)
{
    struct strings taken = text_split(arena, method ? method->options : "", ',');
    return strings_find(&taken, option) >= 0;
}

static bool check_settings(struct tool *tool, struct settings *s)
{
    struct study *study = &s->study;
    struct sampler_options *sampler = &study->sample.sampler;
    const struct fit_method *fit = study->fit_method;
    const char *by_method = "with this method";
    const struct idle_rule rules[] = {
        {"embed-data", true, "here, since no draws are written"},
        {"chains", fit, by_method},
        {"warmup", fit, by_method},
        {"thin", fit, by_method},
        {"adapt-delta", fit, by_method},
        {"step", fit, by_method},
        {"draws", fit && !fit_takes(tool->arena, fit, "draws"), by_method},
        {"no-correct", !fit_takes(tool->arena, fit, "no-correct"), by_method},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules) || !sample_settle(tool, &study->sample) ||
        !(fit || sample_check_options(tool, study->sample.method)))
        return false;
    if (study->sample.method && study->sample.method->priors_only)
        return MISUSE(&tool->status, "-m %s has no likelihood to simulate data from",
                      study->sample.method->name);
    if (!(study->level > 0 && study->level < 1))
        return MISUSE(&tool->status, "--level must be between 0 and 1");
    if (study->n_replicates < 2 || sampler->n_draws < 2 || sampler->n_draws > FIT_MOST_DRAWS)
        return MISUSE(&tool->status, "there must be at least 2 replicates, of 2 to %d draws",
                      FIT_MOST_DRAWS);
    if (shards_are_used(&study->shards) && !tool_was_given(tool, "seed"))
        return MISUSE(&tool->status, "the shards of a run and their merge need one --seed");
    study->fit.n_draws = sampler->n_draws;
    return true;
}

/* The model of the draws on standard input, and their method unless another was named. */
static struct table *recall_study(struct tool *tool, struct settings *s)
{
    struct draws draws;
    struct stored_fit stored_fit = {.data_path = s->data};
    struct study *study = &s->study;
    const struct model *model = NULL;
    if (!recall_from_tool(&stored_fit, tool, SAMPLED_ANY & ~SAMPLED_TEMPERED, &draws) ||
        !(model = stored_fit_rebuild(&stored_fit, PLAN_COLLAPSED, &tool->status)) ||
        !stored_fit_request(&stored_fit, &study->request, &tool->status)) {
        stored_fit_close(&stored_fit);
        return NULL;
    }
    study->request.table = stored_fit.table;
    study->request.shown = true;
    const char *method = header_get(&draws.header, "method");
    if (method && !tool_was_given(tool, "method") && !model->methods->sample &&
        find_method(study, method))
        study->fit.raw |= stored_fit.sampled == SAMPLED_APPROXIMATION;
    return stored_fit.table;
}

static void report_study(struct tool *tool, const struct settings *s,
                         const struct experiment *experiments)
{
    struct report summary = {.arena = tool->arena}, replicates = summary;
    const char *objection = study_report(&s->study, experiments, &summary);
    if (s->pointwise)
        study_report_replicates(&s->study, experiments, &replicates);
    report_write(s->pointwise ? &replicates : &summary, s->format, tool->out);
    if (s->check && objection)
        status_set(&tool->status, STATUS_CHECK_FAILED, "%s", objection);
}

static void run(struct tool *tool, struct settings *s)
{
    struct study *study = &s->study;
    bool recalling = !tool->operands.count && !s->model.file && !isatty(STDIN_FILENO);
    if (s->data && !recalling) {
        status_set(&tool->status, STATUS_USAGE,
                   "--data is for draws\ngive the data after the model");
        return;
    }
    struct table *table =
        recalling ? recall_study(tool, s) : request_from_tool(tool, &s->model, &study->request);
    if (table && check_settings(tool, s) && shards_from_tool(&study->shards, tool, 1)) {
        const struct experiment *experiments = study_run(tool->arena, study, &tool->status);
        if (experiments)
            report_study(tool, s, experiments);
    }
    table_free(table);
}

int main(int argc, char **argv)
{
    struct settings s = {.study = {.n_replicates = DEFAULT_REPLICATES,
                                   .fit = fit_defaults(),
                                   .sample.sampler = sampler_defaults(),
                                   .level = 0.9,
                                   .seed = tool_random_seed()}};
    struct study *study = &s.study;
    struct generating *generating = &study->generating;
    struct sampler_options *sampler = &study->sample.sampler;
    sampler->n_chains = 1;
    sampler->n_draws = DEFAULT_DRAWS;
    const struct flag flags[] = {
        MODEL_FLAGS(&s.model),
        DATA_FLAG(&s.data),
        {"replicates", 'r', "N", "data sets of each size (default: 1000)", flag_positive,
         &study->n_replicates},
        {"truth", 0, "LIST", "fix true values, such as 'b_*=0,sigma=2'", flag_list,
         &generating->truths},
        {"sizes", 0, "LIST", "numbers of rows, taken or repeated from the data", flag_sizes, study},
        {"generate", 0, "MODEL", "simulate from another model, or with other priors", flag_generate,
         &generating->statements},
        {"generate-family", 0, "NAME", "simulate from another family", flag_text,
         &generating->family},
        {"generate-link", 0, "NAME", "or with another link", flag_text, &generating->link},
        {"method", 'm', "NAME", "any of bdasample's or bdafit's (default: nuts)", flag_method,
         study},
        {"no-correct", 0, NULL, "judge the raw approximation", flag_switch, &study->fit.raw},
        {"draws", 'n', "N", "draws of each refit, or chain (default: 1000)", flag_positive,
         &sampler->n_draws},
        {"chains", 'c', "N", "chains of each refit (default: 1)", flag_positive,
         &sampler->n_chains},
        {"warmup", 0, "N", "as for bdasample", flag_count, &sampler->warmup.iterations},
        {"thin", 0, "N", "likewise", flag_positive, &sampler->thin},
        {"adapt-delta", 0, "P", "likewise", flag_real, &sampler->warmup.adapt_delta},
        {"step", 0, "H", "likewise", flag_real, &sampler->tuning.step},
        {"level", 0, "P", "of the central intervals (default: 0.9)", flag_real, &study->level},
        {"estimate", 0, "KIND", "mean (default) or median", flag_estimate, &study->by_median},
        VARIABLES_FLAG(&study->variables),
        {"pointwise", 0, NULL, "show each replicate, with its rank, for bdaplot", flag_switch,
         &s.pointwise},
        {"check", 0, NULL, "exit with status 3 if any line has a diagnosis", flag_switch, &s.check},
        SHARD_FLAGS(&study->shards),
        SEED_FLAG(&study->seed),
        THREADS_FLAG(&study->threads),
        FORMAT_FLAG(&s.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    return tool_finish(&tool);
}
