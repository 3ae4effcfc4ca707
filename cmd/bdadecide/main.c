#include "bdadecide/continuous.h"
#include "bdadecide/evsi.h"
#include "bdadecide/law.h"
#include "bdadecide/states.h"
#include "cli/flags.h"
#include "io/number.h"
#include "io/selection.h"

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
    struct evsi evsi;
    struct points chances;
    const char *given, *table;
    double abstain;
    bool evpi, thresholds, partial;
    enum report_format format;
};

enum decision { DECISION_CONTINUOUS, DECISION_NAMED, DECISION_TABLE };

static bool check_options(struct tool *tool, const struct settings *s, enum decision decision)
{
    bool table = decision == DECISION_TABLE;
    const char *unread = s->given           ? "with --given"
                         : s->thresholds    ? "with --thresholds"
                         : s->chances.count ? "with --probability"
                                            : NULL;
    const struct idle_rule rules[] = {
        {"size,cost,policy", !s->evsi.law, "without --sample"},
        {"cost", s->evsi.policy, "with --policy"},
        {"abstain,evpi,sample", decision == DECISION_CONTINUOUS, "without named actions"},
        {"variables,action,range", decision == DECISION_NAMED, "with named actions"},
        {"given,variables,action,range,sample", table, "with a table of losses"},
        {"probability,thresholds,column", !table, "without a table of losses"},
        {"loss,utility", s->table, "with --table"},
        {"evpi", s->evsi.law, "with --sample"},
        {"evpi", table && !s->chances.count, "without --probability"},
        {"probability", s->thresholds, "with --thresholds"},
        {"partial,column", unread, unread},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules))
        return false;
    if (unread)
        return !tool->operands.count || MISUSE(&tool->status, "no file is read %s", unread);
    return tool_has_input(tool, tool->operands.count ? tool->operands.items[0] : NULL);
}

static bool decide_by_table(struct tool *tool, const struct settings *s, struct report *report)
{
    struct status *status = &tool->status;
    struct states states = {.choice.sense = s->aim.sense};
    if (!(s->table ? states_read(tool->arena, s->table, &states, status)
                   : choice_parse(tool->arena, NULL, false, &s->texts, &states.choice, status)) ||
        !choice_finish(tool->arena, &states.choice, s->abstain, status))
        return false;
    bool binary = states.choice.n_scenarios == 2;
    if (s->thresholds && !binary)
        return MISUSE(status, "thresholds need a table with two states");
    struct strings columns = lists_split(tool->arena, &s->columns);
    if (!s->thresholds && !s->chances.count)
        return states_by_row(&states, &tool->operands, &columns, s->partial, report, status);

    struct scenarios scenarios;
    if (!s->thresholds && !states_scenarios(tool->arena, &states, s->chances, &scenarios, status))
        return false;
    if (s->evpi)
        choice_evpi_table(&states.choice, &scenarios, report);
    else
        choice_table(&states.choice, s->thresholds ? NULL : &scenarios, binary, report, status);
    return true;
}

static bool decide_among(struct tool *tool, const struct settings *s, struct scenarios *scenarios,
                         struct report *report)
{
    struct choice choice = {.sense = s->aim.sense};
    if (!choice_parse(tool->arena, scenarios, !s->evsi.law, &s->texts, &choice, &tool->status) ||
        !choice_finish(tool->arena, &choice, s->abstain, &tool->status))
        return false;
    if (s->evsi.law)
        return evsi_table(&s->evsi, &choice, scenarios, report, &tool->status);
    if (s->evpi)
        choice_evpi_table(&choice, scenarios, report);
    else
        choice_table(&choice, scenarios, false, report, &tool->status);
    return true;
}

static bool decide(struct tool *tool, struct settings *s, struct report *report)
{
    struct status *status = &tool->status;
    if (s->losses.count && s->utilities.count)
        return MISUSE(status, "give losses or utilities, not both");
    s->aim.sense = s->utilities.count ? SENSE_UTILITY : SENSE_LOSS;
    s->texts = choice_split(tool->arena, s->utilities.count ? &s->utilities : &s->losses);
    s->aim.text = s->texts.count ? s->texts.items[0] : "squared";
    const char *right = choice_right_side(s->aim.text);
    enum decision decision = s->table || (right && *right == '[') ? DECISION_TABLE
                             : right || s->texts.count > 1        ? DECISION_NAMED
                                                                  : DECISION_CONTINUOUS;
    if (!check_options(tool, s, decision))
        return false;
    if (decision == DECISION_TABLE)
        return decide_by_table(tool, s, report);

    struct scenarios scenarios;
    struct draws_options options = {.partial = s->partial};
    if (!(s->given ? scenarios_from_law(tool->arena, s->given, &scenarios, status)
                   : scenarios_read(tool->arena, &tool->operands, &options, &scenarios, status)))
        return false;
    return decision == DECISION_NAMED ? decide_among(tool, s, &scenarios, report)
                                      : continuous_table(&s->aim, &scenarios, report, status);
}

int main(int argc, char **argv)
{
    struct settings settings = {.abstain = NAN};
    struct evsi *evsi = &settings.evsi;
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
         &evsi->law},
        {"size", 'n', "LIST", "the values of n, such as 10,20 or 1:100", flag_points, &evsi->sizes},
        {"cost", 0, "EXPRESSION", "of the sample, in n", flag_text, &evsi->cost},
        {"policy", 0, NULL, "show the best action after each outcome", flag_switch, &evsi->policy},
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
        struct report report = {tool.arena, .exact = !report_rounds(settings.format, tool.out)};
        if (decide(&tool, &settings, &report))
            report_write(&report, settings.format, tool.out);
    }
    return tool_finish(&tool);
}
