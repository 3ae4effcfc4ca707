#include "graph/ops/shift.h"

static void report_forms(const struct op *op, struct graph_state *state)
{
    const struct reported_form *forms = op->detail;
    for (size_t i = 0; i < op->count; i++)
        state->values[forms[i].value] = form_value(&forms[i].form, state->values);
}

static bool restore_forms(const struct op *op, struct graph_state *state)
{
    const struct reported_form *forms = op->detail;
    for (size_t i = 0; i < op->count; i++)
        form_solve(&forms[i].form, state->values[forms[i].value], state->values);
    return true;
}

void graph_add_forms(struct graph *graph, size_t count, struct reported_form *forms)
{
    static const struct op_type type = {.report = report_forms, .restore = restore_forms};
    forms_sort(forms, count, sizeof *forms, graph->n_values);
    graph_add_op(graph, (struct op){&type, forms, .count = count});
}

static double shift_at(const struct affine_sum *shift, const double *values, size_t item)
{
    double sum = 0;
    for (const struct addend *addend = shift->items; addend < shift->items + shift->count; addend++)
        if (addend_weight(addend, item) != 0)
            sum += addend_weight(addend, item) * value_or_one(values, addend->scale) *
                   (addend->slot == NONE ? 1 : values[addend->slot + addend_offset(addend, item)]);
    return sum;
}

static double unit_at(const struct shifted_effect *effect, const double *values, size_t item)
{
    return value_or_one(values, effect->unit) *
           (effect->item_units == NONE ? 1 : values[effect->item_units + item]);
}

static void report_effect(const struct op *op, struct graph_state *state)
{
    const struct shifted_effect *effect = op->detail;
    double *values = state->values;
    for (size_t i = 0; i < op->count; i++)
        values[op->first + i] = shift_at(&effect->shift, values, i) +
                                values[effect->coefficients + i] / unit_at(effect, values, i);
}

/* The scales may be functions of parameters, so this waits until those are set. */
static bool locate_effect(const struct op *op, struct graph_state *state)
{
    const struct shifted_effect *effect = op->detail;
    double *values = state->values;
    for (size_t i = 0; i < op->count; i++)
        values[effect->coefficients + i] =
            unit_at(effect, values, i) *
            (values[op->first + i] - shift_at(&effect->shift, values, i));
    return true;
}

void graph_add_shifted_effect(struct graph *graph, const struct shifted_effect *effect)
{
    static const struct op_type type = {.report = report_effect, .locate = locate_effect};
    graph_add_op(graph,
                 (struct op){&type, effect, effect->first, effect->shift.n_items, .statement = -1});
}
