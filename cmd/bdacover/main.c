#include "bdacover/tables.h"
#include "cli/flags.h"
#include "io/number.h"

static const struct manual manual = {
    .name = "bdacover",
    .usage = "binomial|poisson|difference -n N [OPTION...]",
    .summary = "Exact coverage and expected width of intervals for a proportion, a Poisson rate,\n"
               "or the difference of two proportions: the mean, the worst case and where it falls.",
    .details =
        "Methods:\n"
        "  binomial    wald wilson agresti-coull clopper-pearson mid-p PRIOR\n"
        "  poisson     wald score garwood mid-p PRIOR\n"
        "  difference  wald newcombe agresti-caffo jeffreys\n"
        "PRIOR is jeffreys, uniform, beta(A,B) or gamma(SHAPE,RATE), for the central interval.\n"
        "hpd-PRIOR is the shortest one; pinned-PRIOR reaches 0 at k = 0, and 1 at k = n.\n"
        "A list of numbers may hold LO:HI, in steps of one, and LO:HI:COUNT.",
    .examples = "bdacover binomial -n 30\n"
                "bdacover binomial -n 30 -k 4 -m 'wilson,hpd-beta(2,8)'\n"
                "bdacover binomial -n 10:100 --at 0.2 -m wald\n"
                "bdacover binomial -m wilson --want 'mean_width <= 0.1'\n"
                "bdacover poisson --range 1:20 --side upper\n"
                "bdacover difference -n 10 --second 15",
};

struct settings {
    struct cover_query query;
    struct strings methods;
    struct points counts;
    const char *want;
    enum report_format format;
};

static bool flag_side(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, (const char *[]){"both", "lower", "upper", NULL});
    *(enum cover_side *)target = choice;
    return choice >= 0;
}

static bool settle(struct tool *tool, struct settings *settings)
{
    struct cover_query *query = &settings->query;
    int model = operand_choose(tool, (const char *[]){"binomial", "poisson", "difference", NULL});
    const struct idle_rule rules[] = {
        {"second,baseline", model != COVER_DIFFERENCE, "with one sample"},
        {"range,grid,at,curve,baseline,want", settings->counts.count, "with --count"},
        {"curve", settings->want, "with --want"},
    };
    if (model < 0 || !tool_refuse_idle(tool, LENGTH(rules), rules))
        return false;
    query->study.model = model;

    if (!query->sizes.count && !settings->want) {
        if (model != COVER_POISSON)
            return tool_usage(tool, "give the number of trials with -n");
        *PUSH(tool->arena, query->sizes.values, query->sizes.count) = 1;
    }
    if (!settings->methods.count)
        strings_add(tool->arena, &settings->methods, cover_usual_methods(model));
    query->methods = lists_split(tool->arena, &settings->methods);
    struct interval space = study_space(&query->study);
    return region_settle(tool->arena, &query->region, space,
                         model == COVER_POISSON ? USUAL_RATES : space, &tool->status);
}

static bool run(struct tool *tool, const struct settings *settings)
{
    const struct cover_query *query = &settings->query;
    struct report report = {.arena = tool->arena};
    struct status *status = &tool->status;
    bool done = settings->counts.count ? cover_intervals(query, settings->counts, &report, status)
                : settings->want       ? cover_least_sizes(query, settings->want, &report, status)
                                       : cover_table(query, &report, status);
    if (done)
        report_write(&report, settings->format, tool->out);
    return done;
}

int main(int argc, char **argv)
{
    struct settings settings = {.query.study = {.n2 = NAN, .baseline = NAN, .level = 0.95}};
    struct coverage_study *study = &settings.query.study;
    const struct flag flags[] = {
        {"size", 'n', "LIST", "trials, or Poisson exposure (default: 1)", flag_points,
         &settings.query.sizes},
        {"method", 'm', "LIST", "the intervals to compare", flag_list, &settings.methods},
        {"level", 0, "P", "the nominal coverage (default: 0.95)", flag_real, &study->level},
        {"side", 0, "SIDE", "both, or only a lower or an upper limit", flag_side, &study->side},
        {"count", 'k', "LIST", "show the interval for each observed count", flag_points,
         &settings.counts},
        REGION_FLAGS(&settings.query.region),
        {"want", 0, "CONDITION",
         "find the least n from which this holds of\nmean_coverage, min_coverage and mean_width",
         flag_text, &settings.want},
        {"second", 0, "N", "trials in the second group (default: as in the first)", flag_real,
         &study->n2},
        {"baseline", 0, "P", "the second group's proportion (default: any)", flag_real,
         &study->baseline},
        FORMAT_FLAG(&settings.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv) && settle(&tool, &settings))
        run(&tool, &settings);
    return tool_finish(&tool);
}
