#include "bdapredict/grid.h"
#include "bdapredict/predict.h"
#include "cli/fitted-draws.h"
#include "flow/predictions.h"

static const struct manual manual = {
    .name = "bdapredict",
    .usage = "[OPTION...] [DRAWS...]",
    .summary = "Predict from the draws of a fit: for its own rows, for new ones, or over a grid.\n"
               "Writes draws of y_rep[ROW], mu[ROW], eta[ROW] or log_lik[ROW], or their summary.\n"
               "Responses are on the scale of the formula's left side: logs, for log(y) ~ x.",
    .examples = "bdasample 'Reaction ~ Days + (Days | Subject)' sleep.csv > fit.draws\n"
                "bdapredict fit.draws > replicates.draws\n"
                "bdapredict fit.draws -v Days=3,10 -v Subject=newcomer --summary\n"
                "bdapredict fit.draws --grid Days --type mean --summary",
};

struct settings {
    struct fitted_draws fitted;
    const char *new_path, *stats;
    struct table_options table;
    struct strings axes, values;
    enum quantity quantity;
    bool summary, split, embed;
    enum report_format format;
    struct table *new_rows;
};

static bool flag_type(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, prediction_types);
    *(enum quantity *)target = (enum quantity)choice;
    return choice >= 0;
}

static bool flag_groups(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, prediction_groups);
    *(enum groups *)target = (enum groups)choice;
    return choice >= 0;
}

static bool check_settings(struct tool *tool, const struct settings *s)
{
    struct status *status = &tool->status;
    if (s->new_path && s->axes.count)
        return MISUSE(status, "give either --new or --grid");
    const struct idle_rule rules[] = {
        {"names", !s->new_path, "without --new"},      {"na", !s->new_path, "without --new"},
        {"embed-data", !s->new_path, "without --new"}, {"embed-data", s->summary, "on a summary"},
        {"stats", !s->summary, "without --summary"},   {"format", !s->summary, "without --summary"},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules))
        return false;
    if (s->new_path && text_equal(s->new_path, "-") &&
        (!tool->operands.count || strings_find(&tool->operands, "-") >= 0))
        return MISUSE(status, "the draws and the new rows cannot both come from standard input");
    return true;
}

/* Conditional effects are those of a typical group, unless the grid names one. */
static struct table *lay_grid(struct tool *tool, struct settings *s)
{
    struct stored_fit *stored_fit = &s->fitted.stored_fit;
    const struct model *model = stored_fit_model(stored_fit, &tool->status);
    if (!model)
        return NULL;
    for (size_t i = 0; i < s->values.count; i++)
        strings_add(tool->arena, &s->axes, s->values.items[i]);
    bool named = grid_varies_groups(model, stored_fit->table, &s->axes);
    if (!named && !tool_was_given(tool, "groups") && model->observations.groupings.count)
        stored_fit->groups = GROUPS_ZERO;
    return prediction_grid_new(model, stored_fit->table, &s->axes, &tool->status);
}

static struct table *read_rows(struct tool *tool, struct settings *s)
{
    struct table_options fitted = table_recall_options(&s->fitted.draws.header);
    s->table.old_rules = fitted.old_rules;
    if (!s->new_path)
        return table_from_values(&s->values, &(struct table_options){.old_rules = fitted.old_rules},
                                 &tool->status);
    s->table.na = s->table.na ? s->table.na : fitted.na;
    struct table *table = tool_has_input(tool, s->new_path)
                              ? table_read(s->new_path, &s->table, &tool->status)
                              : NULL;
    if (!table || table_add_values(table, &s->values, &tool->status))
        return table;
    table_free(table);
    return NULL;
}

static const struct model *find_model(struct tool *tool, struct settings *s)
{
    struct stored_fit *stored_fit = &s->fitted.stored_fit;
    if (!s->new_path && !s->axes.count && !s->values.count)
        return stored_fit_model(stored_fit, &tool->status);
    s->new_rows = s->axes.count ? lay_grid(tool, s) : read_rows(tool, s);
    if (!s->new_rows || !stored_fit_add_constants(stored_fit, s->new_rows, &tool->status))
        return NULL;
    return stored_fit_model_on(stored_fit, s->new_rows, s->quantity != QUANTITY_LOG_LIK,
                               &tool->status);
}

static bool check_effect(struct tool *tool, const struct settings *s)
{
    const struct model *model = s->fitted.model;
    for (size_t i = 0; i < s->values.count; i++) {
        const char *name = text_split(tool->arena, s->values.items[i], '=').items[0];
        if (!column_is_among(s->new_rows, (size_t)table_find(s->new_rows, name), &model->columns))
            return MISUSE(&tool->status, "the prediction does not use '%s'", name);
    }
    if (tool_was_given(tool, "groups") && !model->observations.groupings.count)
        return MISUSE(&tool->status, "--groups has no effect: the model has no group effects");
    return true;
}

static void explain(const struct settings *s, const struct status *status)
{
    const struct observations *seen = &s->fitted.model->observations;
    if (s->summary)
        fitted_draws_note_target(&s->fitted, status);
    for (size_t k = 0; s->quantity <= QUANTITY_MEAN && !seen->discrete && k < seen->names.count;
         k++)
        if (strings_find(&seen->sources, seen->names.items[k]) < 0)
            note(status, "these are predictions of %s, on that scale", seen->names.items[k]);
}

