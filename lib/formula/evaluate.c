/* Expressions over a frame. Whatever they take from a whole column, such as its mean, is a constant
 * of the fit. */
#include "calc/reduction.h"
#include "formula/frame.h"
#include "io/number.h"
#include "lang/constant.h"
#include "num/sort.h"
#include "num/vector.h"

#include <math.h>

static bool bind_constant(struct binding *binding, double value)
{
    binding->kind = BINDING_CONSTANT;
    binding->value = value;
    return true;
}

static bool bind_data(const struct frame *frame, struct binding *binding, const double *values)
{
    binding->kind = BINDING_DATA;
    binding->data = values;
    binding->n_rows = frame->n_rows;
    return true;
}

/* T and F are TRUE and FALSE if the fit had no such columns. */
static bool is_truth_letter(struct frame *frame, const struct node *node)
{
    return (node_is(node, NODE_NAME, "T") || node_is(node, NODE_NAME, "F")) &&
           frame_fit_lacked(frame, node);
}

static bool resolve_name(struct frame *frame, const struct node *node, struct binding *binding)
{
    const struct scope *outer = frame->constants;
    if (outer && !outer->resolve(outer->context, node, binding, frame->status))
        return false;
    if (binding->kind != BINDING_NONE)
        return true;
    if (frame_computed(frame, node->text))
        return bind_data(frame, binding, frame_computed(frame, node->text));
    if (is_truth_letter(frame, node))
        return bind_constant(binding, *node->text == 'T');
    if (frame_find(frame, node) < 0 &&
        constant_number(node, NULL, &(double){0}, &(struct status){0}))
        return true;
    ptrdiff_t column = frame_require(frame, node);
    const double *values = column < 0 ? NULL : frame_numbers(frame, (size_t)column);
    if (!values)
        return false;
    if (table_is_constant(frame->table, (size_t)column))
        return bind_constant(binding, values[0]);
    return bind_data(frame, binding, values);
}

/* x %in% c(a, b) is x == a | x == b. */
static const struct node *any_equal(struct arena *arena, const struct node *x, size_t count,
                                    const struct node *const *members)
{
    const struct node *sides[] = {x, *members};
    if (count > 1) {
        sides[0] = any_equal(arena, x, count / 2, members);
        sides[1] = any_equal(arena, x, count - count / 2, members + count / 2);
    }
    return node_new(arena, NODE_OPERATOR, count > 1 ? "|" : "==", 2, sides, x->place);
}

static bool resolve_membership(struct frame *frame, const struct node *node,
                               struct binding *binding)
{
    const struct node *set = node->children[1];
    if (!node_is_vector(set) || !set->n_children)
        return FAIL_AT(set, frame->status, "expected a list, such as c(\"a\", \"b\")");
    binding->kind = BINDING_EXPRESSION;
    binding->expression =
        any_equal(frame->arena, node->children[0], set->n_children, set->children);
    return true;
}

static bool resolve_comparison(struct frame *frame, const struct node *node,
                               struct binding *binding)
{
    bool equal = text_equal(node->text, "==");
    if (!equal && !text_equal(node->text, "!="))
        return true;
    bool label_first = node->children[0]->kind == NODE_STRING;
    const struct node *name = node->children[label_first], *label = node->children[!label_first];
    if (name->kind != NODE_NAME)
        return true;
    ptrdiff_t column = frame_require(frame, name);
    const struct labels *labels = column < 0 ? NULL : frame_labels(frame, (size_t)column);
    if (!labels)
        return false;
    ptrdiff_t level = strings_find(&labels->levels, label->text);
    if (level < 0 && frame->fitting)
        return FAIL_AT(label, frame->status, "'%s' has no such label\nits labels are %s",
                       name->text, strings_join(frame->arena, &labels->levels, ", ", 8));
    double *values = NEW(frame->arena, double, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++)
        values[row] = labels->codes[row] == LABEL_MISSING
                          ? NAN
                          : (double)((labels->codes[row] == level) == equal);
    return bind_data(frame, binding, values);
}

/* Of the values that are not missing, as those of one of several responses may be. */
static double summarise(const struct frame *frame, const struct reduction *reduction,
                        double parameter, const double *values)
{
    struct arena *scratch = arena_new();
    struct elements seen = elements_new(scratch, frame->n_rows, NULL, parameter);
    seen.n = 0;
    for (size_t row = 0; row < frame->n_rows; row++)
        if (!isnan(values[row]))
            seen.x[seen.n++] = values[row];
    double result = seen.n ? reduction->reduce(&seen) : NAN;
    arena_free(scratch);
    return result;
}

static bool find_summary(struct frame *frame, const struct node *call, double *value)
{
    const struct reduction *reduction = reduction_find(call, NULL);
    size_t n_pooled;
    double parameter;
    if (!reduction_parse(call, &n_pooled, &parameter, frame->status))
        return false;
    if (n_pooled > 1 || !reduction->reduce)
        return FAIL_AT(call, frame->status,
                       "of the data, only one column can be summarised, and by one number");
    const struct node *of = call->children[0];
    const char *summary = reduction->name,
               *name = text_format(frame->arena, "%s(%s)", summary, node_text(frame->arena, of));
    if (reduction->takes_probability)
        name = text_format(frame->arena, "%s at %s", name, number_text(frame->arena, parameter));
    bool first = frame_claim(frame, text_format(frame->arena, "summary %s", name));
    /* Scoring reads the columns too, since they are part of the fingerprint. */
    if (first && !frame->fitting && !frame->predicting && !frame_evaluate_any(frame, of))
        return false;
    if (first && frame->fitting) {
        const double *values = frame_evaluate(frame, of);
        if (!values)
            return false;
        *value = summarise(frame, reduction, parameter, values);
        if (!isfinite(*value))
            return FAIL_AT(of, frame->status, "the %s of this is not finite", summary);
        fitted_constants_keep_numbers(frame->fitted_constants, name, 1, value);
    }
    const double *kept =
        fitted_constants_recall_numbers(frame->fitted_constants, name, 1, frame->status);
    if (kept)
        *value = *kept;
    return kept;
}

