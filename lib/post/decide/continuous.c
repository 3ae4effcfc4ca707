#include "post/decide/continuous.h"

#include "io/selection.h"
#include "num/scalar.h"
#include "num/sort.h"
#include "num/vector.h"
#include "post/lookup/written.h"

#include <stdlib.h>
#include <string.h>

enum { SCALES = 64, LANDMARKS = 64, FINE_POINTS = 65, BATCHES = 16 };

struct solution {
    struct estimate action, loss;
    double evpi;
};

/* The expected loss over a span of the worlds, as a function of the action. */
struct search {
    const struct aim *aim;
    struct formulas formulas;
    size_t action_slot, theta_slot, result_slot;
    const double *theta; /* or NULL */
    size_t first, end;
    double *losses; /* in each world, for the last action that was tried */
};

static double span_loss(double action, void *context)
{
    struct search *search = context;
    const double *weights = search->formulas.worlds->weights;
    double *row = calculation_row(search->formulas.calculation), total = 0;
    row[search->action_slot] = action;
    for (size_t i = search->first; i < search->end; i++) {
        if (search->theta)
            row[search->theta_slot] = search->theta[i];
        search->losses[i] =
            -search->aim->sense * formulas_run(&search->formulas, i)[search->result_slot];
        total += weights[i] > 0 ? weights[i] * search->losses[i] : 0;
    }
    return isnan(total) ? INFINITY : total;
}

/* Places to look first: the ends of the range, every scale, and values of the variables. */
static size_t coarse_points(const struct search *search, struct interval range, double *points)
{
    const struct formulas *formulas = &search->formulas;
    size_t count = 0, n_kept = 0, length = search->end - search->first;
    for (int i = 0; i <= 2 * SCALES; i++)
        points[count++] = isfinite(range.lower)
                              ? range.lower + (range.upper - range.lower) * i / (2 * SCALES)
                          : i == SCALES ? 0
                                        : copysign(ldexp(1, abs(i - SCALES) - 24), i - SCALES);
    size_t n_sources = formulas->n_used + (search->theta != NULL);
    for (size_t i = 0; n_sources && i < MIN(LANDMARKS, length * n_sources); i++) {
        size_t source = i % n_sources;
        const double *values =
            source == formulas->n_used
                ? search->theta
                : formulas->worlds->draws.values + formulas->used[source] * formulas->worlds->count;
        double x = values[search->first + i * length / LANDMARKS];
        if (x > range.lower && x < range.upper)
            points[count++] = x;
    }
    sort_doubles(count, points);
    for (size_t i = 0; i < count; i++)
        if (!n_kept || points[i] > points[n_kept - 1])
            points[n_kept++] = points[i];
    return n_kept;
}

/* At NaN if the loss is nowhere finite, or falls without end. */
static struct extremum span_best(struct search *search, size_t first, size_t end)
{
    struct interval range = search->aim->range;
    if (!(range.lower < range.upper))
        range = WHOLE_LINE;
    search->first = first;
    search->end = end;
    double points[2 * SCALES + 1 + LANDMARKS], values[LENGTH(points)];
    size_t count = coarse_points(search, range, points), lowest = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = span_loss(points[i], search);
        lowest = values[i] < values[lowest] ? i : lowest;
    }
    struct scalar_function f = {span_loss, search};
    struct extremum best =
        scalar_minimum(f, count, points, values, (struct extremum){NAN, INFINITY});
    if (!isfinite(best.value) || (isinf(range.lower) && (lowest == 0 || lowest == count - 1)))
        return (struct extremum){NAN, NAN};
    if (end - first == 1)
        return best;

    /* A loss with steps is ragged over draws, so look closely around the best. */
    double from = points[lowest - (lowest > 0)], to = points[MIN(lowest + 1, count - 1)];
    for (size_t i = 0; i < FINE_POINTS; i++) {
        points[i] = from + (to - from) * i / (FINE_POINTS - 1);
        values[i] = span_loss(points[i], search);
    }
    return scalar_minimum(f, FINE_POINTS, points, values, best);
}

