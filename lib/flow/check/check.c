/* The statistics that are built in, and the tables of what became of them. */
#include "flow/check/check.h"

#include "calc/statistic.h"
#include "io/selection.h"
#include "stats/psis.h"

#include <math.h>

#define SUMMARY "mean,sd,q5,q95"

/* Equal counts in another order can have means that differ by this much. */
static const double ROUNDING = 1e-13;

/* @ is the response. */
static const struct {
    const char *name, *expression;
} built_in[] = {
    {"mean", "mean(@)"},
    {"median", "median(@)"},
    {"sd", "sd(@)"},
    {"var", "var(@)"},
    {"min", "min(@)"},
    {"max", "max(@)"},
    {"zeros", "mean(@ == 0)"},
    {"dispersion", "var(@) / mean(@)"},
    {"skewness", "mean((@ - mean(@))^3) / sd(@)^3"},
    {"kurtosis", "mean((@ - mean(@))^4) / var(@)^2"},
};

struct tests {
    struct arena *arena;
    struct strings names;
    struct discrepancies found;
};

static void add_test(struct tests *tests, const char *name, const char *expression)
{
    strings_add(tests->arena, &tests->names, name);
    strings_add(tests->arena, &tests->found.expressions, expression);
}

const char *check_expression(struct arena *arena, const char *name, const char *response)
{
    for (size_t j = 0; j < LENGTH(built_in); j++)
        if (text_equal(built_in[j].name, name)) {
            struct strings pieces = text_split(arena, built_in[j].expression, '@');
            return strings_join(arena, &pieces, response, SIZE_MAX);
        }
    return NULL;
}

static void add_statistic(struct tests *tests, const struct model *model, const char *text)
{
    const struct observations *seen = &model->observations;
    if (!check_expression(tests->arena, text, "")) {
        add_test(tests, text, text);
        return;
    }
    for (size_t k = 0; k < seen->names.count; k++)
        add_test(tests,
                 seen->names.count > 1
                     ? text_format(tests->arena, "%s(%s)", text, seen->names.items[k])
                     : text,
                 check_expression(tests->arena, text,
                                  discrepancy_response_name(tests->arena, model, k)));
}

static void add_usual(struct tests *tests, const struct model *model)
{
    const struct observations *seen = &model->observations;
    static const char *const usual[] = {"mean", "sd", "min", "max"};
    if (seen->labels.count && !seen->binary) {
        for (size_t k = 0; k < seen->labels.count; k++)
            add_test(tests, text_format(tests->arena, "share[%s]", seen->labels.items[k]),
                     text_format(tests->arena, "mean(%s == %.17g)",
                                 discrepancy_response_name(tests->arena, model, 0),
                                 category_value(seen, k)));
        return;
    }
    for (size_t j = 0; j < (seen->binary ? 1 : LENGTH(usual)); j++)
        add_statistic(tests, model, usual[j]);
    if (seen->has_atoms || (seen->discrete && !seen->binary))
        add_statistic(tests, model, "zeros");
}

/* The chances that a replicate is at least, and at most, the observed value. */
static void report_p_values(size_t n, const double *weights, const double *observed,
                            const double *replicated, struct report *report)
{
    double total = 0, at_least = 0, at_most = 0;
    for (size_t i = 0; i < n; i++) {
        if (isnan(observed[i]) || isnan(replicated[i]))
            continue;
        bool tied = fabs(replicated[i] - observed[i]) < ROUNDING * fabs(observed[i]);
        total += weights[i];
        at_least += tied || replicated[i] >= observed[i] ? weights[i] : 0;
        at_most += tied || replicated[i] <= observed[i] ? weights[i] : 0;
    }
    report_fixed(report, at_least / total, 3);
    report_fixed(report, at_most / total, 3);
}

enum subject { OF_DATA, OF_REPLICATES, OF_BOTH };

/* A line for each group and test. With replicates they are what is summarised. */
static bool run_tests(const struct cases *cases, struct tests *tests, enum subject subject,
                      struct report *report, struct status *status)
{
    struct arena *arena = report->arena;
    const struct draws *draws = &cases->fitted->draws;
    struct statistics summary;
    if (!statistics_parse(arena, SUMMARY, &summary, status) ||
        !discrepancies_find(arena, cases, subject != OF_DATA, &tests->found, status))
        return false;
    size_t n = draws->n_draws, n_tests = tests->names.count;
    struct series *series =
        series_new(arena, n, draws->ragged ? 0 : draws->n_chains, draws->log_weights);
    struct withheld withheld = {.arena = arena};
    double *weights = NEW(arena, double, n);
    weights_from_logs(n, draws->log_weights ? draws->log_weights : weights, weights);
    for (size_t line = 0; line < cases->groups.count * n_tests; line++) {
        const double *observed = tests->found.observed + line * n;
        cases_report_group(cases, line / n_tests, report);
        const char *name = tests->names.items[line % n_tests];
        report_text(report, name);
        series_load(series, observed);
        if (subject == OF_BOTH)
            report_number(report, series_checked_mean(series));
        if (subject != OF_DATA)
            series_load(series, tests->found.replicated + line * n);
        withheld_add(&withheld, statistics_report(&summary, series, report), name);
        if (subject == OF_BOTH)
            report_p_values(n, weights, observed, tests->found.replicated + line * n, report);
    }
    withheld_note(&withheld, status);
    return true;
}

bool check_statistics(const struct cases *cases, const struct strings *statistics,
                      struct report *report, struct status *status)
{
    const struct model *model = cases->fitted->model;
    struct tests tests = {.arena = report->arena};
    struct strings items = selection_new(tests.arena, statistics).patterns;
    for (size_t j = 0; j < items.count; j++)
        add_statistic(&tests, model, items.items[j]);
    if (!statistics->count)
        add_usual(&tests, model);
    cases_name_columns(cases, "statistic,observed," SUMMARY ",p_value,p_lower", report);
    return run_tests(cases, &tests, OF_BOTH, report, status);
}

bool check_r2(const struct cases *cases, struct report *report, struct status *status)
{
    const struct model *model = cases->fitted->model;
    const struct strings *names = &model->observations.names;
    struct tests tests = {.arena = report->arena};
    if (model_width(model, QUANTITY_MEAN) != names->count)
        return FAIL(status, "a response of categories has no R-squared\ncheck statistics instead");
    for (size_t k = 0; k < names->count; k++)
        add_test(&tests,
                 names->count > 1 ? text_format(tests.arena, "r2(%s)", names->items[k]) : "r2",
                 r2_expression(tests.arena, cases, k, &tests.found));
    cases_name_columns(cases, "statistic," SUMMARY, report);
    bool before_data = cases->fitted->stored_fit.sampled == SAMPLED_PRIOR;
    return run_tests(cases, &tests, before_data ? OF_REPLICATES : OF_DATA, report, status);
}
