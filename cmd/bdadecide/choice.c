#include "bdadecide/choice.h"

#include "base/simd.h"
#include "bdadecide/law.h"
#include "lang/constant.h"
#include "lang/parse.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

enum { MOST_ACTIONS = 1000 };

/* Among so few, a quadrature is also cut wherever two of them cross. */
enum { MOST_CROSSED = 12 };

/* A line that names no action carries on the statement before it. */
static void add_lines(struct arena *arena, const char *text, struct strings *all)
{
    struct strings lines = text_split(arena, text, '\n');
    size_t first = all->count;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (!*line || *line == '#')
            continue;
        if (all->count == first || choice_right_side(line))
            strings_add(arena, all, line);
        else
            all->items[all->count - 1] =
                text_format(arena, "%s\n%s", all->items[all->count - 1], line);
    }
}

struct strings choice_split(struct arena *arena, const struct strings *texts)
{
    struct strings all = {0};
    for (size_t i = 0; i < texts->count; i++) {
        struct strings parts = text_split(arena, texts->items[i], ';');
        size_t first = all.count;
        for (size_t j = 0; j < parts.count; j++)
            add_lines(arena, parts.items[j], &all);
        if (all.count == first)
            strings_add(arena, &all, "");
    }
    return all;
}

const char *choice_right_side(const char *text)
{
    const char *sign = text + strcspn(text, "=<>!(");
    return sign[0] == '=' && sign[1] != '=' ? sign + 1 + strspn(sign + 1, " \t\n") : NULL;
}

bool choice_add(struct arena *arena, struct choice *choice, const char *name, double *values,
                struct status *status)
{
    size_t count = choice->actions.count;
    if (strings_find(&choice->actions, name) >= 0)
        return FAIL(status, "two actions are named '%s'", name);
    if (count == MOST_ACTIONS)
        return FAIL(status, "there may be at most %d actions", MOST_ACTIONS);
    if (!vector_finite(choice->n_scenarios, values)) {
        size_t i = 0;
        while (isfinite(values[i]))
            i++;
        return FAIL(status, "the action '%s' has no finite value in draw or state %zu", name,
                    i + 1);
    }
    if (choice->sense == SENSE_LOSS)
        vector_scale(choice->n_scenarios, -1, values);
    *PUSH(arena, choice->utilities, count) = values;
    strings_add(arena, &choice->actions, name);
    return true;
}

static double *read_vector(struct arena *arena, const char *text, struct choice *choice,
                           struct status *status)
{
    const struct node *node = parse_expression(arena, text, NULL, status);
    struct array array;
    if (!node || !constant_array(arena, node, NULL, &array, status))
        return NULL;
    if (!choice->n_scenarios)
        choice->n_scenarios = array.n_columns;
    bool fits = array.rank == 1 && array.n_columns == choice->n_scenarios && array.n_columns > 1;
    return fits || FAIL_AT(node, status,
                           "expected a number for each of two or more states, and as "
                           "many for every action")
               ? COPY(arena, double, array.values, array.n_columns)
               : NULL;
}

/* A formula for each expression, and then for each comparison of two that a quadrature wants. */
static struct loss_formula *compile(const struct scenarios *scenarios,
                                    const struct strings *expressions, size_t *count,
                                    struct status *status)
{
    struct strings texts = {0};
    for (size_t i = 0; i < expressions->count; i++)
        strings_add(scenarios->arena, &texts, expressions->items[i]);
    for (size_t i = 0;
         scenarios->quadrature && expressions->count <= MOST_CROSSED && i < expressions->count; i++)
        for (size_t j = 0; j < i; j++)
            strings_add(
                scenarios->arena, &texts,
                text_format(scenarios->arena, "(%s\n) > (%s\n)", texts.items[i], texts.items[j]));
    struct loss_formula *formulas =
        NEW(scenarios->arena, struct loss_formula, *count = texts.count);
    for (size_t i = 0; i < texts.count; i++)
        if (!formula_compile(&formulas[i], scenarios, texts.items[i], &(struct formula_names){0},
                             status))
            return NULL;
    return formulas;
}

