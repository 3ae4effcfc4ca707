#include "bdadraws/edit.h"
#include "cli/flags.h"
#include "cli/tool.h"
#include "io/draws.h"
#include "io/selection.h"

static const struct manual manual = {
    .name = "bdadraws",
    .usage = "[OPTION...] [FILE...]\n"
             "--join [--as LIST] [OPTION...] FILE FILE...\n"
             "--pool [OPTION...] FILE FILE...",
    .summary = "Select, thin, join, reweight, resample and convert draws. The options apply in\n"
               "the order below, whatever order they are given in.",
    .examples = "bdasample 'weight ~ 1' plants.csv > a.draws\n"
                "bdasample 'weight ~ group' plants.csv > b.draws\n"
                "bdadraws --join --as a,b a.draws b.draws | bdacalc 'gap = sigma_a - sigma_b' |\n"
                "    bdadiag -V gap\n"
                "bdadraws --reweight 'normal_lpdf(sigma, 0.6, 0.2)' b.draws | bdadiag\n"
                "bdadraws -V 'b_*' --thin 10 --to long b.draws\n"
                "bdadraws --to cmdstan --output chain b.draws",
};

static bool flag_chains(struct tool *tool, const char *text, void *target)
{
    struct edit *edit = target;
    struct strings items = text_split(tool->arena, text, ',');
    for (size_t i = 0; i < items.count; i++)
        if (!flag_count(tool, items.items[i], PUSH(tool->arena, edit->chains, edit->n_chains)))
            return false;
    return true;
}

static bool flag_tags(struct tool *tool, const char *text, void *target)
{
    *(struct strings *)target = text_split(tool->arena, text, ',');
    return strings_find(target, "") < 0 || MISUSE(&tool->status, "a tag is empty");
}

static bool flag_form(struct tool *tool, const char *text, void *target)
{
    int form = tool_choose(tool, text, (const char *[]){"stream", "csv", "long", "cmdstan", NULL});
    *(enum export_form *)target = (enum export_form)form;
    return form >= 0;
}

static bool run(struct tool *tool, struct edit *edit)
{
    const struct idle_rule rules[] = {
        {"as", !edit->join, "without --join"},
        {"force", !edit->reweight, "without --reweight"},
        {"seed", !edit->resample, "without --resample"},
        {"output", edit->form != EXPORT_CMDSTAN, "without --to cmdstan"},
    };
    struct status *status = &tool->status;
    if (!tool_refuse_idle(tool, LENGTH(rules), rules))
        return false;
    if (edit->resample > INT32_MAX)
        return MISUSE(status, "--resample is limited to %d", INT32_MAX);
    edit->paths = tool->operands;
    edit->seed_given = tool_was_given(tool, "seed");
    if (edit->join && edit->pool)
        return MISUSE(status, "give --join or --pool, not both");
    if ((edit->join || edit->pool) && edit->paths.count < 2)
        return MISUSE(status, "--%s needs two files or more; '-' is standard input",
                      edit->join ? "join" : "pool");
    if (edit->tags.count && edit->tags.count != edit->paths.count)
        return MISUSE(status, "--as needs a tag for each of the %zu files", edit->paths.count);
    return tool_has_input(tool, edit->paths.count ? edit->paths.items[0] : NULL) &&
           edit_draws(tool->arena, edit, tool->out, status);
}

int main(int argc, char **argv)
{
    struct edit edit = {.seed = tool_random_seed()};
    const struct flag flags[] = {
        {"join", 0, NULL, "put streams side by side, draw by draw", flag_switch, &edit.join},
        {"as", 0, "LIST", "a tag for each of them: with a,b, p becomes p_a and p_b", flag_tags,
         &edit.tags},
        {"pool", 0, NULL, "mix fits of one model to imputed data sets", flag_switch, &edit.pool},
        {"chain", 0, "LIST", "keep only these chains", flag_chains, &edit},
        {"thin", 0, "N", "keep every Nth draw of each chain", flag_positive, &edit.thin},
        {"reweight", 0, "EXPR", "add this to the log of each weight, and smooth them", flag_text,
         &edit.reweight},
        {"force", 0, NULL, "even if their Pareto k is too high", flag_switch, &edit.force},
        {"resample", 0, "N", "take N unweighted draws, by their weights", flag_positive,
         &edit.resample},
        {"seed", 0, "S", "for that (default: it follows from the stream's)", flag_seed, &edit.seed},
        VARIABLES_FLAG(&edit.variables),
        {"drop", 0, "LIST", "leave out these variables", flag_list, &edit.drop},
        {"rename", 0, "OLD=NEW", "rename a variable, or all the elements of one", flag_list,
         &edit.renames},
        {"strip", 0, NULL, "remove embedded data", flag_switch, &edit.strip},
        {"to", 't', "FORM", "stream (the default), csv, long or cmdstan", flag_form, &edit.form},
        {"output", 'o', "PREFIX", "write CmdStan's chains to PREFIX-1.csv, ...", flag_text,
         &edit.prefix},
        PARTIAL_FLAG(&edit.partial),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &edit);
    return tool_finish(&tool);
}
