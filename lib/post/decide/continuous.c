#include "post/decide/continuous.h"

#include "io/selection.h"
#include "num/vector.h"
#include "post/decide/search.h"
#include "post/distribution.h"
#include "post/lookup/written.h"

#include <string.h>

/* The mean for p = NaN, and else the quantile, whose loss is `scale` times the pinball loss. */
static struct solution summarise(const struct worlds *worlds, const double *theta, double p,
                                 double scale, double *losses)
{
    struct moments moments = worlds->law ? distribution_moments(worlds->law) : (struct moments){0};
    if (worlds->law && isnan(p)) {
        double variance = isfinite(moments.mean) ? moments.variance : INFINITY;
        return (struct solution){{moments.mean, NAN}, {variance, NAN}, variance};
    }
    struct estimate a = isnan(p) ? worlds_mean(worlds, theta) : worlds_quantile(worlds, theta, p);
    for (size_t i = 0; i < worlds->count; i++) {
        double error = theta[i] - a.value;
        losses[i] = isnan(p) ? error * error : scale * error * (p - (error < 0));
    }
    struct estimate loss = worlds_mean(worlds, losses);
    if (!worlds_reach(worlds, losses))
        loss.value = isfinite(moments.mean) ? NAN : INFINITY;
    return (struct solution){a, loss, loss.value};
}

static void add_row(struct report *report, enum sense sense, const char *name,
                    struct solution solution)
{
    report_text(report, name);
    report_estimate(report, solution.action.value, solution.action.error);
    report_number(report, solution.action.error);
    report_estimate(report, -sense * solution.loss.value, solution.loss.error);
    report_estimate(report, solution.evpi, solution.loss.error);
}

/* The columns for which theta stands. */
static size_t *choose_variables(const struct aim *aim, const struct worlds *worlds, size_t *count,
                                struct status *status)
{
    const struct draws *draws = &worlds->draws;
    struct selection selection = selection_new(worlds->arena, &aim->variables);
    size_t *columns = NEW(worlds->arena, size_t, draws->names.count);
    *count = 0;
    for (size_t j = 0; j < draws->names.count; j++) {
        const char *name = draws->names.items[j];
        if (!selection_offer(&selection, name) ||
            (!aim->variables.count && text_equal(name, "lp__")))
            continue;
        if (!vector_finite(worlds->count, worlds_column(worlds, j))) {
            status_set(status, STATUS_FAILED,
                       "%s: %s has missing or infinite draws\n"
                       "choose other variables with -V",
                       draws->name, name);
            return NULL;
        }
        columns[(*count)++] = j;
    }
    return selection_check(&selection, status) ? columns : NULL;
}

static bool add_summaries(const struct aim *aim, const struct worlds *worlds, struct report *report,
                          struct status *status)
{
    bool absolute = text_equal(aim->text, "absolute");
    double p = absolute ? 0.5 : NAN, *losses = NEW(worlds->arena, double, worlds->count);
    if (aim->sense != SENSE_LOSS || aim->action || aim->range.lower < aim->range.upper)
        return MISUSE(status,
                      "--utility, --action and --range do not go with the loss %s\n"
                      "write it out, as in '(a - theta)^2'",
                      aim->text);
    if (written_is_call(aim->text, "quantile") &&
        !(written_arguments(worlds->arena, aim->text, "quantile", 1, &p, status) &&
          ((p > 0 && p < 1) || MISUSE(status, "%s: expected a number between 0 and 1", aim->text))))
        return false;
    size_t count, *columns = choose_variables(aim, worlds, &count, status);
    for (size_t i = 0; columns && i < count; i++)
        add_row(report, aim->sense, worlds->draws.names.items[columns[i]],
                summarise(worlds, worlds_column(worlds, columns[i]), p, absolute ? 2 : 1, losses));
    return columns != NULL;
}

static bool has_stem(const struct strings *names, const char *stem)
{
    for (size_t j = 0; j < names->count; j++)
        if (draws_stem_length(names->items[j]) == strlen(stem) &&
            text_starts(names->items[j], stem))
            return true;
    return false;
}

static bool compile(struct formula *formula, const struct aim *aim, const struct worlds *worlds,
                    const char *action, struct status *status)
{
    const struct strings *names = &worlds->draws.names;
    const char *text = aim->text;
    bool weighted = written_is_call(text, "weighted");
    if (weighted)
        text = text_format(worlds->arena, "%s * (%s - theta)^2", text + strlen("weighted"), action);
    if (has_stem(names, action) || text_equal(action, "theta"))
        return MISUSE(status, "'%s' is a variable\ngive the action another name with --action",
                      action);
    bool in_turn = aim->variables.count || weighted || !has_stem(names, "theta");
    struct strings inputs = {1 + in_turn, (const char *[]){action, "theta"}};
    if (!formula_compile(formula, worlds, text, &inputs, status)) {
        if (name_length(text) == strlen(text))
            status_prefix(status,
                          "expected squared, absolute, quantile(P), weighted(W) or an expression");
        return false;
    }
    if (!formula->inputs[INPUT_ACTION])
        return MISUSE(status,
                      "'%s' does not depend on the action %s\n"
                      "for a choice among actions, write each as 'NAME = EXPRESSION'",
                      text, action);
    return formula->inputs[INPUT_THETA] || !aim->variables.count ||
           MISUSE(status, "--variables has no effect unless the expression has theta");
}

bool continuous_table(const struct aim *aim, const struct worlds *worlds, struct report *report,
                      struct status *status)
{
    const char *action = aim->action ? aim->action : "a";
    const char *names =
        text_format(report->arena, "variable,estimate,mcse,%s,evpi", sense_column(aim->sense));
    report->names = text_split(report->arena, names, ',');
    if (text_equal(aim->text, "squared") || text_equal(aim->text, "absolute") ||
        written_is_call(aim->text, "quantile"))
        return add_summaries(aim, worlds, report, status);

    struct search search = {aim->sense, aim->range,
                            .values = NEW(worlds->arena, double, worlds->count)};
    size_t count = 1, *columns = NULL;
    if (!compile(&search.formula, aim, worlds, action, status) ||
        (search.formula.inputs[INPUT_THETA] &&
         !(columns = choose_variables(aim, worlds, &count, status))))
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *name = columns ? worlds->draws.names.items[columns[i]] : action;
        struct solution solution;
        search.theta = columns ? worlds_column(worlds, columns[i]) : NULL;
        if (!search_solve(&search, &solution, status)) {
            status_prefix(status, "%s", name);
            return false;
        }
        add_row(report, aim->sense, name, solution);
    }
    return true;
}
