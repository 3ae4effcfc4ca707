#include "io/number.h"
#include "io/selection.h"
#include "post/decide/continuous.h"
#include "post/decide/states.h"
#include "post/decide/survey.h"

static const struct manual manual = {
    .name = "bdadecide",
    .usage = "[-l LOSS | -u UTILITY] [OPTION...] [DRAWS...]\n"
             "-l|-u 'NAME = EXPRESSION; ...' [--evpi | --sample LAW] [DRAWS...]\n"
             "-l|-u 'NAME = [X, Y, ...]; ...' | --table FILE [-P LIST | PREDICTIONS]",
    .summary = "Bayes decisions: estimates and continuous actions, a choice among named actions,\n"
               "the value of more information, and actions from a loss table, row by row.",
    .details = "LOSS is squared (the default), absolute, quantile(P), weighted(EXPRESSION), or an\n"
               "expression in the action a and the variables, where theta stands for each in turn.",
    .examples = "bdasample 'weight ~ group' plants.csv > fit.draws\n"
                "bdadecide -l 'quantile(0.9)' -V 'b_*' fit.draws\n"
                "bdadecide -u 'treat = 10 * b_group[trt2] - 3; wait = 0' fit.draws\n"
                "bdadecide --given 'p ~ beta(2, 3)' -u 'go = 100 * p - 45; stop = 0' \\\n"
                "    --sample 'binomial(n, p)' -n 10:50:5 --cost '0.05 * n'\n"
                "bdadecide -l 'flag = [1, 0]; pass = [0, 20]' --abstain 0.5 -P 0.15",
};

struct settings {
    struct strings losses, utilities, columns;
    struct strings texts; /* of whichever were given, one statement each */
    struct aim aim;
    struct survey survey;
    struct points chances;
    const char *given, *table;
    double abstain;
    bool evpi, thresholds, partial;
    enum report_format format;
};

static const char *first_operand(const struct tool *tool)
{
    return tool->operands.count ? tool->operands.items[0] : NULL;
}

static bool reads_nothing(struct tool *tool, const char *reason)
{
    return options_unused(tool, "partial,column", reason) &&
           (!tool->operands.count || MISUSE(&tool->status, "no file is read %s", reason));
}

static bool decide_by_table(struct tool *tool, const struct settings *settings,
                            struct report *report)
{
    struct status *status = &tool->status;
    struct states states = {.choice.sense = settings->aim.sense};
    if (!options_unused(tool, "given,variables,action,range,sample", "with a table of losses") ||
        (settings->table && !options_unused(tool, "loss,utility", "with --table")) ||
        (!settings->chances.count && !options_unused(tool, "evpi", "without --probability")) ||
        !(settings->table
              ? states_read(tool->arena, settings->table, &states, status)
              : choice_parse(tool->arena, NULL, &settings->texts, &states.choice, status)) ||
        !choice_finish(tool->arena, &states.choice, settings->abstain, status))
        return false;
    if (settings->thresholds) {
        if (states.choice.n_worlds != 2)
            return MISUSE(status, "thresholds need a table with two states");
        choice_table(&states.choice, NULL, true, report, status);
        return reads_nothing(tool, "with --thresholds") &&
               options_unused(tool, "probability", "with --thresholds");
    }
    struct strings columns = lists_split(tool->arena, &settings->columns);
    if (!settings->chances.count)
        return tool_has_input(tool, first_operand(tool)) &&
               states_by_row(&states, &tool->operands, &columns, settings->partial, report, status);

    struct worlds worlds;
    if (!reads_nothing(tool, "with --probability") ||
        !states_worlds(tool->arena, &states, settings->chances, &worlds, status))
        return false;
    if (settings->evpi)
        choice_evpi_table(&states.choice, &worlds, report);
    else
        choice_table(&states.choice, &worlds, states.choice.n_worlds == 2, report, status);
    return true;
}

static bool find_worlds(struct tool *tool, const struct settings *settings, struct worlds *worlds)
{
    if (!options_unused(tool, "probability,thresholds,column", "without a table of losses"))
        return false;
    if (settings->given)
        return reads_nothing(tool, "with --given") &&
               worlds_from_law(tool->arena, settings->given, worlds, &tool->status);
    return tool_has_input(tool, first_operand(tool)) &&
           worlds_read(tool->arena, &tool->operands,
                       &(struct draws_options){.partial = settings->partial}, worlds,
                       &tool->status);
}

