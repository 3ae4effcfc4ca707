#include "bdaloo/evidence.h"
#include "bdaloo/kfold.h"
#include "bdaloo/loo.h"
#include "cli/fitted-draws.h"
#include "io/path.h"
#include "io/spool.h"

enum { DEFAULT_REFITS = 20 };

static const struct manual manual = {
    .name = "bdaloo",
    .usage = "[OPTION...] [FILE...]",
    .summary =
        "Estimate how well fits predict rows that are left out, and compare them. Each file\n"
        "is a stream of draws, or any table of draws with log_lik[...] columns.",
    .examples = "bdasample 'weight ~ group' plants.csv > groups.draws\n"
                "bdasample 'weight ~ 1' plants.csv | bdaloo groups.draws -\n"
                "bdaloo --pointwise groups.draws",
};

enum criterion { CRITERION_LOO, CRITERION_WAIC, CRITERION_EVIDENCE };

struct settings {
    enum criterion criterion;
    struct loo_options loo;
    struct kfold kfold;
    struct future future;
    struct fitted_draws fitted;
    struct spool piped_data;
    struct shards shards;
    enum weighting weighting;
    bool pointwise;
    enum report_format format;
};

static bool flag_criterion(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, (const char *const[]){"loo", "waic", "evidence", NULL});
    *(enum criterion *)target = (enum criterion)MAX(choice, 0);
    return choice >= 0;
}

static bool flag_weighting(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, weighting_names);
    *(enum weighting *)target = (enum weighting)MAX(choice, 0);
    return choice >= 0;
}

static bool has_folds(const struct settings *s)
{
    return s->kfold.n_folds || s->kfold.groups;
}

static bool check_options(struct tool *tool, const struct settings *s, size_t n_fits)
{
    bool splits = has_folds(s) || s->future.steps, evidence = s->criterion == CRITERION_EVIDENCE;
    bool psis = s->criterion == CRITERION_LOO && !splits;
    bool apart = has_folds(s) || (psis && !s->loo.no_repair);
    const char *together = "but on folds, groups and the refits of a repair";
    const struct idle_rule rules[] = {
        {"shard", !apart, together},
        {"merge", !apart, together},
        {"no-repair", !psis, "but for leave-one-out cross-validation"},
        {"refits", !psis, "but for leave-one-out cross-validation"},
        {"metrics", !psis, "but for leave-one-out cross-validation"},
        {"refits", s->loo.no_repair, "with --no-repair"},
        {"metrics", s->pointwise, "with --pointwise"},
        {"metrics", s->loo.subsample > 0, "with --subsample"},
        {"weighting", s->pointwise, "with --pointwise"},
        {"weighting", n_fits < 2, "on one fit"},
        {"criterion", splits, "with --kfold, --group or --future"},
        {"subsample", splits || evidence, "but for leave-one-out cross-validation and WAIC"},
        {"pointwise", evidence, "on evidence"},
        {"weighting", evidence, "on evidence"},
        {"future", has_folds(s), "with --kfold or --group"},
        {"stratify", !s->kfold.n_folds, "without --kfold"},
        {"time", !s->future.steps, "without --future"},
        {"start", !s->future.steps, "without --future"},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules))
        return false;
    if (s->kfold.n_folds == 1)
        return MISUSE(&tool->status, "--kfold needs at least 2 folds");
    return s->loo.subsample != 1 || MISUSE(&tool->status, "--subsample needs at least 2 rows");
}

static bool has_model(const struct fitted_draws *fitted, struct status *status)
{
    return fitted->model || FAIL(status,
                                 "%s: this needs a model, which log_lik columns do not give\n"
                                 "use the stream of the fit",
                                 fitted->draws.name);
}

static bool score_by_refits(struct tool *tool, const struct settings *s,
                            const struct fitted_draws *fitted, struct pointwise *result)
{
    return has_folds(s) ? kfold_run(tool->arena, fitted, &s->kfold, result, &tool->status)
                        : future_run(tool->arena, fitted, &s->future, result, &tool->status);
}

/* Only one fit's draws are held at a time. */
static bool score_fit(struct tool *tool, const struct settings *s, const struct strings *paths,
                      struct pointwise *result)
{
    struct arena *scratch = arena_new();
    struct fitted_draws fitted = s->fitted;
    bool splits = has_folds(s) || s->future.steps, refits = splits || shards_are_used(&s->shards);
    bool scored = loo_open(tool, scratch, paths, !splits, &fitted, result) &&
                  (!refits || has_model(&fitted, &tool->status)) &&
                  (splits ? score_by_refits(tool, s, &fitted, result)
                          : loo_score(tool->arena, &fitted, &s->loo, result, &tool->status));
    stored_fit_close(&fitted.stored_fit);
    arena_free(scratch);
    return scored;
}

