/* From expressions to stages. The rows of a program are the elements of its indexed variables. A
 * reduction becomes an earlier stage, whose result the program reads. */
#include "calc/calculation-private.h"
#include "io/number.h"
#include "lang/constant.h"

#include <string.h>

/* The scope of one program. Its first indexed variable gives the labels and their order. */
struct frame {
    struct calculation *calculation;
    struct derived leader;
};

static const char **count_up(struct arena *arena, size_t count)
{
    const char **labels = NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = text_format(arena, "%zu", i + 1);
    return labels;
}

static bool align(const struct frame *frame, const struct node *node, struct derived *quantity,
                  struct status *status)
{
    struct arena *arena = frame->calculation->arena;
    struct index *own = index_new(arena);
    for (size_t i = 0; i < quantity->count; i++)
        index_add(own, quantity->labels[i], strlen(quantity->labels[i]));
    uint32_t *slots = NEW(arena, uint32_t, quantity->count);
    for (size_t i = 0; i < quantity->count; i++) {
        const char *label = frame->leader.labels[i];
        ptrdiff_t position = index_find(own, label, strlen(label));
        if (position < 0)
            return FAIL_AT(node, status,
                           "this has no element [%s], unlike what it goes with\n"
                           "elements are matched by their labels",
                           label);
        slots[i] = quantity->slots[position];
    }
    quantity->slots = slots;
    return true;
}

static bool bind_quantity(struct frame *frame, const struct node *node, struct derived quantity,
                          struct binding *binding, struct status *status)
{
    if (!quantity.labels) {
        *binding = (struct binding){.kind = BINDING_SCALAR, .slot = quantity.slots[0]};
        return true;
    }
    if (!frame->leader.labels)
        frame->leader = quantity;
    else if (quantity.count == frame->leader.count && !align(frame, node, &quantity, status))
        return false;
    *binding =
        (struct binding){.kind = BINDING_ROWS, .index = quantity.slots, .n_rows = quantity.count};
    return true;
}

/* The elements of the first n arguments, one after another. */
static bool pool_arguments(struct calculation *calculation, const struct node *call, size_t n,
                           struct derived *pool, struct status *status)
{
    struct derived part = {0};
    for (size_t k = 0; k < n; k++) {
        if (!calculation_add(calculation, call->children[k], &part, status))
            return false;
        for (size_t i = 0; i < part.count; i++)
            *PUSH(calculation->arena, pool->slots, pool->count) = part.slots[i];
    }
    pool->labels = n > 1 ? count_up(calculation->arena, pool->count) : part.labels;
    return pool->labels || FAIL_AT(call, status,
                                   "%s() combines several values within each draw\n"
                                   "for a summary over the draws, use bdadiag",
                                   call->text);
}

static bool add_reduction(struct calculation *calculation, const struct node *call,
                          const struct reduction *reduction, struct derived *result,
                          struct status *status)
{
    struct arena *arena = calculation->arena;
    size_t n_pooled;
    double p;
    if (!reduction_parse(call, &n_pooled, &p, status))
        return false;
    struct derived pool = {0};
    if (!pool_arguments(calculation, call, n_pooled, &pool, status))
        return false;
    size_t n = pool.count;
    struct calculation_stage stage = {.count = reduction_size(reduction, n),
                                      .reduction = reduction,
                                      .elements = elements_new(arena, n, pool.labels, p),
                                      .inputs = pool.slots};
    *result = calculation_push(calculation, stage, reduction->reduce ? NULL : pool.labels);
    return true;
}

static bool resolve(void *context, const struct node *node, struct binding *binding,
                    struct status *status)
{
    struct frame *frame = context;
    struct calculation *calculation = frame->calculation;
    struct derived quantity = {0};
    if (node->kind == NODE_CALL) {
        const struct reduction *reduction = reduction_find(node, &binding->suggestion);
        if (reduction && !add_reduction(calculation, node, reduction, &quantity, status))
            return false;
    } else if (node->kind != NODE_OPERATOR) {
        struct arena *arena = calculation->arena;
        const char *name = node_name(arena, node);
        quantity = calculation_look_up(calculation, name);
        if (!quantity.count) { /* m[1, 2] is m[1,2] */
            struct strings parts = text_split(arena, name, ',');
            quantity = calculation_look_up(calculation, strings_join(arena, &parts, ",", SIZE_MAX));
        }
        for (size_t j = 0; !quantity.count && j < calculation->known.count; j++)
            suggestion_offer(&binding->suggestion, calculation->known.items[j]);
    }
    return !quantity.count || bind_quantity(frame, node, quantity, binding, status);
}

bool calculation_add(struct calculation *calculation, const struct node *expression,
                     struct derived *quantity, struct status *status)
{
    struct arena *arena = calculation->arena;
    struct frame frame = {.calculation = calculation};
    const struct program *program =
        program_compile(arena, 1, &expression, &(struct scope){resolve, &frame}, status);
    if (!program)
        return false;
    size_t n = program_rows(program);
    struct calculation_stage stage = {
        .count = MAX(n, 1), .program = program, .machine = machine_new(arena, program)};
    const char **labels = frame.leader.labels || !n ? frame.leader.labels : count_up(arena, n);
    *quantity = calculation_push(calculation, stage, labels);
    return true;
}