static void write_stream(struct tool *tool, const struct settings *s)
{
    const struct fitted_draws *fitted = &s->fitted;
    const struct strings *labels = &fitted->model->observations.labels;
    struct header header = {.arena = tool->arena};
    header_append(&header, &fitted->draws.header);
    header_remove(&header, "derived");
    header_remove(&header, "omitted");
    header_add(&header, "step", "bdapredict --type %s%s", prediction_types[s->quantity],
               tool_was_given(tool, "seed")
                   ? text_format(tool->arena, " --seed %ju", (uintmax_t)fitted->seed)
                   : "");
    header_add(&header, "prediction", "%s", prediction_types[s->quantity]);
    predict_record_noise(fitted, s->new_rows, &header);
    if (s->quantity == QUANTITY_LOG_LIK)
        header_add(&header, "likelihood", "%s%s",
                   fitted->model->observations.discrete ? "mass" : "density",
                   fitted->model->observations.weights ? ", weighted" : "");
    if (labels->count)
        header_add_labels(&header, "categories", labels);
    if (fitted->stored_fit.groups != GROUPS_KEEP)
        header_add(&header, "groups", "%s", prediction_groups[fitted->stored_fit.groups]);
    if (s->new_rows)
        predictions_record(s->new_rows, fitted->model, s->embed || s->axes.count, &header);
    predict_stream(tool->out, fitted, s->quantity, &header, &tool->status);
}

static bool run(struct tool *tool, struct settings *s)
{
    struct status *status = &tool->status;
    struct fitted_draws *fitted = &s->fitted;
    struct statistics statistics;
    s->summary |= s->split;
    fitted->passes_on = !s->summary;
    if (!check_settings(tool, s) ||
        !statistics_parse(tool->arena, s->stats ? s->stats : "mean,sd,q5,q95", &statistics,
                          status) ||
        !fitted_draws_open(fitted, tool, SAMPLED_ANY) ||
        !fitted_draws_use(fitted, find_model(tool, s), status) ||
        !fitted_draws_has_response(fitted, status) || !check_effect(tool, s))
        return false;
    predict_set_noise(fitted, s->new_rows);
    const struct observations *seen = &fitted->model->observations;
    if (s->summary && !tool_was_given(tool, "type") && seen->labels.count && !seen->binary)
        s->quantity = QUANTITY_MEAN; /* the mean of a category's number would say nothing */
    if (s->split && (s->quantity > QUANTITY_MEAN || model_width(fitted->model, s->quantity) !=
                                                        model_width(fitted->model, QUANTITY_MEAN)))
        return MISUSE(status, "--split does not go with this type of prediction\nuse --type mean");
    if (!s->summary && seen->most_together && seen->n_rows > seen->most_together)
        return FAIL(status, "this model draws at most %zu rows together, not %zu\nuse --summary",
                    seen->most_together, seen->n_rows);
    explain(s, status);
    struct report report = {.arena = tool->arena};
    if (!s->summary)
        write_stream(tool, s);
    else if (predict_summary(&report, fitted, s->quantity,
                             s->new_rows ? s->new_rows : fitted->stored_fit.table, &statistics,
                             s->split, status))
        report_write(&report, s->format, tool->out);
    return status->code == STATUS_DONE;
}

int main(int argc, char **argv)
{
    struct settings s = {0};
    const struct flag flags[] = {
        {"type", 't', "TYPE", "response, mean, link or log_lik (default: response)", flag_type,
         &s.quantity},
        {"new", 0, "FILE", "predict these rows instead of the fit's", flag_text, &s.new_path},
        {"value", 'v', "NAME=LIST", "supply a column of the new rows", flag_list, &s.values},
        {"grid", 0, "AXIS",
         "vary NAME, NAME=LO:HI:COUNT or NAME=LIST, and hold the\nother predictors at typical "
         "values",
         flag_list, &s.axes},
        {"groups", 0, "HOW",
         "group effects: keep, zero, new or average\n(default: keep, but zero on a grid)",
         flag_groups, &s.fitted.stored_fit.groups},
        {"summary", 0, NULL, "write a table, with a line for each row", flag_switch, &s.summary},
        {"split", 0, NULL,
         "that table, with the epistemic and aleatoric parts of\nthe response's variance",
         flag_switch, &s.split},
        {"stats", 's', "LIST", "its statistics, as in bdadiag (default: mean,sd,q5,q95)", flag_text,
         &s.stats},
        FORMAT_FLAG(&s.format),
        {"names", 0, "LIST", "names for the columns of the new rows", flag_text, &s.table.names},
        {"na", 0, "LIST", "what marks a missing value there (default: as in the fit)", flag_text,
         &s.table.na},
        {"embed-data", 'E', NULL, "carry the new rows along with the predictions", flag_switch,
         &s.embed},
        FITTED_DRAWS_FLAGS(&s.fitted),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    table_free(s.new_rows);
    stored_fit_close(&s.fitted.stored_fit);
    return tool_finish(&tool);
}
