/* The outcomes on the left of a formula. */
#include "base/simd.h"
#include "formula/factor.h"
#include "formula/parts.h"
#include "io/number.h"
#include "lang/machine.h"
#include "num/vector.h"

/* The first column that an outcome names, preferring one that is not a single -v value. */
struct subject {
    struct frame *frame;
    ptrdiff_t column;
};

static void consider_name(void *context, const struct node *name)
{
    struct subject *subject = context;
    ptrdiff_t column = frame_find(subject->frame, name);
    const struct table *table = subject->frame->table;
    if (column >= 0 && (subject->column < 0 || (table_is_constant(table, subject->column) &&
                                                !table_is_constant(table, column))))
        subject->column = column;
}

/* The frame's scope, but with the subject as the input. */
static bool resolve_subject(void *context, const struct node *node, struct binding *binding,
                            struct status *status)
{
    const struct subject *subject = context;
    struct frame *frame = subject->frame;
    if (frame_find(frame, node) != subject->column)
        return frame->scope.resolve(frame, node, binding, status);
    binding->kind = BINDING_ROWS;
    binding->n_rows = frame->n_rows;
    return true;
}

static double *derive(struct subject *subject, const struct node *node, const double *inputs)
{
    struct frame *frame = subject->frame;
    const struct program *program = program_compile(
        frame->arena, 1, &node, &(struct scope){resolve_subject, subject}, frame->status);
    if (!program)
        return NULL;
    struct machine *machine = machine_new(frame->arena, program);
    double ones[BLOCK], *slopes = NEW(frame->arena, double, frame->n_rows);
    vector_fill(BLOCK, 1, ones);
    machine_start(machine, inputs);
    for (size_t first = 0; first < frame->n_rows; first += BLOCK) {
        machine_forward(machine, first, MIN(BLOCK, frame->n_rows - first));
        machine_backward(machine, (const double *[]){ones}, slopes);
    }
    return slopes;
}

/* Over the rows that have a value. */
static bool one_sign(size_t n, const double *values, const double *slopes)
{
    bool rises = false, falls = false;
    for (size_t row = 0; row < n; row++) {
        if (isnan(values[row]))
            continue;
        if (!isfinite(slopes[row]) || slopes[row] == 0)
            return false;
        *(slopes[row] > 0 ? &rises : &falls) = true;
    }
    return rises != falls;
}

/* Only a monotone function is the column on another scale; y > 0 or abs(y) is another outcome. */
static bool find_jacobian(struct subject *subject, const struct node *node, struct outcome *outcome)
{
    struct frame *frame = subject->frame;
    const double *inputs = frame->columns[subject->column].numbers;
    if (node->kind == NODE_NAME || !inputs)
        return true;
    const char *name = text_format(frame->arena, "monotone %s", outcome->name);
    double *slopes = derive(subject, node, inputs);
    if (!slopes)
        return false;
    if (frame->fitting && one_sign(frame->n_rows, outcome->values, slopes))
        fitted_constants_keep(frame->fitted_constants, name, (struct strings){0});
    if (fitted_constants_has(frame->fitted_constants, name)) {
        for (size_t row = 0; row < frame->n_rows; row++)
            slopes[row] = isnan(outcome->values[row]) ? 0 : log(fabs(slopes[row]));
        outcome->log_jacobian = slopes;
    }
    return true;
}

static bool check_binary(struct frame *frame, const struct outcome *outcome)
{
    for (size_t row = 0; row < frame->n_rows; row++) {
        double value = outcome->values[row];
        if (value != 0 && value != 1 && !isnan(value))
            return FAIL_IN_ROW(frame, row,
                               "%s is %s, but a binary response is 0 or 1\n"
                               "name the two values with --levels %s=FAILURE,SUCCESS; or for "
                               "counts, use -f binomial with y | trials(n)",
                               outcome->name, number_text(frame->arena, value), outcome->column);
    }
    return true;
}

static bool check_levels(struct frame *frame, const struct node *node, enum read_as kind,
                         const struct grouping *factor, const char *column)
{
    const struct strings *levels = &factor->levels;
    const char *listed = strings_join(frame->arena, levels, ",", 8);
    if (kind == READ_BINARY && levels->count != 2)
        return FAIL_AT(node, frame->status,
                       "a binary response has two labels, but this has %zu: %s\n%s", levels->count,
                       listed,
                       levels->count > 2 ? "compare it with one, as in (y == \"yes\") ~ x"
                                         : "declare both with --levels COLUMN=FAILURE,SUCCESS");
    if (levels->count < 2)
        return FAIL_AT(node, frame->status,
                       "the response has only the category %s\ndeclare them all with --levels",
                       listed);
    if (levels->count > FAMILY_CATEGORIES)
        return FAIL_AT(node, frame->status, "%zu categories are more than the limit of %d",
                       levels->count, FAMILY_CATEGORIES);
    if (kind == READ_ORDERED && !factor_is_ordered(frame, node, factor))
        return FAIL_AT(node, frame->status,
                       "these labels have no order\n"
                       "list them from lowest to highest: --levels %s=%s",
                       column, listed);
    if (kind == READ_BINARY)
        note(frame->status, "%s: '%s' is success, and '%s' is failure", factor->name,
             levels->items[1], levels->items[0]);
    return true;
}

