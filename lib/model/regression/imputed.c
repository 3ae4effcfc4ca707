/* Responses that are latent in some rows; see dist/family/joint.h. Their scores are effects. */
#include "model/regression/parts.h"

#include "num/vector.h"

struct imputed {
    size_t count;
    size_t first;          /* of the values that draws show, or NONE */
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

/* The detail has an item for each part. */
static void report_values(const struct op *op, struct graph_state *state)
{
    const struct imputed *imputed = op->detail;
    const struct graph *graph = state->graph;
    size_t n_parts = graph->likelihood.joint->n_parts, n_rows = graph->likelihood.n_rows,
           done[n_parts];
    struct operand operands[graph->n_operands];
    double values[n_parts * BLOCK];
    for (size_t k = 0; k < graph->n_operands; k++)
        operands[k] = (struct operand){state->operands[k].values, state->operands[k].per_row, NULL};
    for (size_t p = 0; p < n_parts; p++)
        done[p] = imputed[p].first == NONE ? imputed[p].count : 0;
    rows_start(state);
    for (size_t first = 0; first < n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, n_rows - first);
        rows_predict(state, first, count);
        joint_latents(&graph->likelihood, first, count, operands, state->random, values);
        for (size_t p = 0; p < n_parts; p++)
            for (; done[p] < imputed[p].count && imputed[p].rows[done[p]] < first + count;
                 done[p]++)
                state->values[imputed[p].first + done[p]] =
                    values[p * count + imputed[p].rows[done[p]] - first];
    }
}

static void add_scores(struct regression *regression, const struct joint_part *part,
                       const struct imputed *imputed, const char *name)
{
    static const struct effect standard = {unit_precision, NULL, NULL};
    struct graph *graph = &regression->graph;
    size_t n_rows = regression->design->n_rows;
    uint32_t *level = NEW(graph->arena, uint32_t, n_rows);
    double *is_latent = NEW(graph->arena, double, n_rows);
    for (size_t i = 0; i < imputed->count; i++) {
        level[imputed->rows[i]] = (uint32_t)i;
        is_latent[imputed->rows[i]] = 1;
    }
    graph->operands[part->scores].by_row = true;
    if (!imputed->count)
        return;
    struct term *term = graph_add_term(
        graph,
        (struct term){part->scores, 0, imputed->count, 1, level,
                      COPY(graph->arena, const double *, &is_latent, 1), .detail = imputed,
                      .renew = regression->on_new_rows ? draw_scores : NULL, .is_of_rows = true});
    graph_set_effect(graph, term, &standard, 0, 1, imputed->count);
    for (size_t at = term->first; at < term->first + imputed->count; at++)
        entries_add(graph->arena, &graph->precision, at, at, term->first_slot, 1);
    if (!regression->on_new_rows)
        show_latent(regression,
                    text_format(graph->arena, "%s_%s", part->is_hidden ? "me" : "mi", name),
                    term->first, imputed->count);
}

/* The values are named by the numbers of their rows. Returns whether any are shown. */
static bool add_part(struct regression *regression, const struct joint_part *part,
                     struct imputed *imputed)
{
    struct graph *graph = &regression->graph;
    const char *name =
        regression->sources[part->first_mean].response->design.responses->outcomes->name;
    for (size_t row = 0; row < regression->design->n_rows; row++)
        if (joint_is_latent(part, row))
            *PUSH(graph->arena, imputed->rows, imputed->count) = row;
    if (!part->is_integrated)
        add_scores(regression, part, imputed, name);
    if (regression->on_new_rows || part->is_hidden || !imputed->count)
        return false;
    imputed->first = graph_add_values(graph, imputed->count);
    for (size_t i = 0; i < imputed->count; i++)
        show(regression, SHOW_EFFECTS,
             text_format(graph->arena, "Ymi_%s[%zu]", name, imputed->numbers[imputed->rows[i]]),
             imputed->first + i);
    return true;
}

void add_imputed(struct regression *regression)
{
    static const struct op_type type = {.report = report_values};
    struct graph *graph = &regression->graph;
    const struct joint *joint = graph->likelihood.joint;
    if (!joint)
        return;
    for (size_t k = 0; k < joint->n_products; k++) {
        const struct joint_product *product = &joint->products[k];
        const struct operand_source *source = &regression->sources[product->operand];
        graph->operands[product->slope].form =
            regression->coefficients[source->first_slope + product->number].form;
    }
    struct imputed *imputed = NEW(graph->arena, struct imputed, joint->n_parts);
    bool shows = false;
    for (size_t p = 0; p < joint->n_parts; p++) {
        imputed[p] = (struct imputed){.first = NONE, .numbers = regression->design->numbers};
        shows |= joint->parts[p].values && add_part(regression, &joint->parts[p], &imputed[p]);
    }
    if (shows)
        *PUSH(graph->arena, regression->late_ops, regression->n_late_ops) =
            (struct op){&type, imputed, .statement = -1};
}
