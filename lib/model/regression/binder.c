#include "model/regression/binder.h"

#include "dist/domain.h"
#include "lang/constant.h"

#define REFUSE(binder, node, ...) (place_fail(&(node)->place, (binder)->status, __VA_ARGS__), NULL)

const struct node *binder_value(const struct binder *binder, size_t value)
{
    return build_leaf(&binder->builder, (struct binding){BINDING_SCALAR, .slot = value});
}

/* Those of a name such as r_g__x are r_g__x[a] and so on, and come together. */
static const struct variable *find_variable(const struct regression *regression, const char *name,
                                            size_t *n_elements)
{
    const char *stem = text_format(regression->arena, "%s[", name);
    *n_elements = 0;
    for (size_t section = 0; section < N_SECTIONS; section++) {
        const struct variable *end =
            regression->variables[section] + regression->n_variables[section];
        for (const struct variable *each = regression->variables[section]; each < end; each++) {
            while (each + *n_elements < end && text_starts(each[*n_elements].name, stem))
                ++*n_elements;
            if (*n_elements || text_equal(each->name, name))
                return each;
        }
    }
    return NULL;
}

static bool may_name(const struct node *node)
{
    return node->kind != NODE_NUMBER && node->height < PARSE_MOST_NESTING;
}

static const struct node *bind_value(struct binder *binder, const struct node *node, size_t value)
{
    struct regression *regression = binder->regression;
    for (size_t i = 0; i < regression->n_dependents; i++)
        if (regression->dependents[i].value == value && !regression->dependents[i].is_pooled &&
            !dependent_complete(binder, i))
            return NULL;
    binder->has_read = true;
    EACH_OP(op, &regression->graph)
        if (op->first == value && op->count == 1 && op->name)
            return binder_value(binder, value);
    bool is_coefficient = false;
    EACH_TERM(term, &regression->graph)
        is_coefficient |= value - term->first < term_size(term);
    if (!is_coefficient)
        return REFUSE(binder, node,
                      "this is worked out only for the draws\nif it is an sd, give it a prior of "
                      "its own; or write the model out");
    regression->graph.has_factors = true;
    return binder->of_target
               ? binder_value(binder, value)
               : REFUSE(binder, node,
                        "a prior cannot depend on a coefficient or an effect\nuse 'target +='");
}

static const struct node *bind_variable(struct binder *binder, const struct node *node,
                                        size_t value)
{
    const struct regression *regression = binder->regression;
    const struct coefficient *coefficient = regression->coefficients,
                             *end = coefficient + regression->n_coefficients;
    while (coefficient < end && coefficient->reported != value)
        coefficient++;
    if (coefficient == end)
        return bind_value(binder, node, value);
    const struct form *form = &coefficient->form;
    const struct node **terms = NEW(regression->arena, const struct node *, form->count);
    for (size_t i = 0; i < form->count; i++) {
        const struct node *leaf = bind_value(binder, node, form->items[i].value);
        if (!leaf)
            return NULL;
        terms[i] = BUILD(&binder->builder, "a * b",
                         build_number(&binder->builder, form->items[i].weight), leaf);
    }
    return build_sum(&binder->builder, form->count, terms);
}

static const struct node *add_own_parameter(struct binder *binder, const struct node *node,
                                            enum domain domain)
{
    struct regression *regression = binder->regression;
    const struct prior *prior = priors_find(regression->priors, NAMES(node->text));
    struct hyper_request request = {
        node->text,
        graph_add_values(&regression->graph, 1),
        1,
        {domain == DOMAIN_REAL ? -INFINITY : 0, domain_is_unit(domain) ? 1 : INFINITY},
        .scale = 1};
    struct scalar_prior fixed;
    request.guess = 0.5;
    if (prior->kind == PRIOR_DISTRIBUTION &&
        scalar_prior_new(&fixed, prior, node->text, request.support, &(struct status){0})) {
        request.guess = fixed.median;
        request.scale = fixed.spread;
    }
    show(regression, SHOW_SCALES, node->text, request.first);
    return add_hyper(regression, request, prior, binder->status)
               ? bind_value(binder, node, request.first)
               : NULL;
}