/* TRUE and FALSE are 1 and 0 wherever the order of two levels matters. */
static bool wants_labels(struct frame *frame, const struct node *node, enum read_as kind,
                         bool *wanted)
{
    enum column_kind column_kind = COLUMN_NUMBERS;
    *wanted = false;
    if (kind == READ_NUMBERS)
        return true;
    if (frame->fitting && kind != READ_CATEGORIES && !frame_kind(frame, node, &column_kind))
        return false;
    return column_kind == COLUMN_LOGICAL || factor_is_meant(frame, node, wanted);
}

static bool read_values(struct frame *frame, const struct node *node, enum read_as kind,
                        struct outcome *outcome, struct strings *levels)
{
    bool labels;
    if (!wants_labels(frame, node, kind, &labels))
        return false;
    if (kind == READ_NUMBERS || (kind == READ_BINARY && !labels))
        return (outcome->values = frame_evaluate(frame, node)) &&
               (kind == READ_NUMBERS || check_binary(frame, outcome));
    struct grouping factor;
    if (!(labels ? factor_from_labels : factor_from_values)(frame, node, &factor) ||
        (frame->fitting && !check_levels(frame, node, kind, &factor, outcome->column)))
        return false;
    double *values = NEW(frame->arena, double, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++)
        values[row] = factor.level[row] == LEVEL_MISSING ? NAN : (double)factor.level[row];
    outcome->values = values;
    *levels = factor.levels;
    return true;
}

/* Sets outcome->column, and subject->column unless a table for prediction lacks it. */
static bool find_subject(struct subject *subject, const struct node *node, struct outcome *outcome)
{
    struct frame *frame = subject->frame;
    const char *name = text_format(frame->arena, "column of %s", outcome->name);
    struct strings column = {0};
    if (node->kind == NODE_NAME) {
        strings_add(frame->arena, &column, node->text);
    } else if (frame->fitting) {
        node_visit_names(node, consider_name, subject);
        if (subject->column < 0)
            return frame_evaluate_any(frame, factor_operand(node)) &&
                   FAIL_AT(node, frame->status, "the response must come from the data");
        const char *found = frame->table->names.items[subject->column];
        strings_add(frame->arena, &column, text_format(frame->arena, "%s", found));
        fitted_constants_keep(frame->fitted_constants, name, column);
    } else if (!fitted_constants_recall(frame->fitted_constants, name, &column, frame->status) ||
               column.count != 1) {
        return fitted_constants_damaged(name, frame->status);
    }
    outcome->column = column.items[0];
    struct node named = {.kind = NODE_NAME, .text = outcome->column, .place = node->place};
    subject->column = (frame->predicting ? frame_find : frame_require)(frame, &named);
    return subject->column >= 0 || frame->predicting;
}

/* An outcome may be NaN only where the data lack it, and a fit needs it somewhere. */
static bool check_missing(struct frame *frame, const struct node *node,
                          const struct outcome *outcome)
{
    const bool *lacking = frame_lacking(frame, node);
    size_t count = 0;
    for (size_t row = 0; row < frame->n_rows; row++) {
        count += isnan(outcome->values[row]) != 0;
        if (isnan(outcome->values[row]) && !lacking[frame->rows[row]])
            return FAIL_IN_ROW(frame, row,
                               "%s is undefined\nchange the expression, or remove the row",
                               outcome->name);
    }
    if (frame->partial && frame->fitting && count == frame->n_rows)
        return FAIL_AT(node, frame->status, "no row has this response");
    if (count && frame->table->was_read)
        note(frame->status, "%s is missing in %zu of %zu rows, which are kept", outcome->name,
             count, frame->n_rows);
    return true;
}

static bool read_outcome(struct frame *frame, const struct node *node, enum read_as kind,
                         struct outcome *outcome, struct strings *levels, uint64_t *fingerprint)
{
    struct subject subject = {frame, -1};
    outcome->name = node_name(frame->arena, node);
    if (!find_subject(&subject, node, outcome))
        return false;
    if (subject.column < 0) {
        if (kind != READ_NUMBERS)
            *levels = factor_fitted_levels(frame, node);
        return true;
    }
    if (!read_values(frame, node, kind, outcome, levels) ||
        (frame->missing_allowed && !frame->predicting && !check_missing(frame, node, outcome)) ||
        (kind == READ_NUMBERS && !find_jacobian(&subject, node, outcome)))
        return false;
    const double *values =
        outcome->log_jacobian ? frame->columns[subject.column].numbers : outcome->values;
    *fingerprint =
        fingerprint_values(*fingerprint, frame->n_rows, values, levels->count ? levels : NULL);
    return true;
}

bool response_build(struct frame *frame, const struct left_side *side, enum read_as kind,
                    struct observed *response, uint64_t *fingerprint)
{
    if (side->n_outcomes > 1 && kind != READ_NUMBERS)
        return FAIL_AT(side->outcomes[1], frame->status,
                       "this family takes a response of one column");
    response->n_outcomes = side->n_outcomes;
    response->outcomes = NEW(frame->arena, struct outcome, side->n_outcomes);
    frame->missing_allowed |= frame->predicting || frame->partial;
    for (size_t i = 0; i < side->n_outcomes; i++)
        if (!read_outcome(frame, side->outcomes[i], kind, &response->outcomes[i], &response->levels,
                          fingerprint))
            return false;
    frame->missing_allowed = false;
    if (kind == READ_CATEGORIES || kind == READ_ORDERED)
        response->scores = factor_scores(frame, &response->levels);
    return true;
}
