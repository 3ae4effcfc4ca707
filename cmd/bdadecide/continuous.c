#include "bdadecide/continuous.h"

#include "bdadecide/law.h"
#include "bdadecide/search.h"
#include "calc/distribution.h"
#include "calc/loss.h"
#include "calc/statistic.h"
#include "calc/written.h"
#include "dist/domain.h"
#include "io/selection.h"
#include "num/vector.h"

#include <string.h>

/* E[|X - a|; X is in a range that ends at a] */
static double partial_distance(const struct distribution *law, double a, struct interval range)
{
    double mass = exp(distribution_log_mass(law, range.lower, range.upper));
    range = interval_meet(law->range, range);
    return mass > 0 ? mass * fabs(dist_truncated_mean(law->dist, range, law->arguments) - a) : 0;
}

/* The mean for p = NaN, and else the quantile, whose loss is `scale` times the pinball loss. */
static struct solution summarise_law(const struct distribution *law, double p, double scale)
{
    if (isnan(p)) {
        struct moments moments = distribution_moments(law);
        double variance = isfinite(moments.mean) ? moments.variance : INFINITY;
        return (struct solution){{moments.mean, NAN}, {variance, NAN}, variance};
    }
    double a = distribution_quantile(law, log(p), TAIL_LOWER);
    double loss = scale * (p * partial_distance(law, a, (struct interval){a, INFINITY}) +
                           (1 - p) * partial_distance(law, a, (struct interval){-INFINITY, a}));
    return (struct solution){{a, NAN}, {loss, NAN}, loss};
}

/* The same from draws. Sets the first moment that is wanted, and that they lack. */
static struct solution summarise_draws(const struct scenarios *scenarios, const double *theta,
                                       double p, double scale, enum moment *lacked)
{
    struct series *series = scenarios->series;
    series_load(series, theta);
    *lacked = series_first_lacked(series);
    if (!isnan(p) && *lacked > MOMENT_MEAN)
        *lacked = N_MOMENTS;
    struct estimate a = {NAN, NAN}, loss = a;
    if (!isnan(p))
        a = (struct estimate){series_quantile(series, p), series_mcse_quantile(series, p)};
    else if (*lacked > MOMENT_MEAN)
        a = scenarios_mean(scenarios, theta);
    if (*lacked == N_MOMENTS) {
        double *losses = NEW(scenarios->arena, double, scenarios->count);
        for (size_t i = 0; i < scenarios->count; i++) {
            double error = theta[i] - a.value;
            losses[i] = isnan(p) ? error * error : scale * error * (p - (error < 0));
        }
        loss = scenarios_mean(scenarios, losses);
        arena_release(losses);
    }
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
static size_t *choose_variables(const struct aim *aim, const struct scenarios *scenarios,
                                size_t *count, struct status *status)
{
    const struct draws *draws = &scenarios->draws;
    struct selection selection = selection_new(scenarios->arena, &aim->variables);
    size_t *columns = NEW(scenarios->arena, size_t, draws->names.count);
    *count = 0;
    for (size_t j = 0; j < draws->names.count; j++) {
        const char *name = draws->names.items[j];
        if (!selection_offer(&selection, name) ||
            (!aim->variables.count && text_equal(name, "lp__")))
            continue;
        if (!vector_finite(scenarios->count, scenarios_column(scenarios, j))) {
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

static bool add_summaries(const struct aim *aim, const struct scenarios *scenarios,
                          struct report *report, struct status *status)
{
    bool absolute = text_equal(aim->text, "absolute");
    double p = absolute ? 0.5 : NAN, scale = absolute ? 2 : 1;
    if (aim->sense != SENSE_LOSS || aim->action || aim->range.lower < aim->range.upper)
        return MISUSE(status,
                      "--utility, --action and --range do not go with the loss %s\n"
                      "write it out, as in '(a - theta)^2'",
                      aim->text);
    if (written_is_call(aim->text, "quantile") &&
        !loss_quantile(scenarios->arena, aim->text, &p, status))
        return false;
    size_t count, *columns = choose_variables(aim, scenarios, &count, status);
    struct withheld withheld = {.arena = scenarios->arena};
    for (size_t i = 0; columns && i < count; i++) {
        const char *name = scenarios->draws.names.items[columns[i]];
        enum moment lacked = N_MOMENTS;
        add_row(report, aim->sense, name,
                scenarios->law ? summarise_law(scenarios->law, p, scale)
                               : summarise_draws(scenarios, scenarios_column(scenarios, columns[i]),
                                                 p, scale, &lacked));
        withheld_add(&withheld, lacked, name);
    }
    withheld_note(&withheld, status);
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

/* Give a search its expression, and see whether theta stands for variables in turn. */
static bool prepare(struct search *search, const struct aim *aim, const char *action,
                    struct status *status)
{
    const struct strings *names = &search->scenarios.draws.names;
    const char *text = search->text =
        loss_expression(search->scenarios.arena, aim->text, action, status);
    if (!text)
        return false;
    if (has_stem(names, action) || text_equal(action, "theta"))
        return MISUSE(status, "'%s' is a variable\ngive the action another name with --action",
                      action);
    bool in_turn = aim->variables.count || text != aim->text || !has_stem(names, "theta");
    search->names = (struct formula_names){action, .alias = in_turn ? "theta" : NULL};
    if (!formula_compile(&search->formula, &search->scenarios, text, &search->names, status)) {
        if (name_length(text) == strlen(text))
            status_prefix(status, "expected " NAMED_LOSSES " or an expression");
        return false;
    }
    if (!search->formula.input)
        return MISUSE(status,
                      "'%s' does not depend on the action %s\n"
                      "for a choice among actions, write each as 'NAME = EXPRESSION'",
                      text, action);
    return search->formula.has_alias || !aim->variables.count ||
           MISUSE(status, "--variables has no effect unless the expression has theta");
}

bool continuous_table(const struct aim *aim, const struct scenarios *scenarios,
                      struct report *report, struct status *status)
{
    const char *action = aim->action ? aim->action : "a";
    const char *names =
        text_format(report->arena, "variable,estimate,mcse,%s,evpi", sense_column(aim->sense));
    report->names = text_split(report->arena, names, ',');
    if (text_equal(aim->text, "squared") || text_equal(aim->text, "absolute") ||
        written_is_call(aim->text, "quantile"))
        return add_summaries(aim, scenarios, report, status);

    struct search search = {aim->sense, aim->range, .scenarios = *scenarios};
    size_t count = 1, *columns = NULL;
    if (!prepare(&search, aim, action, status) ||
        (search.formula.has_alias && !(columns = choose_variables(aim, scenarios, &count, status))))
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *name = columns ? scenarios->draws.names.items[columns[i]] : action;
        struct solution solution;
        search.names.column = columns ? columns[i] : 0;
        if (!search_solve(search, &solution, status)) {
            status_prefix(status, "%s", name);
            return false;
        }
        add_row(report, aim->sense, name, solution);
    }
    return true;
}
