#include "post/decide/choice.h"

#include "lang/constant.h"
#include "lang/parse.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

enum { MOST_ACTIONS = 1000 };

struct strings choice_split(struct arena *arena, const struct strings *texts)
{
    struct strings all = {0};
    for (size_t i = 0; i < texts->count; i++) {
        struct strings parts = text_split(arena, texts->items[i], ';');
        for (size_t j = 0; j < parts.count; j++)
            if (*parts.items[j] || j == 0)
                strings_add(arena, &all, parts.items[j]);
    }
    return all;
}

const char *choice_right_side(const char *text)
{
    const char *sign = text + strcspn(text, "=<>!(");
    return sign[0] == '=' && sign[1] != '=' ? sign + 1 + strspn(sign + 1, " \t") : NULL;
}

bool choice_add(struct arena *arena, struct choice *choice, const char *name, const double *values,
                struct status *status)
{
    size_t count = choice->actions.count;
    if (strings_find(&choice->actions, name) >= 0)
        return FAIL(status, "two actions are named '%s'", name);
    if (count == MOST_ACTIONS)
        return FAIL(status, "there may be at most %d actions", MOST_ACTIONS);
    for (size_t i = 0; i < choice->n_worlds; i++)
        if (!isfinite(values[i]))
            return FAIL(status, "the action '%s' has no finite value in draw or state %zu", name,
                        i + 1);
    double *utilities = COPY(arena, double, values, choice->n_worlds);
    vector_scale(choice->n_worlds, choice->sense, utilities);
    *PUSH(arena, choice->utilities, count) = utilities;
    strings_add(arena, &choice->actions, name);
    return true;
}

static const double *read_vector(struct arena *arena, const char *text, struct choice *choice,
                                 struct status *status)
{
    const struct node *node = parse_expression(arena, text, NULL, status);
    struct array array;
    if (!node || !constant_array(arena, node, NULL, &array, status))
        return NULL;
    if (!choice->n_worlds)
        choice->n_worlds = array.n_columns;
    bool fits = array.rank == 1 && array.n_columns == choice->n_worlds && array.n_columns > 1;
    return fits || FAIL_AT(node, status,
                           "expected a number for each of two or more states, and as "
                           "many for every action")
               ? array.values
               : NULL;
}

bool choice_parse(struct arena *arena, const struct worlds *worlds, const struct strings *texts,
                  struct choice *choice, struct status *status)
{
    if (worlds)
        choice->n_worlds = worlds->count;
    for (size_t i = 0; i < texts->count; i++) {
        const char *text = texts->items[i], *right = choice_right_side(text);
        const char *name = text_split(arena, text, '=').items[0];
        if (!right || !*name)
            return MISUSE(status, "'%s' names no action\nwrite each as 'NAME = EXPRESSION'", text);
        const double *values = worlds ? draws_evaluate(arena, &worlds->draws, right, status)
                                      : read_vector(arena, right, choice, status);
        if (!values || !choice_add(arena, choice, name, values, status))
            return false;
    }
    return true;
}

bool choice_finish(struct arena *arena, struct choice *choice, double abstain,
                   struct status *status)
{
    double *values = NEW(arena, double, choice->n_worlds);
    vector_fill(choice->n_worlds, abstain, values);
    return (isnan(abstain) || choice_add(arena, choice, "abstain", values, status)) &&
           (choice->actions.count > 1 || MISUSE(status, "a choice needs two actions or more"));
}

size_t choice_best(const struct choice *choice, const double *weights, double *utility)
{
    const double rounding = 1e-14;
    size_t best = 0;
    for (size_t a = 0; a < choice->actions.count; a++) {
        double sum = vector_dot(choice->n_worlds, weights, choice->utilities[a]);
        if (a == 0 || sum > *utility + rounding * fabs(sum)) {
            best = a;
            *utility = sum;
        }
    }
    return best;
}

/* In each world: what the action loses against the best there, and its share of being that one. */
static void compare(const struct choice *choice, size_t action, double *regrets, double *wins)
{
    for (size_t i = 0; i < choice->n_worlds; i++) {
        double own = choice->utilities[action][i], top = own, ties = 0;
        for (size_t a = 0; a < choice->actions.count; a++) {
            top = MAX(top, choice->utilities[a][i]);
            ties += choice->utilities[a][i] == own;
        }
        regrets[i] = top - own;
        wins[i] = top == own ? 1 / ties : 0;
    }
}

struct estimate choice_evpi(const struct choice *choice, const struct worlds *worlds)
{
    double utility, *regrets = NEW(worlds->arena, double, 2 * worlds->count);
    compare(choice, choice_best(choice, worlds->weights, &utility), regrets,
            regrets + worlds->count);
    return worlds_mean(worlds, regrets);
}

void choice_evpi_table(const struct choice *choice, const struct worlds *worlds,
                       struct report *report)
{
    struct estimate evpi = choice_evpi(choice, worlds);
    report->names = text_split(report->arena, "evpi,mcse", ',');
    report_estimate(report, evpi.value, evpi.error);
    report_number(report, evpi.error);
}

static void add_prospects(const struct choice *choice, const struct worlds *worlds, size_t action,
                          struct report *report, const struct status *status)
{
    size_t count = worlds->count;
    double utility, *work = NEW(worlds->arena, double, 2 * count);
    size_t best = choice_best(choice, worlds->weights, &utility);
    compare(choice, action, work, work + count);
    struct estimate mean = worlds_mean(worlds, choice->utilities[action]);
    struct estimate regret = worlds_mean(worlds, work), wins = worlds_mean(worlds, work + count);
    report_estimate(report, choice->sense * mean.value, mean.error);
    report_number(report, mean.error);
    report_estimate(report, wins.value, wins.error);
    report_estimate(report, regret.value, regret.error);
    report_number(report, action == best);

    vector_copy(count, choice->utilities[best], work);
    vector_axpy(count, -1, choice->utilities[action], work);
    struct estimate lead = worlds_mean(worlds, work);
    if (lead.value < 2 * lead.error)
        note(status, "'%s' leads '%s' by less than two Monte Carlo errors\ntake more draws",
             choice->actions.items[best], choice->actions.items[action]);
    arena_release(work);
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

bool choice_table(const struct choice *choice, const struct worlds *worlds, bool thresholds,
                  struct report *report, struct status *status)
{
    if (thresholds && choice->n_worlds != 2)
        return MISUSE(status, "thresholds need a table with two states");
    struct arena *arena = report->arena;
    const char *names = worlds ? text_format(arena, "action,%s,mcse,p_best,regret,best",
                                             sense_column(choice->sense))
                               : "action";
    report->names =
        text_split(arena, thresholds ? text_format(arena, "%s,from,to", names) : names, ',');
    for (size_t a = 0; a < choice->actions.count; a++) {
        report_text(report, choice->actions.items[a]);
        if (worlds)
            add_prospects(choice, worlds, a, report, status);
        if (thresholds)
            add_thresholds(choice, a, report);
    }
    return true;
}
