/* Responses that are latent in some rows; see dist/family/joint.h. Their scores are effects. */
#include "model/regression/parts.h"

#include "base/hash.h"
#include "num/vector.h"

struct imputed {
    size_t part, count;
    size_t *rows;          /* in which it is latent */
    const size_t *numbers; /* of all the rows */
};

static double unit_precision(const struct term *term, const double *values, double *slots)
{
    (void)term, (void)values;
    *slots = 1;
    return 0;
}

/* A new row's score depends only on the key and its number. */
static size_t draw_scores(const struct term *term, double *values, enum groups groups,
                          struct fresh fresh)
{
    (void)groups;
    const struct imputed *imputed = term->detail;
    for (size_t i = 0; fresh.key && i < imputed->count; i++)
        random_few_normals(*fresh.key, imputed->numbers[imputed->rows[i]], 1,
                           values + term->first + i);
    return 0;
}

static void report_values(const struct op *op, struct graph_state *state)
{
    const struct imputed *imputed = op->detail;
    const struct graph *graph = state->graph;
    struct operand operands[graph->n_operands];
    double values[graph->likelihood.joint->n_parts * BLOCK];
    for (size_t k = 0; k < graph->n_operands; k++)
        operands[k] = (struct operand){state->operands[k].values, state->operands[k].per_row, NULL};
    rows_start(state);
    for (size_t i = 0; i < imputed->count;) {
        size_t first = imputed->rows[i] / BLOCK * BLOCK,
               count = MIN(BLOCK, graph->likelihood.n_rows - first);
        rows_predict(state, first, count);
        joint_latents(&graph->likelihood, first, count, operands, values);
        for (; i < imputed->count && imputed->rows[i] < first + count; i++)
            state->values[op->first + i] = values[imputed->part * count + imputed->rows[i] - first];
    }
}

static const struct imputed *add_scores(struct regression *regression, size_t p)
{
    static const struct effect standard = {unit_precision, NULL, NULL};
    struct graph *graph = &regression->graph;
    const struct joint_part *part = &graph->likelihood.joint->parts[p];
    size_t n_rows = regression->design->n_rows;
    struct imputed *imputed = NEW(graph->arena, struct imputed, 1);
    uint32_t *level = NEW(graph->arena, uint32_t, n_rows);
    double *is_latent = NEW(graph->arena, double, n_rows);
    *imputed = (struct imputed){p, .numbers = regression->design->numbers};
    for (size_t row = 0; row < n_rows; row++) {
        if ((is_latent[row] = joint_is_latent(part, row)) > 0)
            *PUSH(graph->arena, imputed->rows, imputed->count) = row;
        level[row] = (uint32_t)MAX(imputed->count, 1) - 1;
    }
    graph->operands[part->scores].by_row = true;
    struct term *term = graph_add_term(
        graph, (struct term){imputed->count ? part->scores : NONE, 0, imputed->count, 1, level,
                             COPY(graph->arena, const double *, &is_latent, 1), .detail = imputed,
                             .renew = regression->on_new_rows ? draw_scores : NULL,
                             .is_of_rows = imputed->count});
    graph_set_effect(graph, term, &standard, 0, imputed->count > 0, imputed->count);
    for (size_t at = term->first; at < term->first + imputed->count; at++)
        entries_add(graph->arena, &graph->precision, at, at, term->first_slot, 1);
    return imputed;
}

/* The values are named by the numbers of their rows. */
static void show_values(struct regression *regression, const struct modelled *response,
                        const struct imputed *imputed)
{
    static const struct op_type type = {.report = report_values};
    struct graph *graph = &regression->graph;
    const char *name = response->design.responses->outcomes->name;
    if (regression->on_new_rows || !imputed->count)
        return;
    show_latent(regression,
                text_format(graph->arena, "%s_%s", response->part.is_hidden ? "me" : "mi", name),
                graph->terms[graph->n_terms - 1].first, imputed->count);
    if (response->part.is_hidden)
        return;
    size_t first = graph_add_values(graph, imputed->count);
    for (size_t i = 0; i < imputed->count; i++)
        show(regression, SHOW_EFFECTS,
             text_format(graph->arena, "Ymi_%s[%zu]", name, imputed->numbers[imputed->rows[i]]),
             first + i);
    *PUSH(graph->arena, regression->late_ops, regression->n_late_ops) =
        (struct op){&type, imputed, first, imputed->count, .statement = -1};
}

void add_imputed(struct regression *regression)
{
    struct graph *graph = &regression->graph;
    const struct joint *joint = graph->likelihood.joint;
    for (size_t k = 0; joint && k < joint->n_products; k++) {
        const struct joint_product *product = &joint->products[k];
        const struct operand_source *source = &regression->sources[product->operand];
        graph->operands[product->slope].form =
            regression->coefficients[source->first_slope + product->number].form;
    }
    for (size_t p = 0; joint && p < joint->n_parts; p++)
        if (joint->parts[p].values)
            show_values(regression, regression->sources[joint->parts[p].first_mean].response,
                        add_scores(regression, p));
}
