#include "graph/scalars.h"

#include "base/hash.h"

/* Returns the number of the scalar that a step defines, and whether that is new. */
static bool find(struct scalars *scalars, struct step step, size_t *number)
{
    *number = index_add(scalars->distinct, &step, sizeof step);
    return *number == scalars->count;
}

static void add(struct scalars *scalars, struct scalar scalar)
{
    *PUSH(scalars->builder->arena, scalars->items, scalars->count) = scalar;
}

struct scalars scalars_new(const struct builder *builder)
{
    struct scalars scalars = {builder, index_new(builder->arena), 0, NULL};
    scalar_of_number(&scalars, 1);
    return scalars;
}

size_t scalar_of_number(struct scalars *scalars, double value)
{
    size_t number;
    if (find(scalars, (struct step){STAGE_CONSTANT, .value = value}, &number))
        add(scalars, (struct scalar){build_number(scalars->builder, value), SIZE_MAX, value == 0});
    return number;
}

size_t scalar_of_slot(struct scalars *scalars, size_t slot, bool may_vanish)
{
    size_t number;
    if (find(scalars, (struct step){STAGE_SCALAR, .slot = slot}, &number))
        add(scalars, (struct scalar){build_leaf(scalars->builder,
                                                (struct binding){BINDING_SCALAR, .slot = slot}),
                                     slot, may_vanish});
    return number;
}

bool function_is_analytic(const struct function *function)
{
    static const char *const names[] = {"+",      "-",    "*",   "/",   "^",         "pow",
                                        "square", "sqrt", "exp", "log", "inv_logit", "tan"};
    return strings_find(&(struct strings){LENGTH(names), (const char **)names}, function->name) >=
           0;
}

size_t scalar_apply(struct scalars *scalars, const struct function *function,
                    const size_t *arguments)
{
    const struct builder *builder = scalars->builder;
    struct step step = {STAGE_SCALAR, .function = function};
    const struct node *children[MOST_ARGUMENTS];
    bool may_vanish = !function_is_analytic(function);
    for (size_t k = 0; k < function->n_arguments; k++) {
        step.arguments[k] = arguments[k];
        children[k] = scalars->items[arguments[k]].node;
        may_vanish |= scalars->items[arguments[k]].may_vanish;
    }
    size_t number;
    if (find(scalars, step, &number)) {
        const struct node *call = node_new(builder->arena, NODE_CALL, function->name,
                                           function->n_arguments, children, builder->place);
        add(scalars, (struct scalar){build_shared(builder, call), SIZE_MAX, may_vanish});
    }
    return number;
}

size_t scalar_product(struct scalars *scalars, size_t a, size_t b)
{
    size_t factors[MOST_ARGUMENTS] = {MIN(a, b), MAX(a, b)};
    return factors[0] == SCALAR_ONE ? factors[1]
                                    : scalar_apply(scalars, function_find("*", 2), factors);
}

size_t scalar_quotient(struct scalars *scalars, size_t a, size_t b)
{
    return a == b ? SCALAR_ONE
           : b == SCALAR_ONE
               ? a
               : scalar_apply(scalars, function_find("/", 2), (size_t[MOST_ARGUMENTS]){a, b});
}
