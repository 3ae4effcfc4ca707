#include "bdasens/sensitivity.h"
#include "cli/fitted-draws.h"
#include "io/number.h"

enum { LEAST_DRAWS = 100 };

static const struct manual manual = {
    .name = "bdasens",
    .usage = "[--each] [--check] [OPTION...] [DRAWS...]\n"
             "-p STATEMENT... [--stream] [OPTION...] [DRAWS...]",
    .summary = "Show how far a posterior moves when its priors or its likelihood are strengthened\n"
               "or weakened; or with -p, what it becomes under other priors.",
    .examples = "bdasample 'weight ~ group; b ~ normal(0, 0.2)' plants.csv > fit.draws\n"
                "bdasens fit.draws\n"
                "bdasens -p 'b ~ normal(0, 1)' fit.draws",
};

struct settings {
    struct fitted_draws fitted;
    struct scaling scaling;
    struct revision revision;
    bool all, check, stream;
    enum report_format format;
};

static bool check_options(struct tool *tool, const struct settings *s)
{
    bool revising = s->revision.priors.count;
    const struct idle_rule rules[] = {
        {"each", revising, "with --prior"},      {"threshold", revising, "with --prior"},
        {"check", revising, "with --prior"},     {"stream", !revising, "without --prior"},
        {"refit", !revising, "without --prior"}, {"seed", !revising, "without --prior"},
        {"all", s->stream, "with --stream"},     {"format", s->stream, "with --stream"},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules))
        return false;
    return s->scaling.threshold > 0 || MISUSE(&tool->status, "--threshold must be positive");
}

static bool run(struct tool *tool, struct settings *s)
{
    struct status *status = &tool->status;
    struct fitted_draws *fitted = s->revision.fitted = &s->fitted;
    if (!check_options(tool, s) || !fitted_draws_open(fitted, tool, SAMPLED_POSTERIOR) ||
        !fitted_draws_use(fitted, stored_fit_model(&fitted->stored_fit, status), status))
        return false;
    if (!fitted->model->methods->log_prior)
        return FAIL(status, "%s: the priors of this kind of model cannot be weighed",
                    fitted->draws.name);
    if (fitted->draws.n_draws < LEAST_DRAWS)
        return FAIL(status, "%s: %zu draws are too few to weigh\nfit again with at least %d",
                    fitted->draws.name, fitted->draws.n_draws, LEAST_DRAWS);
    bool revising = s->revision.priors.count;
    if (revising && !revision_plan(&s->revision, status))
        return false;
    if (s->stream)
        return revision_write(&s->revision, tool->out, status);
    struct report report = {.arena = tool->arena};
    size_t n_flagged = 0;
    s->scaling.variables = sensitivity_variables(tool->arena, fitted, s->all);
    if (revising ? !revision_report(&s->revision, &s->scaling.variables, &report, status)
                 : !sensitivity_scale(fitted, &s->scaling, &report, &n_flagged, status))
        return false;
    report_write(&report, s->format, tool->out);
    if (s->check && n_flagged)
        status_set(status, STATUS_CHECK_FAILED, "%s: the posterior is sensitive to its priors",
                   fitted->draws.name);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {.scaling.threshold = 0.05};
    const struct flag flags[] = {
        {"each", 0, NULL, "scale each prior statement alone", flag_switch, &s.scaling.each},
        {"threshold", 0, "T", "the least sensitivity that counts (default: 0.05)", flag_real,
         &s.scaling.threshold},
        {"check", 0, NULL, "exit with status 3 if any line has a diagnosis", flag_switch, &s.check},
        {"prior", 'p', "STATEMENT", "try this prior in place of the fit's", flag_list,
         &s.revision.priors},
        {"stream", 0, NULL, "write the new posterior's draws instead of a table", flag_switch,
         &s.stream},
        {"refit", 0, NULL, "fit again even if reweighting would do", flag_switch,
         &s.revision.refit},
        {"all", 0, NULL, "show the effects of groups too", flag_switch, &s.all},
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
