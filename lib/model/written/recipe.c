/* From the right side of a ~ to stages. */
#include "graph/prior.h"
#include "model/written/matrix.h"

static bool bind_bound(struct written *written, const struct node *node, struct extent extent,
                       double open, const struct node **bound)
{
    double value;
    if (node && !(*bound = bind_node(written, node, extent)))
        return false;
    if (node && bound_constant(*bound, &value) && value == open)
        *bound = NULL;
    return true;
}

bool bounds_bind(struct written *written, const struct statement *statement, struct extent extent,
                 struct recipe *recipe)
{
    recipe->count = extent.count;
    return bind_bound(written, statement->lower, extent, -INFINITY,
                      &recipe->results[RESULT_LOWER]) &&
           bind_bound(written, statement->upper, extent, INFINITY, &recipe->results[RESULT_UPPER]);
}

static bool is_only_hidden(const struct written *written, const struct node *node)
{
    const struct symbol_table *table = written->symbol_table;
    bool only = table->has_hidden;
    for (const struct symbol *symbol = table->symbols;
         only && symbol < table->symbols + table->n_symbols; symbol++)
        only = symbol->is_hidden || symbol->clause->role != ROLE_PRIOR ||
               !symbol_table_depends(table, node, symbol);
    return only;
}

bool recipe_bind(struct written *written, const struct statement *statement, struct extent extent,
                 struct recipe *recipe)
{
    const struct node *arguments[DIST_ARGUMENTS];
    *recipe =
        (struct recipe){.dist = distribution_parse(statement->right, arguments, written->status)};
    for (size_t k = 0; recipe->dist && k < recipe->dist->n_arguments; k++) {
        if (recipe->dist->arguments[k].domain == DOMAIN_COUNT &&
            symbol_table_depends(written->symbol_table, arguments[k], NULL) &&
            !is_only_hidden(written, arguments[k]) &&
            !refuse_to_sample(written, &arguments[k]->place,
                              "a count cannot depend on a parameter"))
            return false;
        if (!(recipe->results[k + 1] = bind_node(written, arguments[k], extent)))
            return false;
    }
    return recipe->dist && bounds_bind(written, statement, extent, recipe);
}

struct recipe *components_bind(struct written *written, const struct statement *statement,
                               struct extent extent)
{
    const struct node *call = statement->right;
    struct recipe *recipes = NEW(written->arena, struct recipe, call->n_children);
    bool bound =
        (!statement->lower && !statement->upper && call->n_children > 2) ||
        FAIL_AT(statement, written->status,
                "a mixture takes weights and then two or more distributions, and is not truncated");
    bound = bound &&
            (vector_length(written, call->children[0], extent) + 1 == call->n_children ||
             FAIL_AT(call->children[0], written->status,
                     "wanted %zu weights, one for each distribution\nfor two, write [w, 1 - w]",
                     call->n_children - 1));
    for (size_t k = 0; bound && k + 1 < call->n_children; k++) {
        struct statement alone = *statement;
        alone.right = call->children[k + 1];
        bound = (alone.right->kind == NODE_CALL ||
                 FAIL_AT(alone.right, written->status,
                         "expected a distribution, such as normal(0, 1)")) &&
                recipe_bind(written, &alone, extent, &recipes[k]) &&
                (recipes[k].dist->discrete == recipes->dist->discrete ||
                 FAIL_AT(alone.right, written->status,
                         "the components must be all discrete or all continuous"));
    }
    return bound ? recipes : NULL;
}

const struct node **vector_bind(struct written *written, const struct node *node,
                                struct extent extent, size_t length)
{
    const struct node **elements = NEW(written->arena, const struct node *, length);
    for (size_t k = 0; k < length; k++) {
        if (!(elements[k] = bind_node(written, node, extent_at(extent, k, length))))
            return NULL;
        elements[k] = build_shared(&written->builder, elements[k]);
    }
    return elements;
}