static bool add_formulas(struct choice *choice, struct scenarios *scenarios, bool may_smooth,
                         const struct strings *names, const struct strings *expressions,
                         struct status *status)
{
    size_t count;
    const struct loss_formula *formulas = compile(scenarios, expressions, &count, status);
    if (formulas && may_smooth && scenarios_smooth(scenarios, count, formulas, status))
        formulas = compile(scenarios, expressions, &count, status);
    if (!formulas)
        return false;
    for (size_t i = 0; i < names->count; i++)
        if (scenarios_extend(scenarios, &formulas[i]) == REACH_NEVER)
            return FAIL(status, "the action '%s' " UNREACHED, names->items[i]);
    scenarios_cut(scenarios, count, formulas);
    choice->n_scenarios = scenarios->count;
    for (size_t i = 0; i < names->count; i++) {
        double *values = NEW(scenarios->arena, double, scenarios->count);
        formula_run(&formulas[i], values);
        if (!choice_add(scenarios->arena, choice, names->items[i], values, status))
            return false;
        if (!scenarios_have_mean(scenarios, values))
            return FAIL(status, "the action '%s' " UNREACHED, names->items[i]);
    }
    return true;
}

bool choice_parse(struct arena *arena, struct scenarios *scenarios, bool may_smooth,
                  const struct strings *texts, struct choice *choice, struct status *status)
{
    struct strings names = {0}, expressions = {0};
    for (size_t i = 0; i < texts->count; i++) {
        const char *text = texts->items[i], *right = choice_right_side(text);
        const char *name = text_split(arena, text, '=').items[0];
        if (!right || !*name)
            return MISUSE(status, "'%s' names no action\nwrite each as 'NAME = EXPRESSION'", text);
        strings_add(arena, &names, name);
        strings_add(arena, &expressions, right);
    }
    if (scenarios)
        return add_formulas(choice, scenarios, may_smooth, &names, &expressions, status);
    for (size_t i = 0; i < names.count; i++) {
        double *values = read_vector(arena, expressions.items[i], choice, status);
        if (!values || !choice_add(arena, choice, names.items[i], values, status))
            return false;
    }
    return true;
}

bool choice_finish(struct arena *arena, struct choice *choice, double abstain,
                   struct status *status)
{
    double *values = NEW(arena, double, choice->n_scenarios);
    vector_fill(choice->n_scenarios, abstain, values);
    return (isnan(abstain) || choice_add(arena, choice, "abstain", values, status)) &&
           (choice->actions.count > 1 || MISUSE(status, "a choice needs two actions or more"));
}

size_t choice_best(const struct choice *choice, const double *weights, double *utility)
{
    const double rounding = 1e-14;
    size_t best = 0;
    for (size_t a = 0; a < choice->actions.count; a++) {
        double sum = vector_dot(choice->n_scenarios, weights, choice->utilities[a]);
        if (a == 0 || sum > *utility + rounding * fabs(sum)) {
            best = a;
            *utility = sum;
        }
    }
    return best;
}

/* The action that is best on average; and in each scenario the greatest utility, and how many
 * actions have it. */
struct ideal {
    size_t action;
    double *tops, *ties;
    double *work;
    struct estimate mean; /* of that action */
};

static void challenge(size_t count, const double *own, double *tops, double *ties)
{
    SIMD
    for (size_t i = 0; i < count; i++) {
        ties[i] = (own[i] > tops[i] ? 0 : ties[i]) + (own[i] >= tops[i] ? 1.0 : 0.0);
        tops[i] = MAX(tops[i], own[i]);
    }
}

static void share_wins(size_t count, const double *own, const double *tops, const double *ties,
                       double *wins)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        wins[i] = (own[i] == tops[i] ? 1.0 : 0.0) / ties[i];
}

static struct ideal find_ideal(const struct choice *choice, const struct scenarios *scenarios)
{
    size_t count = scenarios->count;
    double utility;
    size_t best = choice_best(choice, scenarios->weights, &utility);
    struct ideal ideal = {best, COPY(scenarios->arena, double, choice->utilities[0], count),
                          NEW(scenarios->arena, double, count),
                          NEW(scenarios->arena, double, count),
                          scenarios_mean(scenarios, choice->utilities[best])};
    for (size_t a = 0; a < choice->actions.count; a++)
        challenge(count, choice->utilities[a], ideal.tops, ideal.ties);
    return ideal;
}