static const struct node *bind_name(struct binder *binder, const struct node *node,
                                    enum domain domain)
{
    const struct priors *priors = binder->regression->priors;
    const struct statements *statements = &binder->request->statements;
    for (const struct statement *s = statements->items; s < statements->items + statements->count;
         s++) {
        if (s->kind != STATEMENT_ASSIGN || !node_is(s->left, NODE_NAME, node->text))
            continue;
        if (++binder->depth > PARSE_MOST_NESTING)
            return REFUSE(binder, node, "%s is defined in terms of itself", node->text);
        const struct node *bound = binder_bind(binder, s->right, domain);
        binder->depth--;
        return bound;
    }
    if (priors_given(priors, NAMES(node->text)))
        return priors_were_sought(priors, node->text)
                   ? REFUSE(binder, node, "%s is a class of variables\nname one of them",
                            node->text)
                   : add_own_parameter(binder, node, domain);
    double value;
    if (constant_number(node, formulas_constants(binder->builder.arena, binder->request), &value,
                        binder->status))
        return build_number(&binder->builder, value);
    return table_find(binder->request->table, node->text) >= 0
               ? REFUSE(binder, node,
                        "beside a formula, only its terms can use a column\nwrite the model out")
               : REFUSE(binder, node, "unknown name '%s'\ngive it a prior, or a value with -v",
                        node->text);
}

static size_t count_elements(const struct binder *binder, const struct node *node)
{
    size_t count = 0;
    if (node_is(node, NODE_CALL, "sum") || node_is(node, NODE_CALL, "mean") ||
        (may_name(node) &&
         find_variable(binder->regression, node_name(binder->builder.arena, node), &count)))
        return count;
    for (size_t i = 0; !count && i < node->n_children; i++)
        count = count_elements(binder, node->children[i]);
    return count;
}

const struct node *binder_bind_sum(struct binder *binder, const struct node *node)
{
    size_t count = MAX(count_elements(binder, node), 1), outer = binder->element;
    const struct node **terms = NEW(binder->builder.arena, const struct node *, count);
    for (binder->element = 1; binder->element <= count; binder->element++)
        if (!(terms[binder->element - 1] = binder_bind(binder, node, DOMAIN_REAL)))
            return NULL;
    binder->element = outer;
    return build_sum(&binder->builder, count, terms);
}

const struct node *binder_bind(struct binder *binder, const struct node *node, enum domain domain)
{
    struct arena *arena = binder->builder.arena;
    size_t count = 0;
    const struct variable *variable =
        may_name(node) ? find_variable(binder->regression, node_name(arena, node), &count) : NULL;
    if (count && !(binder->element && binder->element <= count))
        return REFUSE(binder, node,
                      "this has %zu elements\nname one, or take their sum() or mean()", count);
    if (variable)
        return bind_variable(binder, node, variable[count ? binder->element - 1 : 0].value);
    if (node->kind == NODE_NUMBER)
        return build_number(&binder->builder, node->number);
    if (node->kind == NODE_NAME)
        return bind_name(binder, node, domain);
    bool averages = node_is(node, NODE_CALL, "mean");
    if ((averages || node_is(node, NODE_CALL, "sum")) && node->n_children == 1) {
        const struct node *sum = binder_bind_sum(binder, node->children[0]);
        double divisor = averages ? (double)MAX(count_elements(binder, node->children[0]), 1) : 1;
        return sum ? BUILD(&binder->builder, "a / b", sum, build_number(&binder->builder, divisor))
                   : NULL;
    }
    if (node->kind == NODE_INDEX)
        return REFUSE(binder, node, "the model has no such variable");
    struct node *bound =
        node_new(arena, node->kind, node->text, node->n_children, node->children, node->place);
    for (size_t i = 0; i < node->n_children; i++)
        if (!(bound->children[i] = binder_bind(binder, node->children[i], DOMAIN_REAL)))
            return NULL;
    return bound;
}