bool joint_arguments(struct written *written, const struct statement *statement,
                     const struct node **arguments)
{
    const struct node *call = statement->right;
    bool normal = text_equal(call->text, "multi_normal");
    const char *first = normal ? "mu" : text_equal(call->text, "dirichlet") ? "alpha" : "theta";
    if (statement->lower || statement->upper)
        return FAIL_AT(statement, written->status, "%s cannot be truncated", call->text);
    if (!node_arguments(call, (const char *[]){first, normal ? "Sigma" : NULL, NULL}, 1 + normal,
                        arguments, written->status))
        return false;
    /* Probabilities are divided by their sum anyway, and this way each may vary by row. */
    const struct node *chances = symbol_table_expand(written->symbol_table, *arguments);
    if (text_equal(first, "theta") && node_is(chances, NODE_CALL, "softmax") &&
        chances->n_children == 1 && node_is_vector(chances->children[0]))
        *arguments =
            node_new(written->arena, NODE_CALL, "exp", 1, chances->children, chances->place);
    return true;
}

void normal_condition(const struct builder *builder, size_t k, size_t j, const struct node *value,
                      const struct node **means, const struct node **covariances)
{
    for (size_t i = j + 1; i < k; i++) {
        const struct node **row = covariances + i * k;
        const struct node *slope = BUILD(builder, "a / b", row[j], covariances[j * k + j]);
        means[i] = BUILD(builder, "a + b * (c - d)", means[i], slope, value, means[j]);
        for (size_t m = j + 1; m <= i; m++)
            row[m] = BUILD(builder, "a - b * c", row[m], slope, covariances[m * k + j]);
    }
}

struct recipe *multi_normal_chain(struct written *written, const struct statement *statement,
                                  struct extent extent, size_t k, const struct node *const *values,
                                  const struct node ***factor)
{
    const struct builder *builder = &written->builder;
    const struct node *arguments[2], **means;
    struct bound_matrix covariance;
    if (k > MOST_MULTI_NORMAL) {
        place_fail(&statement->place, written->status, "multi_normal is limited to %d members",
                   MOST_MULTI_NORMAL);
        return NULL;
    }
    if (!joint_arguments(written, statement, arguments) ||
        !(means = vector_bind(written, arguments[0], extent, k)) ||
        !covariance_bind(written, arguments[1], extent, k, &covariance))
        return NULL;
    struct recipe *chain = NEW(written->arena, struct recipe, k);
    for (size_t j = 0; j < k; j++) {
        chain[j].results[RESULT_MEAN] = means[j];
        if (factor)
            factor[j] = NEW(written->arena, const struct node *, j + 1);
    }
    for (size_t j = 0; j < k; j++) {
        chain[j] = (struct recipe){dist_find("normal"),
                                   extent.count,
                                   {values[j], means[j],
                                    BUILD(builder, "sqrt(a)", covariance.items[j * k + j]),
                                    [RESULT_MEAN] = chain[j].results[RESULT_MEAN]}};
        for (size_t i = j; factor && i < k; i++)
            factor[i][j] = build_shared(
                builder, BUILD(builder, "a / b", covariance.items[i * k + j], chain[j].results[2]));
        normal_condition(builder, k, j, values[j], means, covariance.items);
    }
    return chain;
}

static bool check_arguments(struct written *written, const struct part *part)
{
    const struct stage *stage = &part->stage;
    const struct node *call = part->clause->statement->right;
    struct status *status = written->status;
    for (size_t k = 0; k < stage->dist->n_arguments; k++) {
        size_t count = !stage_is_fixed(stage, k + 1)  ? 0
                       : stage->by_row >> (k + 1) & 1 ? stage->count
                                                      : 1;
        for (size_t i = 0; i < count; i++) {
            double value = stage_fixed(stage, k + 1, i);
            bool unneeded =
                part->kind == PART_PARAMETER && !written->frame->fitting && isnan(value);
            if (unneeded || dist_check_argument(stage->dist, k, value, status))
                continue;
            place_fail(&call->place, status, "%s", status->message);
            if (count > 1 && part->kind == PART_LIKELIHOOD)
                status_prefix(status, "%s", frame_where(written->frame, i));
            return false;
        }
    }
    return true;
}

bool part_compile(struct written *written, struct part *part, const struct recipe *recipe)
{
    return stage_compile(&written->builder, recipe, &part->stage, written->status) &&
           (!recipe->dist || check_arguments(written, part));
}

struct part *part_add(struct written *written, struct part part, const struct recipe *recipe)
{
    if (!part_compile(written, &part, recipe))
        return NULL;
    struct part *added = PUSH(written->arena, written->parts, written->n_parts);
    *added = part;
    added->recipe = COPY(written->arena, struct recipe, recipe, 1);
    return added;
}