static struct estimate mean_gap(const struct scenarios *scenarios, const double *x, const double *y,
                                double *work)
{
    vector_add_scaled(scenarios->count, x, -1, y, work);
    return scenarios_mean(scenarios, work);
}

struct estimate choice_evpi(const struct choice *choice, const struct scenarios *scenarios)
{
    struct ideal ideal = find_ideal(choice, scenarios);
    return mean_gap(scenarios, ideal.tops, choice->utilities[ideal.action], ideal.work);
}

void choice_evpi_table(const struct choice *choice, const struct scenarios *scenarios,
                       struct report *report)
{
    struct estimate evpi = choice_evpi(choice, scenarios);
    report->names = text_split(report->arena, "evpi,mcse", ',');
    report_estimate(report, evpi.value, evpi.error);
    report_number(report, evpi.error);
}

/* For a column whose error only settles how it is rounded. */
static void add_mean(struct report *report, const struct scenarios *scenarios, const double *values)
{
    if (report->exact) {
        report_number(report, vector_dot(scenarios->count, scenarios->weights, values));
    } else {
        struct estimate mean = scenarios_mean(scenarios, values);
        report_estimate(report, mean.value, mean.error);
    }
}

static void add_prospects(const struct choice *choice, const struct scenarios *scenarios,
                          const struct ideal *ideal, size_t action, struct report *report,
                          const struct status *status)
{
    const double *own = choice->utilities[action];
    struct estimate mean = scenarios_mean(scenarios, own);
    report_estimate(report, choice->sense * mean.value, mean.error);
    report_number(report, mean.error);
    share_wins(scenarios->count, own, ideal->tops, ideal->ties, ideal->work);
    add_mean(report, scenarios, ideal->work);
    vector_add_scaled(scenarios->count, ideal->tops, -1, own, ideal->work);
    add_mean(report, scenarios, ideal->work);
    report_number(report, action == ideal->action);

    /* The error of a difference is at most the sum of the two, which are doubled for safety. */
    if (ideal->mean.value - mean.value > 4 * (ideal->mean.error + mean.error))
        return;
    struct estimate lead = mean_gap(scenarios, choice->utilities[ideal->action], own, ideal->work);
    if (lead.value < 2 * lead.error)
        note(status, "'%s' leads '%s' by less than two Monte Carlo errors\ntake more draws",
             choice->actions.items[ideal->action], choice->actions.items[action]);
}

/* Each rival's expected utility is a line in the probability, and rules out one side of a point. */
static void add_thresholds(const struct choice *choice, size_t action, struct report *report)
{
    const double *own = choice->utilities[action];
    double from = 0, to = 1;
    for (size_t a = 0; a < choice->actions.count; a++) {
        double at_0 = own[0] - choice->utilities[a][0], at_1 = own[1] - choice->utilities[a][1];
        if (at_0 < 0)
            from = fmax(from, at_1 < 0 ? INFINITY : at_0 / (at_0 - at_1));
        else if (at_1 < 0)
            to = fmin(to, at_0 / (at_0 - at_1));
    }
    report_number(report, from <= to ? from : NAN);
    report_number(report, from <= to ? to : NAN);
}

void choice_table(const struct choice *choice, const struct scenarios *scenarios, bool thresholds,
                  struct report *report, const struct status *status)
{
    struct arena *arena = report->arena;
    const char *names = scenarios ? text_format(arena, "action,%s,mcse,p_best,regret,best",
                                                sense_column(choice->sense))
                                  : "action";
    report->names =
        text_split(arena, thresholds ? text_format(arena, "%s,from,to", names) : names, ',');
    struct ideal ideal = scenarios ? find_ideal(choice, scenarios) : (struct ideal){0};
    for (size_t a = 0; a < choice->actions.count; a++) {
        report_text(report, choice->actions.items[a]);
        if (scenarios)
            add_prospects(choice, scenarios, &ideal, a, report, status);
        if (thresholds)
            add_thresholds(choice, a, report);
    }
}
