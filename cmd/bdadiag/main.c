#include "bdadiag/diagnosis.h"
#include "cli/flags.h"

static const struct manual manual = {
    .name = "bdadiag",
    .usage = "[OPTION...] [FILE...]",
    .summary = "Summarise draws, and say whether the chains have converged. Reads bda's streams,\n"
               "CmdStan's CSV files, and plain tables with a column for each variable.",
    .details = "Statistics, where P is a percentage such as 2.5:\n"
               "  mean median sd mad qP hdiP p_positive pareto_k rhat rhat_basic\n"
               "  ess_bulk ess_tail ess_mean ess_median ess_sd ess_qP\n"
               "  mcse_mean mcse_median mcse_sd mcse_qP\n"
               "The default is " DEFAULT_STATISTICS ".",
    .examples = "bdasample 'weight ~ group' plants.csv | tee fit.draws | bdadiag\n"
                "bdadiag -V 'b_*' --stats median,hdi90,p_positive fit.draws\n"
                "bdadiag --sampler --check fit.draws",
};

struct settings {
    const char *stats;
    struct strings variables;
    bool sampler, check, partial;
    enum report_format format;
};

static bool give_verdict(struct tool *tool, const struct draws *draws,
                         const struct diagnosis *diagnosis, const struct settings *settings)
{
    struct status *status = &tool->status;
    if (fflush(tool->out) != 0) /* on a terminal, the verdict comes last */
        return false;
    for (size_t i = 0; i < diagnosis->remarks.count; i++)
        note(status, "%s", diagnosis->remarks.items[i]);
    withheld_note(&diagnosis->withheld, status);

    /* A run knows things that its draws do not show. But other runs, or a choice of variables, may
     * make up for its trouble. */
    bool recorded = header_get(&draws->header, "trouble");
    bool stands = recorded && draws->n_runs == 1 && !settings->variables.count;
    if (!diagnosis->trouble && !stands) {
        note(status, "no %s of trouble in %zu chain%s of %zu draws",
             recorded ? "other sign" : "sign", draws->n_chains, draws->n_chains == 1 ? "" : "s",
             draws->chains[0].length);
        return true;
    }
    const char *warning =
        text_format(tool->arena, "do not rely on these draws yet:\n%s",
                    diagnosis->trouble ? diagnosis->trouble : "their run failed its own check");
    if (settings->check)
        status_set(status, STATUS_CHECK_FAILED, "%s", warning);
    else
        note(status, "%s", warning);
    return !settings->check;
}

static bool run(struct tool *tool, const struct settings *settings)
{
    struct status *status = &tool->status;
    if (settings->sampler && settings->stats)
        return MISUSE(status, "--stats has no effect with --sampler");
    struct statistics statistics;
    if (!statistics_parse(tool->arena, settings->stats ? settings->stats : DEFAULT_STATISTICS,
                          &statistics, status) ||
        !tool_has_input(tool, tool->operands.count ? tool->operands.items[0] : NULL))
        return false;

    struct selection selection = selection_new(tool->arena, &settings->variables);
    struct draws_options options = {settings->partial, diagnosis_wants, .context = &selection};
    struct draws draws;
    if (!draws_read(tool->arena, &tool->operands, &options, &draws, status) ||
        !selection_check(&selection, status))
        return false;

    statistics.of_sample = settings->stats && !draws.header.count;
    struct diagnosis diagnosis = diagnose(tool->arena, &draws, &selection, &statistics);
    if (settings->sampler && !diagnosis.has_sampler)
        return FAIL(status, "%s: --sampler needs columns such as divergent__", draws.name);
    report_write(settings->sampler ? &diagnosis.chains : &diagnosis.variables, settings->format,
                 tool->out);
    return give_verdict(tool, &draws, &diagnosis, settings);
}

int main(int argc, char **argv)
{
    struct settings settings = {0};
    const struct flag flags[] = {
        {"stats", 's', "LIST", "the statistics to show", flag_text, &settings.stats},
        VARIABLES_FLAG(&settings.variables),
        {"sampler", 0, NULL, "show each chain's divergences, tree depth and E-BFMI instead",
         flag_switch, &settings.sampler},
        {"check", 0, NULL, "exit with status 3 if there is trouble", flag_switch, &settings.check},
        PARTIAL_FLAG(&settings.partial),
        FORMAT_FLAG(&settings.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &settings);
    return tool_finish(&tool);
}
