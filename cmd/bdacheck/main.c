#include "cli/fitted-draws.h"
#include "flow/check/check.h"

static const struct manual manual = {
    .name = "bdacheck",
    .usage = "[--stat LIST]... [OPTION...] [DRAWS...]\n--pit|--coverage [--loo] [OPTION...] "
             "[DRAWS...]\n--r2 [OPTION...] [DRAWS...]",
    .summary =
        "Check a fit against the data that it replicates; draws from the prior check the prior.\n"
        "A p-value near 0 or 1 marks something about the data that the model misses.",
    .details =
        "A statistic is mean, median, sd, var, min, max, zeros, dispersion, skewness or kurtosis,\n"
        "or an expression in the response, its mean `fitted`, the data and the variables.",
    .examples = "bdasample -n 250 -f poisson 'y ~ roach1 + treatment' roaches.csv > fit.draws\n"
                "bdacheck fit.draws --by treatment\n"
                "bdacheck fit.draws --stat 'sum((y - fitted)^2 / fitted)'\n"
                "bdacheck fit.draws --pit --loo",
};

struct settings {
    struct fitted_draws fitted;
    struct strings statistics;
    const char *by, *level_list;
    bool pit, coverage, r2, loo, pointwise;
    enum report_format format;
    size_t n_levels;
    double *levels;
};

static bool check_settings(struct tool *tool, struct settings *s)
{
    struct status *status = &tool->status;
    if ((s->statistics.count > 0) + s->pit + s->coverage + s->r2 > 1)
        return MISUSE(status, "give one of --stat, --pit, --coverage and --r2");
    const struct idle_rule rules[] = {
        {"loo", !s->pit && !s->coverage, "without --pit or --coverage"},
        {"pointwise", !s->pit, "without --pit"},
        {"level", !s->coverage, "without --coverage"},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules))
        return false;
    bool valid =
        header_parse_numbers(tool->arena, s->level_list ? s->level_list : "0.5,0.8,0.9,0.95",
                             &s->n_levels, &s->levels) &&
        s->n_levels;
    for (size_t i = 0; valid && i < s->n_levels; i++)
        valid = s->levels[i] > 0 && s->levels[i] < 1;
    return valid || MISUSE(status, "--level takes probabilities between 0 and 1, such as 0.5,0.9");
}

static bool check_pit(const struct settings *s, const struct cases *cases, struct report *report,
                      struct status *status)
{
    struct pit pit;
    if (!pit_find(report->arena, cases, s->loo, &pit, status))
        return false;
    if (s->coverage)
        pit_report_coverage(&pit, s->n_levels, s->levels, report);
    else if (s->pointwise)
        pit_report_values(&pit, report);
    else
        pit_report_uniformity(&pit, report);
    return true;
}

static bool run(struct tool *tool, struct settings *s)
{
    struct status *status = &tool->status;
    struct fitted_draws *fitted = &s->fitted;
    struct report report = {.arena = tool->arena};
    struct cases cases;
    if (!check_settings(tool, s) ||
        !fitted_draws_open(fitted, tool, s->loo ? SAMPLED_POSTERIOR : SAMPLED_ANY) ||
        !fitted_draws_use(fitted,
                          s->loo ? stored_fit_left_out(&fitted->stored_fit, status)
                                 : stored_fit_model(&fitted->stored_fit, status),
                          status) ||
        !fitted_draws_has_response(fitted, status) ||
        !cases_find(tool->arena, fitted, s->by, &cases, status))
        return false;
    bool done = s->pit || s->coverage ? check_pit(s, &cases, &report, status)
                : s->r2               ? check_r2(&cases, &report, status)
                                      : check_statistics(&cases, &s->statistics, &report, status);
    if (!done)
        return false;
    fitted_draws_note_target(fitted, status);
    report_write(&report, s->format, tool->out);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {0};
    const struct flag flags[] = {
        {"stat", 'T', "LIST", "statistics to check (default: a few that suit the response)",
         flag_list, &s.statistics},
        {"pit", 0, NULL, "test whether the PIT values are uniform", flag_switch, &s.pit},
        {"pointwise", 0, NULL, "show those values instead", flag_switch, &s.pointwise},
        {"coverage", 0, NULL, "count the rows in central predictive intervals", flag_switch,
         &s.coverage},
        {"level", 0, "LIST", "their probabilities (default: 0.5,0.8,0.9,0.95)", flag_text,
         &s.level_list},
        {"loo", 0, NULL, "predict each row as if it had been left out", flag_switch, &s.loo},
        {"r2", 0, NULL, "show the Bayesian R-squared", flag_switch, &s.r2},
        {"by", 0, "COLUMN", "check each group of rows separately", flag_text, &s.by},
        FORMAT_FLAG(&s.format),
        FITTED_DRAWS_FLAGS(&s.fitted),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    stored_fit_close(&s.fitted.stored_fit);
    return tool_finish(&tool);
}
