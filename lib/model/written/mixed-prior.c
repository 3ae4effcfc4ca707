/* mixture() as a prior. */
#include "model/written/parts.h"

static bool check_supports(struct written *written, const struct part *part)
{
    const struct node *call = part->clause->statement->right;
    const struct symbol *symbol = part->block->symbol;
    struct interval first = part->component_recipes->dist->support,
                    allowed = usage_of(written, symbol).range;
    for (size_t k = 0; k < part->n_components; k++) {
        const struct dist *dist = part->component_recipes[k].dist;
        if (dist->discrete || dist->lower_operand || dist->upper_operand ||
            dist->support.lower != first.lower || dist->support.upper != first.upper)
            return FAIL_AT(call->children[k + 1], written->status,
                           "the components of a prior must be continuous, and all on the whole "
                           "line, all above 0, or all betas");
    }
    return (first.lower >= allowed.lower && first.upper <= allowed.upper) ||
           FAIL_AT(
               call, written->status,
               "%s is used as a scale or a probability, and these components go beyond its range",
               symbol->name);
}

bool add_mixed_prior(struct written *written, struct part part, struct extent extent)
{
    const struct builder *b = &written->builder;
    const struct statement *statement = part.clause->statement;
    struct recipe *recipes = components_bind(written, statement, extent);
    if (!recipes)
        return false;
    size_t count = part.n_components = statement->right->n_children - 1;
    struct stage *stages = NEW(written->arena, struct stage, count);
    const struct node **weights =
        vector_bind(written, statement->right->children[0], extent, count);
    part.components = stages;
    part.component_recipes = recipes;
    if (!weights || !check_supports(written, &part))
        return false;
    for (size_t k = 0; k < count; k++) {
        struct part component = part;
        double weight;
        if (bound_constant(weights[k], &weight) && !(weight >= 0 && weight < INFINITY))
            return FAIL_AT(statement->right, written->status, "a weight cannot be %g", weight);
        recipes[k].results[RESULT_VALUE] =
            BUILD(b, "a / b", weights[k], build_sum(b, count, weights));
        if (!part_compile(written, &component, &recipes[k]))
            return false;
        stages[k] = component.stage;
    }
    struct interval support = recipes->dist->support;
    struct recipe recipe = {
        NULL,
        extent.count,
        {[RESULT_FLOOR] = isfinite(support.lower) ? build_number(b, support.lower) : NULL,
         isfinite(support.upper) ? build_number(b, support.upper) : NULL}};
    return add_from_recipe(written, part, &recipe);
}

void add_mixed_density(const struct builder *builder, const struct part *part,
                       struct recipe *recipe)
{
    const struct node **r = recipe->results, *sum = NULL;
    for (const struct recipe *each = part->component_recipes;
         each < part->component_recipes + part->n_components; each++) {
        const struct node *operands[] = {r[RESULT_OPERAND], each->results[1], each->results[2],
                                         each->results[3]};
        const struct node *density = node_new(
            builder->arena, NODE_CALL, text_format(builder->arena, "%s_lpdf", each->dist->name),
            1 + each->dist->n_arguments, operands, builder->place);
        sum = BUILD(builder, sum ? "log_sum_exp(c, log(a) + b)" : "log(a) + b",
                    each->results[RESULT_VALUE], density, sum);
    }
    r[RESULT_ADDEND] = r[RESULT_ADDEND] ? BUILD(builder, "a + b", r[RESULT_ADDEND], sum) : sum;
}
