/* What follows the bar in y | trials(n) + weights(w), with brms's names and arguments. */
#include "base/lacking.h"
#include "formula/parts.h"
#include "io/number.h"
#include "lang/constant.h"

#include <math.h>

enum { MOST_ADDITION_ARGUMENTS = 2 };

static bool parse_addition(const struct node *call, struct left_side *side, struct status *status)
{
    const struct {
        const char *name, *arguments[MOST_ADDITION_ARGUMENTS + 1];
        size_t n_required;
        const struct node **targets[MOST_ADDITION_ARGUMENTS];
    } kinds[] = {{"trials", {"x"}, 1, {&side->trials}},
                 {"se", {"x", "sigma"}, 1, {&side->se, &side->with_sigma}},
                 {"weights", {"x"}, 1, {&side->weights}},
                 {"cens", {"x", "y2"}, 1, {&side->censoring, &side->interval_end}},
                 {"trunc", {"lb", "ub"}, 0, {&side->lower, &side->upper}},
                 {"bhaz", {"df", "knots"}, 0, {&side->n_knots, &side->knots}},
                 {"mi", {"sdy"}, 0, {&side->noise}}};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (!node_is(call, NODE_CALL, kinds[i].name))
            continue;
        const struct node *arguments[MOST_ADDITION_ARGUMENTS];
        if (!node_arguments(call, kinds[i].arguments, kinds[i].n_required, arguments, status))
            return false;
        for (size_t k = 0; kinds[i].arguments[k]; k++) {
            if (*kinds[i].targets[k] && (arguments[k] || !k))
                return FAIL_AT(call, status, "%s() is given twice", call->text);
            *kinds[i].targets[k] = arguments[k];
        }
        side->imputes |= text_equal(call->text, "mi");
        return call->n_children || text_equal(call->text, "mi") ||
               FAIL_AT(call, status, "%s() needs %s or %s", call->text, kinds[i].arguments[0],
                       kinds[i].arguments[1]);
    }
    const char *advice = lacking_advice(LACKING_FUNCTION, call->text);
    return advice ? FAIL_AT(call, status, "bda has no %s()\n%s", call->text, advice)
                  : FAIL_AT(call, status,
                            "expected trials(), se(), weights(), cens(), trunc(), mi() or bhaz()");
}

static bool parse_additions(const struct node *node, struct left_side *side, struct status *status)
{
    if (!node_is(node, NODE_OPERATOR, "+") || node->n_children != 2)
        return parse_addition(node, side, status);
    return parse_additions(node->children[0], side, status) &&
           parse_addition(node->children[1], side, status);
}

/* Surv(time), Surv(time, event) or Surv(start, stop, event). */
static bool parse_survival(const struct node *call, struct left_side *side, struct status *status)
{
    static const char *const names[] = {"time", "time2", "event", "type", NULL};
    const struct node *arguments[4];
    if (!node_arguments(call, names, 1, arguments, status))
        return false;
    const struct node *type = arguments[3];
    if (type && !node_is(type, NODE_STRING, "right") && !node_is(type, NODE_STRING, "counting"))
        return FAIL_AT(type, status,
                       "Surv() is for censoring on the right\nwrite y | cens(kind, upper)");
    bool enters_late = arguments[1] && arguments[2];
    side->outcomes = call->children;
    while (*side->outcomes != arguments[enters_late])
        side->outcomes++;
    side->lower = enters_late ? arguments[0] : NULL;
    side->censoring = arguments[2] ? arguments[2] : arguments[1];
    side->marks_events = side->censoring;
    return true;
}

bool additions_parse(const struct node *const *left, struct left_side *side, struct status *status)
{
    bool has_bar = node_is(*left, NODE_OPERATOR, "|") && !(*left)->bracketed;
    *side = (struct left_side){.n_outcomes = 1, .outcomes = has_bar ? (*left)->children : left};
    const struct node *first = side->outcomes[0];
    if (first->kind == NODE_TUPLE || node_is(first, NODE_CALL, "cbind") ||
        node_is(first, NODE_CALL, "mvbind")) {
        if (!first->n_children)
            return FAIL_AT(first, status, "expected the columns of the response");
        side->n_outcomes = first->n_children;
        side->outcomes = first->children;
    }
    if (node_is(first, NODE_CALL, "Surv") && !parse_survival(first, side, status))
        return false;
    return !has_bar || parse_additions((*left)->children[1], side, status);
}

