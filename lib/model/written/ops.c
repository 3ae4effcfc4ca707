/* From the parts of a written-out model to the ops of its graph. */
#include "graph/ops/family.h"
#include "graph/ops/scalar.h"
#include "graph/ops/stage.h"
#include "model/written/hidden.h"
#include "model/written/series.h"

static const struct staged *detail_of(const struct written *written, const struct part *part)
{
    const struct block *block = part->block;
    bool joint = node_is(part->clause->statement->right, NODE_CALL, "multi_normal");
    struct staged staged = {&part->stage,
                            .joint = joint ? part->clause : NULL,
                            .n_alike = part->n_alike,
                            .y = part->y,
                            .category = part->category,
                            .link = part->link,
                            .path = part->path,
                            .is_relative = part->is_relative,
                            .n_components = part->n_components,
                            .components = part->components};

    if (part->category)
        staged.label = category_value(&written->model.observations, part->category - 1);
    if (block) {
        staged.labels = block->labels;
        staged.n_fitted = block->n_fitted;
        staged.is_group = block->grouping.level && block->symbol->hierarchical &&
                          part->stage.count == block->count;
    }
    return COPY(written->arena, struct staged, &staged, 1);
}

static struct scalar_prior fixed_prior(const struct part *part)
{
    const struct stage *stage = &part->stage;
    struct law law = stage_fixed_law(stage, 0);
    struct scalar_prior prior = {
        PRIOR_DISTRIBUTION,
        {stage_fixed(stage, RESULT_FLOOR, 0), stage_fixed(stage, RESULT_CEILING, 0)},
        .fixed = dist_fix(stage->dist, law.arguments, law.range)};
    prior.median =
        part->is_local ? dist_truncated_quantile(stage->dist, 0.5, law.range, law.arguments) : NAN;
    return prior;
}

/* One number with a fixed prior needs no machine, nor do local scales. */
static struct op *add_coordinates(struct graph *graph, const struct part *part, struct op op)
{
    const struct stage *stage = &part->stage;
    if (part->is_local || (stage->fixed && !part->pseudo_likelihood && !part->is_ordered &&
                           has_plain_prior(part) && has_fixed_range(part)))
        return graph_add_parameter(graph, op, (struct scalar_prior[]){fixed_prior(part)});
    op.coordinates = op.count > 1 || op.field_size ? COORDINATES_VECTOR : COORDINATES_SCALAR;
    op.count = op.field_size ? part->n_coordinates : op.count;
    op.z = part->z_slot;
    op.free = stage->slots[RESULT_FREE];
    op.has_floor = stage->has >> RESULT_FLOOR & 1;
    op.has_ceiling = stage->has >> RESULT_CEILING & 1;
    op.has_moving_range = !has_fixed_range(part);
    op.improper = part->improper;
    op.hierarchical = part->block && part->block->symbol->hierarchical;
    op.standardised = (op.pseudo_likelihood = part->pseudo_likelihood) != PSEUDO_LIKELIHOOD_NONE;
    op.pseudo_likelihood_slot = part->pseudo_likelihood_slot;
    return graph_add_op(graph, op);
}

static void add_op(struct written *written, struct part *part)
{
    static const struct op_type *const types[] = {
        [PART_PARAMETER] = &parameter_op,   [PART_QUANTITY] = &quantity_op,
        [PART_LIKELIHOOD] = &likelihood_op, [PART_TARGET] = &factor_op,
        [PART_LOSS] = &factor_op,           [PART_INTERNAL] = &quantity_op};
    bool is_prior = part->kind == PART_PARAMETER || part->kind == PART_TARGET;
    bool is_of_data = part->kind == PART_LIKELIHOOD || part->kind == PART_LOSS;
    struct op op = {part->only_reported ? &reported_op : types[part->kind],
                    detail_of(written, part),
                    part->slot,
                    part->kind == PART_LIKELIHOOD ? part->n_rows : part_size(part),
                    part->block ? part->block->symbol->name : NULL,
                    part->clause->statement->place,
                    is_prior ? (ptrdiff_t)part->prior : -1,
                    is_of_data ? part->stage.count : 0,
                    .is_named = part->kind == PART_QUANTITY && !part->on_simplex};
    if (part->is_operand)
        op.type = &operand_op;
    if (part->type) {
        op.type = part->type;
        op.detail = part->detail;
        op.field_size = part->n_coordinates ? op.count : 0;
    }
    if (op.type == &hidden_sum_op)
        op.n_rows = part->hidden->n_terms ? part->hidden->terms->stage->count : 0;
    if (part->hidden && part->kind == PART_LIKELIHOOD) {
        op.type = part->component ? &component_op : written->on_new_rows ? op.type : &summed_op;
        *PUSH(written->arena, part->hidden->terms, part->hidden->n_terms) =
            (struct hidden_term){.op = written->graph.n_ops};
    }
    if (part->reducing) {
        op.type = part->only_reported ? &reported_reduction_op : &reduction_op;
        op.detail = part->reducing;
    }
    part->op = written->graph.n_ops;
    if (part->kind != PART_PARAMETER || !has_coordinates(written)) {
        graph_add_op(&written->graph, op);
        return;
    }
    struct op *added = add_coordinates(&written->graph, part, op);
    if (is_stepped(part))
        added->coordinates = COORDINATES_STEPPED;
}

bool written_add_ops(struct written *written)
{
    struct graph *graph = &written->graph;
    if (written->family && !written->lowered && !family_add_stages(written))
        return false;
    if (written->series && !has_coordinates(written) && !series_add_op(written))
        return false;
    struct part *end = written->parts + written->n_parts;
    for (struct part *part = written->parts; part < end; part++)
        if (!part->only_reported &&
            !(part->kind == PART_LIKELIHOOD && part->hidden && has_coordinates(written)))
            add_op(written, part);
    if (written->lowered) {
        graph_add_forms(graph, written->n_population, written->population);
        for (size_t j = 0; j < written->n_effects; j++)
            graph_add_shifted_effect(graph, &written->effects[j]);
        plan_add_coefficients(&written->plan);
    }
    if (graph->n_operands)
        graph_add_family(graph, NULL);
    for (struct part *part = written->parts; part < end; part++)
        if (part->only_reported && part->kind == PART_QUANTITY)
            add_op(written, part);
    return true;
}
