#include "bdarisk/tables.h"
#include "cli/flags.h"
#include "io/number.h"

static const struct manual manual = {
    .name = "bdarisk",
    .usage = "binomial|poisson|normal [-n N] [OPTION...]",
    .summary = "Exact risk of rules that estimate a proportion, a Poisson rate or a normal mean:\n"
               "the worst case, the Bayes risk, and which rules dominate which.",
    .details =
        "Estimators: mle bayes minimax james-stein positive-part; a prior, for its Bayes rule;\n"
        "  or an expression in n and the count k, or the mean x. With --dim above 1, the\n"
        "  expression is in the squared length S, and gives the factor that multiplies x.\n"
        "Priors: uniform jeffreys beta(A,B) gamma(SHAPE,RATE) normal(MU,SD)\n"
        "  The defaults are beta(1,1), gamma(1,1) and normal(0,1).\n"
        "Losses: squared absolute weighted zero_one(TOLERANCE), or an expression in\n"
        "  theta and the estimate a.",
    .examples = "bdarisk binomial -n 16\n"
                "bdarisk binomial -n 16 -e 'mle,jeffreys,(k + 2) / (n + 4)' --loss absolute\n"
                "bdarisk poisson -n 5 --prior 'gamma(2, 1)' --range 0:10 --curve\n"
                "bdarisk normal --dim 10 --at 0,2,5",
};

struct settings {
    struct problem problem;
    struct strings rules;
    const char *prior, *loss;
    struct region region;
    enum report_format format;
};

static bool settle(struct tool *tool, struct settings *settings)
{
    struct problem *problem = &settings->problem;
    int model = operand_choose(tool, (const char *[]){"binomial", "poisson", "normal", NULL});
    const struct idle_rule of_normal = {"dim,sd", model != RISK_NORMAL, "with counts"};
    if (model < 0 || !tool_refuse_idle(tool, 1, &of_normal))
        return false;
    if (model == RISK_BINOMIAL && !tool_was_given(tool, "size"))
        return tool_usage(tool, "give the number of trials with -n");
    problem->model = model;
    if (!problem_prepare(tool->arena, problem, settings->prior, settings->loss, &tool->status) ||
        !region_settle(tool->arena, &settings->region, problem_space(problem),
                       risk_usual_range(problem), &tool->status))
        return false;

    if (!settings->rules.count)
        strings_add(tool->arena, &settings->rules,
                    problem_usual_rules(problem, settings->prior != NULL));
    settings->rules = lists_split(tool->arena, &settings->rules);
    const struct idle_rule of_bayes = {
        "prior", settings->region.curve && strings_find(&settings->rules, "bayes") < 0,
        "on curves without the estimator bayes"};
    return tool_refuse_idle(tool, 1, &of_bayes);
}

static bool run(struct tool *tool, const struct settings *settings)
{
    const struct region *region = &settings->region;
    struct report report = {.arena = tool->arena};
    if (!risk_table(&settings->problem, &settings->rules, region, &report, &tool->status))
        return false;
    if (settings->problem.model != RISK_BINOMIAL && !region->points.count &&
        !tool_was_given(tool, "range"))
        note(&tool->status, "max_risk and dominated_by are for theta from %g to %g; see --range",
             region->range.lower, region->range.upper);
    report_write(&report, settings->format, tool->out);
    return true;
}

int main(int argc, char **argv)
{
    struct settings settings = {.problem = {.n = 1, .sd = 1, .dim = 1}, .loss = "squared"};
    struct problem *problem = &settings.problem;
    const struct flag flags[] = {
        {"size", 'n', "N", "trials; or exposure or observations (default: 1)", flag_real,
         &problem->n},
        {"estimator", 'e', "LIST", "the rules to compare", flag_list, &settings.rules},
        {"prior", 'p', "PRIOR", "for the Bayes risk, and the estimator bayes", flag_text,
         &settings.prior},
        {"loss", 'l', "LOSS", "the loss (default: squared)", flag_text, &settings.loss},
        REGION_FLAGS(&settings.region),
        {"dim", 0, "D", "dimensions of a normal mean, whose length is theta", flag_positive,
         &problem->dim},
        {"sd", 0, "SD", "of one normal observation (default: 1)", flag_real, &problem->sd},
        FORMAT_FLAG(&settings.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv) && settle(&tool, &settings))
        run(&tool, &settings);
    return tool_finish(&tool);
}