static bool is_count(double value)
{
    return value >= 0 && value == floor(value);
}

static bool is_not_negative(double value)
{
    return value >= 0;
}

static bool is_positive(double value)
{
    return value > 0;
}

static bool is_censoring(double value)
{
    return value == floor(value) && value >= CENSORED_LEFT && value <= CENSORED_INTERVAL;
}

static bool is_number(double value)
{
    return !isnan(value);
}

/* What the values of an addition must be. */
struct rule {
    bool (*holds)(double value);
    const char *wording;
};

static bool read_checked(struct frame *frame, const struct node *node, struct rule rule,
                         const double **values)
{
    if (!node)
        return true;
    if (!(*values = (rule.holds == is_number ? frame_evaluate_any : frame_evaluate)(frame, node)))
        return false;
    for (size_t row = 0; row < frame->n_rows; row++)
        if (!rule.holds((*values)[row]) && !(frame->missing_allowed && isnan((*values)[row])))
            return FAIL_IN_ROW(frame, row, "%s is %s, but %s", node_text(frame->arena, node),
                               number_text(frame->arena, (*values)[row]), rule.wording);
    return true;
}

#define CENSORING_RULE "cens() takes left, none, right and interval, or -1, 0, 1 and 2"

static bool read_censoring(struct frame *frame, const struct node *node, const double **values)
{
    const struct strings names = {4, (const char *[]){"left", "none", "right", "interval"}};
    enum column_kind kind;
    if (!frame_kind(frame, node, &kind))
        return false;
    if (kind != COLUMN_TEXT)
        return read_checked(frame, node, (struct rule){is_censoring, CENSORING_RULE}, values);
    const struct labels *labels = frame_labels(frame, (size_t)frame_find(frame, node));
    if (!labels)
        return false;
    double *codes = NEW(frame->arena, double, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++) {
        if (labels->codes[row] == LABEL_MISSING)
            continue;
        const char *label = labels->levels.items[labels->codes[row]];
        codes[row] = (double)strings_find(&names, label) + CENSORED_LEFT;
        if (codes[row] < CENSORED_LEFT)
            return FAIL_IN_ROW(frame, row, "%s is '%s', but " CENSORING_RULE, node->text, label);
    }
    *values = codes;
    return true;
}

/* As in R, an event is 1 and censoring 0; or if there is a 2, they are 2 and 1. */
static bool read_events(struct frame *frame, const struct node *node, const double **censoring)
{
    const char *name = text_format(frame->arena, "%s counts from 1", node_text(frame->arena, node));
    const double *events = frame_evaluate(frame, node);
    if (!events)
        return false;
    const struct fitted_constants *earlier = frame_earlier(frame);
    bool from_one =
        earlier ? fitted_constants_has(earlier, name) : frame_range(frame, events).upper == 2;
    if (from_one)
        fitted_constants_keep(frame->fitted_constants, name, (struct strings){0});
    double *codes = NEW(frame->arena, double, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++) {
        codes[row] = 1 + from_one - events[row];
        if (codes[row] != CENSORED_NOT && codes[row] != CENSORED_RIGHT && !isnan(codes[row]))
            return FAIL_IN_ROW(frame, row,
                               "%s is %s, but Surv() takes 0 and 1, or 1 and 2\n"
                               "say which is the event, as in Surv(time, status == 2)",
                               node_text(frame->arena, node),
                               number_text(frame->arena, events[row]));
    }
    *censoring = codes;
    return true;
}

/* Rows that are not intervals may lack an end. */
static bool read_intervals(struct frame *frame, const struct node *end, struct observed *response)
{
    if (end && !(response->interval_end = frame_evaluate_any(frame, end)))
        return false;
    for (size_t row = 0; row < frame->n_rows; row++) {
        if (response->censoring[row] != CENSORED_INTERVAL ||
            isnan(response->outcomes[0].values[row]))
            continue;
        if (!end)
            return FAIL_IN_ROW(frame, row,
                               "an interval needs its upper end\n"
                               "name that column too: cens(kind, upper)");
        if (!(response->interval_end[row] > response->outcomes[0].values[row]))
            return FAIL_IN_ROW(frame, row, "%s, the upper end of the interval, must be above %s",
                               node_text(frame->arena, end), response->outcomes[0].name);
    }
    return true;
}

