/* What s(), te() and gp() have in common: one variable or two, and `by`. */
#include "formula/factor.h"
#include "formula/smooth.h"

#include <math.h>

bool curve_arguments(struct frame *frame, const struct node *call, const char *const *names,
                     const struct node *variables[2], const struct node **arguments)
{
    struct node rest = *call;
    variables[0] = variables[1] = NULL;
    for (size_t k = 0; rest.n_children && !rest.children[0]->label; k++, rest.n_children--) {
        if (k == 2)
            return FAIL_AT(*rest.children, frame->status,
                           "%s() takes one variable or two\nfor more, use bdagp", call->text);
        variables[k] = *rest.children++;
    }
    if (!variables[0])
        return FAIL_AT(call, frame->status, "%s() must start with a variable", call->text);
    for (size_t i = 0; i <= rest.n_children; i++) {
        const struct node *node = i ? rest.children[i - 1] : variables[1];
        if (node && (i ? !node->label : node->kind == NODE_NUMBER))
            return FAIL_AT(node, frame->status, "this argument needs a name, as in k = ...");
    }
    return node_arguments(&rest, names, 0, arguments, frame->status);
}

const char *curve_name(struct frame *frame, const struct node *call, const char *prefix,
                       const struct node *const variables[2], const char *suffix)
{
    const char *inside = node_name(frame->arena, variables[0]);
    if (variables[1])
        inside = text_format(frame->arena, "%s,%s", inside, node_name(frame->arena, variables[1]));
    return predictor_name_term(frame, call, prefix, inside, suffix);
}

bool curve_inputs(struct frame *frame, const struct node *const variables[2],
                  const double *inputs[2])
{
    inputs[1] = NULL;
    for (size_t d = 0; d < 2 && variables[d]; d++)
        if (!(inputs[d] = frame_evaluate(frame, variables[d])))
            return false;
    return true;
}

/* Morton's order: the bits of the two are interleaved. */
const double *curve_order(struct frame *frame, const double *const inputs[2])
{
    enum { BITS = 16 };
    if (!inputs[1])
        return inputs[0];
    double *order = NEW(frame->arena, double, frame->n_rows);
    for (size_t d = 0; d < 2; d++) {
        struct interval range = frame_range(frame, inputs[d]);
        for (size_t row = 0; row < frame->n_rows; row++) {
            double share = (inputs[d][row] - range.lower) / (range.upper - range.lower);
            uint64_t cell = share > 0 ? (uint64_t)(share * ((1 << BITS) - 1)) : 0, spread = 0;
            for (size_t bit = 0; bit < BITS; bit++)
                spread |= (cell & 1U << bit) << (bit + d);
            order[row] += isnan(inputs[d][row]) ? NAN : (double)spread;
        }
    }
    return order;
}

struct slice *slices_read(struct frame *frame, const struct node *by, size_t n_columns,
                          size_t *count)
{
    struct grouping factor = {.levels.count = 1};
    bool is_factor = by && factor_is_logical(frame, by);
    if (is_factor ? !factor_from_logical(frame, by, &factor)
                  : by && (!factor_is_meant(frame, by, &is_factor) ||
                           (is_factor && !factor_from_labels(frame, by, &factor))))
        return NULL;
    *count = factor.levels.count;
    if (*count * n_columns > DESIGN_MOST_COLUMNS) {
        place_fail(&by->place, frame->status,
                   "a curve for each of %zu levels passes the limit of %d columns", *count,
                   DESIGN_MOST_COLUMNS);
        return NULL;
    }
    struct slice *slices = NEW(frame->arena, struct slice, *count);
    slices->suffix = by ? text_format(frame->arena, ":%s", node_name(frame->arena, by)) : "";
    if (by && !is_factor && !(slices->by = frame_evaluate(frame, by)))
        return NULL;
    for (size_t level = 0; is_factor && level < *count; level++) {
        double *within = NEW(frame->arena, double, frame->n_rows);
        for (size_t row = 0; row < frame->n_rows; row++)
            within[row] = factor.level[row] == level;
        slices[level] = (struct slice){
            text_format(frame->arena, ":%s[%s]", factor.name, factor.levels.items[level]), within,
            true};
    }
    return slices;
}
