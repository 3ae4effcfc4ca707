#include "bdafit/empirical-bayes.h"
#include "cli/menu.h"
#include "cli/model.h"
#include "io/number.h"

static const struct manual manual = {
    .name = "bdafit",
    .usage = "[OPTION...] MODEL [DATA]\n[OPTION...] --model FILE [DATA]",
    .summary = "Draw from a posterior, or summarise it, without Markov chains: exactly where that\n"
               "can be done, and otherwise by an approximation that is checked and corrected.\n"
               "For models, see bda-model(7).",
    .details = "Methods: exact grid map laplace pathfinder meanfield fullrank ep cavi bootstrap",
    .examples =
        "bdafit --summary -f bernoulli 'switched ~ dist + arsenic' wells.csv\n"
        "bdafit -m meanfield --no-correct -f bernoulli 'switched ~ dist' wells.csv | bdadiag\n"
        "bdafit --summary --maximize sigma 'weight ~ group' plants.csv",
};

struct settings {
    struct model_options model;
    struct fit_options fit;
    const struct fit_method *method;
    size_t n_percents;
    double *percents;
    enum report_format format;
};

static struct menu list_methods(struct tool *tool)
{
    struct menu menu = {0};
    for (const struct fit_method *method = fit_methods; method->name; method++)
        menu_add(tool, &menu, method->name, method->options);
    return menu;
}

static bool flag_method(struct tool *tool, const char *text, void *target)
{
    struct menu menu = list_methods(tool);
    int choice = menu_choose(tool, &menu, text);
    *(const struct fit_method **)target = choice < 0 ? NULL : &fit_methods[choice];
    return choice >= 0;
}

static bool flag_gradient(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, (const char *const[]){"reparam", "score", NULL});
    *(bool *)target = choice == 1;
    return choice >= 0;
}

static bool flag_maximize(struct tool *tool, const char *text, void *target)
{
    *(struct strings *)target = text_split(tool->arena, *text ? text : ",", ',');
    return true;
}

static bool flag_quantiles(struct tool *tool, const char *text, void *target)
{
    struct settings *settings = target;
    struct strings items = text_split(tool->arena, text, ',');
    for (size_t i = 0; i < items.count; i++) {
        double *percent = PUSH(tool->arena, settings->percents, settings->n_percents);
        if (!number_parse(items.items[i], percent) || *percent <= 0 || *percent >= 100)
            return MISUSE(&tool->status, "'%s' is not between 0 and 100", items.items[i]);
        bool repeated = *percent == 5 || *percent == 95; /* these are always there */
        for (const double *earlier = settings->percents; earlier < percent; earlier++)
            repeated |= *earlier == *percent;
        settings->n_percents -= repeated;
    }
    return true;
}

static bool check_settings(struct tool *tool, const struct settings *settings)
{
    struct status *status = &tool->status;
    const struct fit_options *fit = &settings->fit;
    if (!fit->summary && (tool_was_given(tool, "format") || tool_was_given(tool, "quantiles")))
        return MISUSE(status, "--format and --quantiles have an effect only with --summary");
    if (fit->summary && settings->model.embed_data)
        return MISUSE(status, "--embed-data has no effect with --summary");
    if (!(fit->df >= 1))
        return MISUSE(status, "--df must be at least 1");
    if (fit->by_score && fit->batch)
        return MISUSE(status, "--gradient score is too noisy for --batch");
    if (fit->n_draws > FIT_MOST_DRAWS || fit->n_paths > FIT_MOST_PATHS)
        return MISUSE(status, "the limits are %d draws and %d paths", FIT_MOST_DRAWS,
                      FIT_MOST_PATHS);
    struct menu menu = list_methods(tool);
    return menu_check_options(tool, &menu, settings->method ? settings->method->options : "draws");
}

static void run(struct tool *tool, const struct settings *settings, struct fit_job *job)
{
    struct status *status = &tool->status;
    struct fixed_values fixed = {0};
    struct header comments = {.arena = tool->arena};
    struct fit fit;
    const struct strings *names = &settings->model.deferred;
    if (names->count &&
        !empirical_maximize(job, settings->method, names, &fixed, &comments, status))
        return;
    if (!fit_run(job, settings->method, &fit, status))
        return;
    fit_review(&fit, status);
    if (settings->fit.summary) {
        struct report report =
            fit_report(job, &fit, &fixed, settings->n_percents, settings->percents);
        report_write(&report, settings->format, tool->out);
    } else {
        model_record_source(job->request.table, fit.model, settings->model.embed_data, &comments);
        fit_write(tool->out, job, &fit, &fixed, &comments, status);
    }
}

int main(int argc, char **argv)
{
    struct settings settings = {.fit = fit_defaults()};
    struct fit_options *fit = &settings.fit;
    fit->seed = tool_random_seed();
    const struct flag flags[] = {
        MODEL_FLAGS(&settings.model),
        {"method", 'm', "NAME", "of fitting (default: the cheapest that is right)", flag_method,
         &settings.method},
        {"draws", 'n', "N", "draws to make (default: 4000)", flag_positive, &fit->n_draws},
        {"summary", 0, NULL, "write a table of summaries instead of draws", flag_switch,
         &fit->summary},
        {"quantiles", 0, "LIST", "more percentages for it, such as 2.5,97.5", flag_quantiles,
         &settings},
        FORMAT_FLAG(&settings.format),
        {"maximize", 0, "NAMES", "fix these where the evidence is greatest", flag_maximize,
         &settings.model.deferred},
        {"no-correct", 0, NULL, "give the raw approximation", flag_switch, &fit->raw},
        {"points", 0, "N", "grid: points along each axis (default: enough)", flag_positive,
         &fit->n_points},
        {"df", 0, "NU", "laplace: use Student's t", flag_real, &fit->df},
        {"split", 0, NULL, "laplace: scale each side of the mode separately", flag_switch,
         &fit->split},
        {"paths", 0, "N", "pathfinder: paths to follow (default: 8)", flag_positive, &fit->n_paths},
        {"gradient", 0, "KIND", "meanfield, fullrank: reparam (default) or score", flag_gradient,
         &fit->by_score},
        {"batch", 0, "ROWS", "meanfield, fullrank: rows that each draw sees", flag_positive,
         &fit->batch},
        SEED_FLAG(&fit->seed),
        THREADS_FLAG(&fit->threads),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv) && check_settings(&tool, &settings)) {
        struct fit_job job = {.arena = tool.arena, .options = *fit};
        struct table *table = request_from_tool(&tool, &settings.model, &job.request);
        if (table) {
            run(&tool, &settings, &job);
            table_free(table);
        }
    }
    return tool_finish(&tool);
}