static bool search_all(struct search *search, struct solution *out, struct status *status)
{
    const struct worlds *worlds = search->formulas.worlds;
    size_t count = worlds->count;
    struct extremum best = span_best(search, 0, count);
    if (isnan(best.at))
        return FAIL(status, "no action is best: the loss is undefined in some draw, or goes on "
                            "falling\nlimit the action with --range LO:HI");
    span_loss(best.at, search);
    *out = (struct solution){{best.at, NAN}, worlds_mean(worlds, search->losses), best.value};
    for (size_t i = 0; i < count && !isnan(out->evpi); i++)
        out->evpi -= worlds->weights[i] > 0 ? span_best(search, i, i + 1).value : 0;
    if (worlds->sampled && count >= BATCHES) {
        double actions[BATCHES];
        for (size_t b = 0; b < BATCHES; b++)
            actions[b] = span_best(search, b * count / BATCHES, (b + 1) * count / BATCHES).at;
        out->action.error = sqrt(vector_variance(BATCHES, actions) / BATCHES);
    }
    return true;
}

/* The mean for p = NaN, and else the quantile, whose loss is `scale` times the pinball loss. */
static struct solution summarise(const struct worlds *worlds, const double *theta, double p,
                                 double scale, double *losses)
{
    struct estimate a = isnan(p) ? worlds_mean(worlds, theta) : worlds_quantile(worlds, theta, p);
    for (size_t i = 0; i < worlds->count; i++) {
        double error = theta[i] - a.value;
        losses[i] = isnan(p) ? error * error : scale * error * (p - (error < 0));
    }
    struct estimate loss = worlds_mean(worlds, losses);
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
        if (!vector_finite(worlds->count, draws->values + j * worlds->count)) {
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
                summarise(worlds, worlds->draws.values + columns[i] * worlds->count, p,
                          absolute ? 2 : 1, losses));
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

static bool compile(struct search *search, const struct worlds *worlds, const char *action,
                    bool *in_turn, struct status *status)
{
    const struct aim *aim = search->aim;
    const struct strings *names = &worlds->draws.names;
    const char *text = aim->text;
    bool weighted = written_is_call(text, "weighted");
    if (weighted)
        text = text_format(worlds->arena, "%s * (%s - theta)^2", text + strlen("weighted"), action);
    if (has_stem(names, action) || text_equal(action, "theta"))
        return MISUSE(status, "'%s' is a variable\ngive the action another name with --action",
                      action);
    *in_turn = aim->variables.count || weighted || !has_stem(names, "theta");
    search->formulas =
        formulas_new(worlds, &(struct strings){1 + *in_turn, (const char *[]){action, "theta"}});
    search->action_slot = names->count;
    search->theta_slot = names->count + 1;
    struct calculation *calculation = search->formulas.calculation;
    if (!calculation_add_number(calculation, text, &search->result_slot, status)) {
        if (name_length(text) == strlen(text))
            status_prefix(status,
                          "expected squared, absolute, quantile(P), weighted(W) or an expression");
        return false;
    }
    formulas_seal(&search->formulas);
    *in_turn = *in_turn && calculation_uses(calculation, search->theta_slot);
    if (!calculation_uses(calculation, search->action_slot))
        return MISUSE(status,
                      "'%s' does not depend on the action %s\n"
                      "for a choice among actions, write each as 'NAME = EXPRESSION'",
                      text, action);
    return *in_turn || !aim->variables.count ||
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

    struct search search = {aim, .losses = NEW(worlds->arena, double, worlds->count)};
    bool in_turn;
    size_t count = 1, *columns = NULL;
    if (!compile(&search, worlds, action, &in_turn, status) ||
        (in_turn && !(columns = choose_variables(aim, worlds, &count, status))))
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *name = columns ? worlds->draws.names.items[columns[i]] : action;
        struct solution solution;
        search.theta = columns ? worlds->draws.values + columns[i] * worlds->count : NULL;
        if (!search_all(&search, &solution, status)) {
            status_prefix(status, "%s", name);
            return false;
        }
        add_row(report, aim->sense, name, solution);
    }
    return true;
}
