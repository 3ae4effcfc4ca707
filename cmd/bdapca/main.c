#include "cli/sample.h"
#include "flow/refit.h"
#include "flow/stream.h"
#include "kinds/pca/pca.h"
#include "model/kinds.h"

#include <string.h>
#include <unistd.h>

static const struct manual manual = {
    .name = "bdapca",
    .usage = "[OPTION...] [COLUMNS] [DATA]",
    .summary = "Bayesian principal components of a list of columns, or of all that hold numbers.\n"
               "Writes draws of n_factors, sigma, variance[K], explained[K], mu[COLUMN] and\n"
               "loading[COLUMN,K]. Cells may be missing.",
    .examples = "bdapca --scale --omit Month,Day air.csv | bdadiag\n"
                "bdapca --scale -k 2 --scores Ozone,Solar,Wind,Temp < air.csv\n"
                "bdapca --scale --impute air.csv",
};

struct settings {
    struct sample_request request;
    struct table_options table;
    const char *omit;
    size_t n_factors, most_factors;
    bool scale, maximise, scores, impute, embed;
    enum report_format format;
};

static bool flag_method(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, (const char *const[]){"gibbs", "ml", NULL});
    *(bool *)target = choice == 1;
    return choice >= 0;
}

static bool check_settings(struct tool *tool, struct settings *s, const char *columns)
{
    bool table = s->scores || s->impute, fixed = tool_was_given(tool, "factors");
    const char *ml = "with -m ml";
    const struct idle_rule rules[] = {
        {"max-factors", fixed, "with --factors"},
        {"omit", columns, "with a list of columns"},
        {"impute", s->scores, "with --scores"},
        {"format", !table, "without --scores or --impute"},
        {"embed-data", table, "on a table"},
        {"chain", table, "on a table"},
        {"chains", s->maximise, ml},
        {"chain", s->maximise, ml},
        {"draws", s->maximise, ml},
        {"thin", s->maximise, ml},
        {"warmup", s->maximise, ml},
    };
    return tool_refuse_idle(tool, LENGTH(rules), rules) && sample_settle(tool, &s->request);
}

static struct strings model_settings(struct tool *tool, const struct settings *s,
                                     const char *columns)
{
    struct arena *arena = tool->arena;
    struct strings list = {0};
    kind_add_setting(arena, &list, "select", columns);
    kind_add_setting(arena, &list, "omit", s->omit);
    kind_add_setting(arena, &list, "factors",
                     tool_was_given(tool, "factors") ? text_format(arena, "%zu", s->n_factors)
                                                     : NULL);
    kind_add_count(arena, &list, "max-factors", s->most_factors);
    kind_add_setting(arena, &list, "scale", s->scale ? "yes" : NULL);
    kind_add_setting(arena, &list, "maximise", s->maximise ? "yes" : NULL);
    return list;
}

static const struct model *read_model(struct tool *tool, struct settings *s)
{
    const struct strings *operands = &tool->operands;
    const char *last = operands->count ? operands->items[operands->count - 1] : NULL;
    /* A list of columns has at least two. */
    bool has_path = last && (operands->count > 1 || !strchr(last, ',') || access(last, F_OK) == 0);
    const char *path = has_path ? last : NULL;
    const char *columns = operands->count > has_path ? operands->items[0] : NULL;
    if ((operands->count > 2 && !tool_usage(tool, "too many operands; join columns by commas")) ||
        !check_settings(tool, s, columns) || !tool_has_input(tool, path))
        return NULL;
    struct table *table = table_read(path, &s->table, &tool->status);
    struct model_request request = {
        .kind = "pca", .settings = model_settings(tool, s, columns), .table = table, .shown = true};
    const struct model *model = table ? model_new(tool->arena, &request, &tool->status) : NULL;
    if (model)
        model_record_source(table, model, s->embed, s->request.source);
    table_free(table);
    return model;
}

static bool write_table(struct tool *tool, struct settings *s)
{
    const struct model *model = s->request.model;
    struct refit fit;
    s->request.sampler.key = stream_key(model, "own", s->request.seed);
    if (!refit_run(tool->arena, model, &s->request.sampler, &fit, &tool->status))
        return false;
    if (fit.trouble)
        note(&tool->status, "do not rely on this table yet:\n%s", fit.trouble);
    struct report report = {.arena = tool->arena};
    (s->scores ? pca_report_scores : pca_report_cells)(model, fit.n_draws, fit.rows, &report);
    report_write(&report, s->format, tool->out);
    return true;
}

static bool run(struct tool *tool, struct settings *s)
{
    struct sample_request *request = &s->request;
    if (!(request->model = read_model(tool, s)))
        return false;
    if (!tool_was_given(tool, "draws"))
        pca_plan(request->model, &request->sampler);
    return s->scores || s->impute ? write_table(tool, s) : sample_write(tool, request);
}

int main(int argc, char **argv)
{
    struct settings s = {.request = sample_defaults()};
    struct sampler_options *sampler = &s.request.sampler;
    const struct flag flags[] = {
        {"omit", 0, "LIST", "use all columns but these", flag_text, &s.omit},
        {"scale", 0, NULL, "divide each column by its sd", flag_switch, &s.scale},
        {"factors", 'k', "K", "fix the number of factors (default: learn it)", flag_count,
         &s.n_factors},
        {"max-factors", 0, "K", "learn no more than this (default: 10 to 64, by the columns)",
         flag_positive, &s.most_factors},
        {"method", 'm', "NAME", "gibbs (default), or ml for probabilistic PCA in one row",
         flag_method, &s.maximise},
        {"scores", 0, NULL, "write a table of each row's scores instead", flag_switch, &s.scores},
        {"impute", 0, NULL, "write the data instead, with missing cells filled in", flag_switch,
         &s.impute},
        FORMAT_FLAG(&s.format),
        TABLE_FLAGS(&s.table),
        {"embed-data", 'E', NULL, "carry the columns used along with the draws", flag_switch,
         &s.embed},
        CHAIN_FLAGS(&s.request),
        {"draws", 'n', "N", "draws from each chain (default: 1000; fewer if they are wide)",
         flag_positive, &sampler->n_draws},
        {"thin", 0, "N", "iterations for each draw (default: 1)", flag_positive, &sampler->thin},
        {"warmup", 0, "N", "iterations to discard (default: 30)", flag_count,
         &sampler->warmup.iterations},
        SEED_FLAG(&s.request.seed),
        THREADS_FLAG(&sampler->threads),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    return tool_finish(&tool);
}
