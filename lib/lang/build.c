#include "lang/build.h"

#include "lang/parse.h"

const struct node *build_number(const struct builder *builder, double value)
{
    return build_leaf(builder, (struct binding){.kind = BINDING_CONSTANT, .value = value});
}

const struct node *build_leaf(const struct builder *builder, struct binding binding)
{
    struct node *leaf = node_new(builder->arena, NODE_NAME, "", 0, NULL, builder->place);
    leaf->binding = COPY(builder->arena, struct binding, &binding, 1);
    return leaf;
}

const struct node *build_shared(const struct builder *builder, const struct node *node)
{
    struct binding binding = {.kind = BINDING_EXPRESSION, .expression = node};
    return node->n_children ? build_leaf(builder, binding) : node;
}

const struct node *build_unshared(const struct node *node)
{
    bool shared = node->binding && node->binding->kind == BINDING_EXPRESSION;
    return shared ? node->binding->expression : node;
}

static const struct node *substitute(const struct builder *builder, const struct node *node,
                                     const struct node *const *parts)
{
    if (node->kind == NODE_NAME && !node->text[1])
        return parts[node->text[0] - 'a'];
    for (size_t i = 0; i < node->n_children; i++)
        node->children[i] = substitute(builder, node->children[i], parts);
    ((struct node *)node)->place = builder->place;
    return node;
}

const struct node *build_formula(const struct builder *builder, const char *formula,
                                 const struct node *const *parts)
{
    const struct node *fresh = parse_expression(builder->arena, formula, NULL, &(struct status){0});
    return build_shared(builder, substitute(builder, fresh, parts));
}

const struct node *build_sum(const struct builder *builder, size_t count,
                             const struct node *const *terms)
{
    if (count < 2)
        return count ? terms[0] : build_number(builder, 0);
    const struct node *halves[] = {build_sum(builder, count / 2, terms),
                                   build_sum(builder, count - count / 2, terms + count / 2)};
    return node_new(builder->arena, NODE_OPERATOR, "+", 2, halves, builder->place);
}