static bool decide_among(struct tool *tool, const struct settings *settings, struct report *report)
{
    struct worlds worlds;
    struct choice choice = {.sense = settings->aim.sense};
    if (!options_unused(tool, "variables,action,range", "with named actions") ||
        (settings->survey.law && !options_unused(tool, "evpi", "with --sample")) ||
        !find_worlds(tool, settings, &worlds) ||
        !choice_parse(tool->arena, &worlds, &settings->texts, &choice, &tool->status) ||
        !choice_finish(tool->arena, &choice, settings->abstain, &tool->status))
        return false;
    if (settings->survey.law)
        return survey_table(&settings->survey, &choice, &worlds, report, &tool->status);
    if (settings->evpi)
        choice_evpi_table(&choice, &worlds, report);
    else
        choice_table(&choice, &worlds, false, report, &tool->status);
    return true;
}

static bool decide(struct tool *tool, struct settings *settings, struct report *report)
{
    if (settings->losses.count && settings->utilities.count)
        return MISUSE(&tool->status, "give losses or utilities, not both");
    if ((!settings->survey.law && !options_unused(tool, "size,cost,policy", "without --sample")) ||
        (settings->survey.policy && !options_unused(tool, "cost", "with --policy")))
        return false;
    settings->aim.sense = settings->utilities.count ? SENSE_UTILITY : SENSE_LOSS;
    settings->texts = choice_split(tool->arena, settings->utilities.count ? &settings->utilities
                                                                          : &settings->losses);
    settings->aim.text = settings->texts.count ? settings->texts.items[0] : "squared";

    const char *right = choice_right_side(settings->aim.text);
    if (settings->table || (right && *right == '['))
        return decide_by_table(tool, settings, report);
    if (right || settings->texts.count > 1)
        return decide_among(tool, settings, report);
    struct worlds worlds;
    return options_unused(tool, "abstain,evpi,sample", "without named actions") &&
           find_worlds(tool, settings, &worlds) &&
           continuous_table(&settings->aim, &worlds, report, &tool->status);
}

int main(int argc, char **argv)
{
    struct settings settings = {.abstain = NAN};
    struct survey *survey = &settings.survey;
    const struct flag flags[] = {
        {"loss", 'l', "LOSS", "what to minimise", flag_list, &settings.losses},
        {"utility", 'u', "UTILITY", "what to maximise", flag_list, &settings.utilities},
        {"given", 'g', "'NAME ~ LAW'", "decide under this distribution, not draws", flag_text,
         &settings.given},
        VARIABLES_FLAG(&settings.aim.variables),
        {"action", 0, "NAME", "the continuous action's name (default: a)", flag_text,
         &settings.aim.action},
        {"range", 0, "LO:HI", "its limits", flag_range, &settings.aim.range},
        {"abstain", 0, "X", "add an action with this sure loss or utility", flag_real,
         &settings.abstain},
        {"evpi", 0, NULL, "show the expected value of perfect information", flag_switch,
         &settings.evpi},
        {"sample", 0, "LAW", "show that of one observation, such as 'binomial(n, p)'", flag_text,
         &survey->law},
        {"size", 'n', "LIST", "the values of n, such as 10,20 or 1:100", flag_points,
         &survey->sizes},
        {"cost", 0, "EXPRESSION", "of the sample, in n", flag_text, &survey->cost},
        {"policy", 0, NULL, "show the best action after each outcome", flag_switch,
         &survey->policy},
        {"table", 't', "FILE", "losses: a row an action, and a column a state", flag_text,
         &settings.table},
        {"probability", 'P', "LIST", "of each state, or of the second of two", flag_points,
         &settings.chances},
        {"thresholds", 0, NULL, "show the probabilities at which each action is best", flag_switch,
         &settings.thresholds},
        {"column", 0, "LIST", "the input's columns of probabilities (default: mean)", flag_list,
         &settings.columns},
        PARTIAL_FLAG(&settings.partial),
        FORMAT_FLAG(&settings.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv)) {
        struct report report = {.arena = tool.arena};
        if (decide(&tool, &settings, &report))
            report_write(&report, settings.format, tool.out);
    }
    return tool_finish(&tool);
}