/* An argument of scale(): TRUE for the summary, FALSE to leave *value alone, or a number. */
static bool scale_argument(struct frame *frame, const struct node *argument, const char *summary,
                           const struct node *of, double *value)
{
    bool is_letter = argument && is_truth_letter(frame, argument);
    if (!argument || node_is(argument, NODE_NAME, "TRUE") || (is_letter && *argument->text == 'T'))
        return find_summary(frame, node_new(frame->arena, NODE_CALL, summary, 1, &of, of->place),
                            value);
    return is_letter || node_is(argument, NODE_NAME, "FALSE") ||
           constant_number(argument, &frame->scope, value, frame->status);
}

static const struct node *operate(struct arena *arena, const struct node *left, const char *symbol,
                                  double right)
{
    struct node *number = node_new(arena, NODE_NUMBER, "", 0, NULL, left->place);
    number->number = right;
    struct node *operand = COPY(arena, struct node, left, 1);
    operand->label = NULL;
    return node_new(arena, NODE_OPERATOR, symbol, 2, (const struct node *[]){operand, number},
                    left->place);
}

/* It stays an expression, so that a scaled response has its Jacobian. */
static bool resolve_scale(struct frame *frame, const struct node *call, struct binding *binding)
{
    static const char *const names[] = {"x", "center", "scale", NULL};
    const struct node *arguments[3];
    double centre = 0, scale = 1;
    if (!node_arguments(call, names, 1, arguments, frame->status) ||
        !scale_argument(frame, arguments[1], "mean", arguments[0], &centre) ||
        !scale_argument(frame, arguments[2], "sd", arguments[0], &scale))
        return false;
    if (scale == 0)
        return FAIL_AT(call, frame->status, "a constant cannot be scaled\nleave this term out");
    binding->kind = BINDING_EXPRESSION;
    binding->expression =
        operate(frame->arena, operate(frame->arena, arguments[0], "-", centre), "/", scale);
    return true;
}

static bool resolve_call(struct frame *frame, const struct node *call, struct binding *binding)
{
    static const char *const terms[] = {
        "factor", "as.factor", "ordered", "relevel", "interaction", "cut", "poly", "bs",
        "ns",     "offset",    "s",       "te",      "gp",          "rw",  "ar",   "ma",
        "arma",   "mo",        "mi",      "me",      "mm",          "gr",  "car"};
    if (text_equal(call->text, "scale"))
        return resolve_scale(frame, call, binding);
    suggestion_offer(&binding->suggestion, "scale");
    if (text_equal(call->text, "Surv"))
        return FAIL_AT(call, frame->status, "Surv() must be the whole of a response");
    if (reduction_find(call, &binding->suggestion))
        return bind_constant(binding, 0) && find_summary(frame, call, &binding->value);
    for (size_t i = 0; i < LENGTH(terms); i++) {
        if (text_equal(call->text, terms[i]))
            return FAIL_AT(call, frame->status,
                           "%s() is a term of a formula, and cannot stand here", call->text);
        suggestion_offer(&binding->suggestion, terms[i]);
    }
    return calendar_resolve(frame, call, binding);
}

static bool resolve(void *context, const struct node *node, struct binding *binding,
                    struct status *status)
{
    (void)status; /* it is the frame's */
    switch (node->kind) {
    case NODE_NAME:
        return resolve_name(context, node, binding);
    case NODE_OPERATOR:
        return (text_equal(node->text, "%in%") ? resolve_membership
                                               : resolve_comparison)(context, node, binding);
    case NODE_CALL:
        return resolve_call(context, node, binding);
    default:
        return true;
    }
}

struct scope frame_scope(struct frame *frame)
{
    return (struct scope){resolve, frame};
}

const double *frame_evaluate_any(struct frame *frame, const struct node *node)
{
    const struct program *program =
        program_compile(frame->arena, 1, &node, &frame->scope, frame->status);
    if (!program)
        return NULL;
    if (program_uses_inputs(program, 0) ||
        (program_by_row(program, 0) && program_rows(program) != frame->n_rows)) {
        place_fail(&node->place, frame->status, "expected a value for each row of the data");
        return NULL;
    }
    if (program_by_row(program, 0))
        return program_fixed_values(program, 0);
    double *values = NEW(frame->arena, double, frame->n_rows);
    vector_fill(frame->n_rows, *program_fixed_values(program, 0), values);
    return values;
}

bool frame_check_finite(struct frame *frame, const char *name, const double *values)
{
    for (size_t row = 0; row < frame->n_rows; row++)
        if (isinf(values[row]) || (isnan(values[row]) && !frame->missing_allowed))
            return FAIL_IN_ROW(
                frame, row, "%s is %s\nchange the expression, or remove the row", name,
                isnan(values[row]) ? "undefined" : number_text(frame->arena, values[row]));
    return true;
}

const double *frame_evaluate(struct frame *frame, const struct node *node)
{
    const double *values = frame_evaluate_any(frame, node);
    return values && frame_check_finite(frame, node_text(frame->arena, node), values) ? values
                                                                                      : NULL;
}