static bool compare_evidence(struct tool *tool, const struct settings *s,
                             const struct loo_inputs *inputs)
{
    struct evidence *fits = NEW(tool->arena, struct evidence, inputs->count);
    bool found = true;
    for (size_t k = 0; found && k < inputs->count; k++) {
        struct arena *scratch = arena_new();
        struct fitted_draws fitted = s->fitted;
        found = fitted_draws_read(&fitted, tool, scratch, &inputs->paths[k]) &&
                evidence_find(tool->arena, scratch, &fitted, &fits[k], &tool->status);
        stored_fit_close(&fitted.stored_fit);
        arena_free(scratch);
    }
    struct report report = {.arena = tool->arena};
    if (!found || !evidence_compare(inputs->count, fits, &report, &tool->status))
        return false;
    report_write(&report, s->format, tool->out);
    return true;
}

/* Each fit reads the data, and a pipe can be read only once. */
static bool hold_data(struct tool *tool, struct settings *s)
{
    const char **path = &s->fitted.stored_fit.data_path;
    if (!*path || (!text_equal(*path, "-") && path_is_regular(*path)))
        return true;
    bool held = spool_copy(&s->piped_data, tool->arena, *path, NULL, &tool->status);
    *path = held ? s->piped_data.paths.items[0] : NULL;
    return held;
}

static bool run(struct tool *tool, struct settings *s)
{
    struct loo_inputs inputs;
    if (!loo_inputs_find(tool, &inputs) || !check_options(tool, s, inputs.count) ||
        (inputs.count > 1 && !hold_data(tool, s)))
        return false;
    if (s->criterion == CRITERION_EVIDENCE)
        return compare_evidence(tool, s, &inputs);
    if (!shards_from_tool(&s->shards, tool, inputs.count))
        return false;
    s->loo.shards = s->kfold.shards = &s->shards;
    s->loo.waic = s->criterion == CRITERION_WAIC;
    struct pointwise *fits = NEW(tool->arena, struct pointwise, inputs.count);
    for (size_t k = 0; k < inputs.count; k++)
        if (!score_fit(tool, s, &inputs.paths[k], &fits[k]) && tool->status.code != STATUS_DONE)
            return false;
    if (s->shards.own)
        return true;
    struct report report = {.arena = tool->arena};
    if (s->pointwise)
        pointwise_report(inputs.count, fits, &report);
    else if (!pointwise_compare(inputs.count, fits, s->weighting, s->fitted.seed, &report,
                                &tool->status))
        return false;
    report_write(&report, s->format, tool->out);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {.loo.most_refits = DEFAULT_REFITS};
    const struct flag flags[] = {
        {"criterion", 0, "NAME", "loo (default), waic, or evidence for Bayes factors",
         flag_criterion, &s.criterion},
        {"pointwise", 0, NULL, "show each row's score and Pareto k instead", flag_switch,
         &s.pointwise},
        {"metrics", 0, NULL, "add the RMSE, R-squared and accuracy of left-out rows", flag_switch,
         &s.loo.metrics},
        {"weighting", 0, "METHOD", "stacking (default), pseudo-bma or pseudo-bma+", flag_weighting,
         &s.weighting},
        {"refits", 0, "N", "refit at most N times to repair a fit's high k (default: 20)",
         flag_count, &s.loo.most_refits},
        {"no-repair", 0, NULL, "leave rows with a high k as they are", flag_switch,
         &s.loo.no_repair},
        {"subsample", 0, "N", "estimate the total from N of the rows", flag_positive,
         &s.loo.subsample},
        {"kfold", 0, "K", "refit without each of K folds in turn", flag_positive, &s.kfold.n_folds},
        {"stratify", 0, "COLUMN", "spread its labels evenly over the folds", flag_text,
         &s.kfold.strata},
        {"group", 0, "COLUMN", "leave out whole groups; without --kfold, one at a time", flag_text,
         &s.kfold.groups},
        {"future", 0, "M", "predict the next M times from those before them", flag_positive,
         &s.future.steps},
        {"time", 0, "COLUMN", "which holds the times (default: the order of the rows)", flag_text,
         &s.future.time},
        {"start", 0, "N", "times before the first forecast (default: half)", flag_positive,
         &s.future.start},
        SHARD_FLAGS(&s.shards),
        FITTED_DRAWS_FLAGS(&s.fitted),
        FORMAT_FLAG(&s.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    spool_close(&s.piped_data);
    return tool_finish(&tool);
}