static bool check_truncation(struct frame *frame, const struct observed *response)
{
    for (size_t row = 0; row < frame->n_rows; row++) {
        double lower = response->lower ? response->lower[row] : -INFINITY;
        double upper = response->upper ? response->upper[row] : INFINITY;
        if (lower >= upper)
            return FAIL_IN_ROW(frame, row, "trunc() has lb = %g, which is not below ub = %g", lower,
                               upper);
        for (size_t i = 0; !frame->predicting && i < response->n_outcomes; i++) {
            const struct outcome *outcome = &response->outcomes[i];
            if (outcome->values[row] < lower || outcome->values[row] > upper)
                return FAIL_IN_ROW(frame, row, "%s is %s, outside the bounds of trunc(), %g and %g",
                                   outcome->name, number_text(frame->arena, outcome->values[row]),
                                   lower, upper);
        }
    }
    return true;
}

struct presence {
    const struct frame *frame;
    bool complete;
};

static void check_present(void *context, const struct node *name)
{
    struct presence *presence = context;
    presence->complete &= frame_find(presence->frame, name) >= 0;
}

/* Weights and censoring describe an outcome, so rows to be predicted may lack them. */
static bool is_known(const struct frame *frame, const struct node *node,
                     const struct observed *response)
{
    struct presence presence = {frame, node && response->outcomes[0].values};
    if (node && frame->predicting)
        node_visit_names(node, check_present, &presence);
    return presence.complete;
}

static const double *fill_unknown(struct frame *frame, const double *values, double usual)
{
    double *filled = NEW(frame->arena, double, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++)
        filled[row] = values && !isnan(values[row]) ? values[row] : usual;
    return filled;
}

/* A row that lacks its reading needs no error. */
static bool read_noise(struct frame *frame, const struct left_side *side, struct observed *response)
{
    const double *values = response->outcomes->values, *given;
    if (side->se)
        return FAIL_AT(side->se, frame->status, "give the errors to se() or to mi(), not both");
    double *se = NEW(frame->arena, double, frame->n_rows);
    response->se = se;
    response->se_with_sigma = response->is_noisy = frame->missing_allowed = true;
    bool read = !values ||
                read_checked(frame, side->noise,
                             (struct rule){is_not_negative, "an error cannot be negative"}, &given);
    frame->missing_allowed = false;
    for (size_t row = 0; read && values && row < frame->n_rows; row++)
        if (isnan(se[row] = isnan(values[row]) ? 0 : given[row]))
            return FAIL_IN_ROW(frame, row, "%s is missing, but %s is not",
                               node_text(frame->arena, side->noise), response->outcomes->name);
    return read;
}

bool additions_build(struct frame *frame, const struct left_side *side, struct observed *response)
{
    const struct rule trials = {is_count, "trials() takes whole numbers from 0"},
                      weights = {is_not_negative, "a weight cannot be negative"},
                      only_error = {is_positive, "se() must be positive, unless sigma = TRUE"},
                      added_error = {is_not_negative, "se() cannot be negative"},
                      bound = {is_number, "a bound must be a number"};
    if (!constant_switch(side->with_sigma, &frame->scope, &response->se_with_sigma, frame->status))
        return false;
    if (!read_checked(frame, side->trials, trials, &response->trials) ||
        !read_checked(frame, side->se, response->se_with_sigma ? added_error : only_error,
                      &response->se) ||
        !read_checked(frame, side->lower, bound, &response->lower) ||
        !read_checked(frame, side->upper, bound, &response->upper) ||
        !check_truncation(frame, response) || (side->noise && !read_noise(frame, side, response)))
        return false;
    response->is_imputed = side->imputes;
    frame->missing_allowed = frame->predicting;
    bool read = (!is_known(frame, side->weights, response) ||
                 read_checked(frame, side->weights, weights, &response->weights)) &&
                (!is_known(frame, side->censoring, response) ||
                 ((side->marks_events ? read_events : read_censoring)(frame, side->censoring,
                                                                      &response->censoring) &&
                  read_intervals(frame, side->interval_end, response)));
    frame->missing_allowed = false;
    if (frame->predicting && side->weights)
        response->weights = fill_unknown(frame, response->weights, 1);
    if (frame->predicting && side->censoring)
        response->censoring = fill_unknown(frame, response->censoring, CENSORED_NOT);
    return read && (!(side->n_knots || side->knots) || baseline_build(frame, side, response));
}
