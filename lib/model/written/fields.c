/* Priors that are one normal over all of a parameter's elements. */
#include "model/written/fields.h"
#include "formula/parts.h"

bool bind_scale(struct written *written, const struct node *node, struct extent extent,
                const struct node **bound)
{
    double value;
    return (*bound = bind_node(written, node, extent)) &&
           (!bound_constant(*bound, &value) || (value > 0 && isfinite(value)) ||
            FAIL_AT(node, written->status, "this must be positive"));
}

bool field_add_part(struct written *written, struct part part, size_t n_arguments,
                    const struct node *const *arguments, size_t *first_argument)
{
    *first_argument = graph_add_values(&written->graph, n_arguments);
    for (size_t k = 0; k < n_arguments; k++)
        if (!add_internal(written, *first_argument + k, 1, arguments[k]))
            return false;
    size_t n = part.block->count;
    part.kind = PART_PARAMETER;
    part.clause = written->clause;
    part.slot = part.block->slot;
    part.z_slot = graph_add_values(&written->graph, part.n_coordinates);
    if (has_coordinates(written))
        part.pseudo_likelihood_slot =
            graph_add_values(&written->graph, pseudo_likelihood_size(part.pseudo_likelihood, n));
    struct part *added = part_add(written, part, &(struct recipe){.count = n});
    if (added)
        added->stage.slots[RESULT_FREE] = part.slot;
    return added;
}

/* A sum ties all the elements, so they are those of the whole fit, whatever rows there are now. */
static bool keep_elements(struct written *written, struct block *block)
{
    block->grouping = (struct grouping){0};
    return frame_keep_for_whole(written->frame,
                                text_format(written->arena, "elements of %s", block->symbol->name),
                                &block->labels);
}

static bool add_zero_sum(struct written *written, struct block *block, const struct node *sd,
                         struct zero_sum field)
{
    block->n_fitted = block->labels.count;
    block_allot(written, block);
    struct zero_sum *kept = COPY(written->arena, struct zero_sum, &field, 1);
    struct part part = {.block = block,
                        .type = &zero_sum_op,
                        .detail = kept,
                        .pseudo_likelihood = PSEUDO_LIKELIHOOD_NORMAL,
                        .n_coordinates = block->count - field.n_sets};
    return bind_scale(written, sd, SINGLE, &sd) && field_add_part(written, part, 1, &sd, &kept->sd);
}

static bool add_independent(struct written *written, struct block *block, const struct node *call)
{
    const struct node *sd;
    if (!node_arguments(call, (const char *[]){"sigma", NULL}, 1, &sd, written->status) ||
        !keep_elements(written, block))
        return false;
    if (block->labels.count < 2)
        return FAIL_AT(block->symbol->left, written->status,
                       "a sum to zero needs at least two elements");
    return add_zero_sum(
        written, block, sd,
        (struct zero_sum){.n_sets = 1,
                          .ends = &block->count,
                          .degrees = NEW(written->arena, double, block->labels.count)});
}

static bool add_icar(struct written *written, struct block *block, const struct node *call)
{
    const struct node *arguments[2];
    struct map map;
    return node_arguments(call, (const char *[]){"sigma", "edges", NULL}, 2, arguments,
                          written->status) &&
           keep_elements(written, block) &&
           neighbours_read(written->frame, arguments[1], &block->labels, &map) &&
           add_zero_sum(
               written, block, arguments[0],
               (struct zero_sum){0, map.n_parts, map.n_edges, map.ends, map.edges, map.degrees});
}

bool add_field(struct written *written, const struct clause *clause)
{
    const struct statement *statement = clause->statement;
    const struct node *call = statement->right;
    struct block *block = block_of(written, clause->symbols);
    if (clause->n_members > 1 || !clause->symbols->n_indices || statement->lower ||
        statement->upper)
        return FAIL_AT(statement, written->status,
                       "%s is for one name with an index, such as u[g], and is not truncated",
                       call->text);
    if (isfinite(usage_of(written, clause->symbols).range.lower))
        return FAIL_AT(statement->left, written->status,
                       "%s is used as a scale or a probability, so cannot be %s\n"
                       "pass it through exp() or inv_logit()",
                       clause->symbols->name, call->text);
    if (!block_shape(written, clause->symbols))
        return false;
    return (text_equal(call->text, "gp")     ? add_latent_gp
            : text_equal(call->text, "icar") ? add_icar
                                             : add_independent)(written, block, call);
}
