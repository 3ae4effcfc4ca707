#include "graph/ops/reduction.h"

#include "num/vector.h"

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    const struct reducing *reducing = op->detail;
    struct elements elements =
        elements_new(arena, reducing->count, reducing->labels, reducing->parameter);
    return COPY(arena, struct elements, &elements, 1);
}

static void report(const struct op *op, struct graph_state *state)
{
    const struct reducing *reducing = op->detail;
    const struct elements *elements = op_state(op, state);
    vector_copy(reducing->count, state->values + reducing->first, elements->x);
    reduction_apply(reducing->reduction, elements, state->values + op->first);
}

static bool set(const struct op *op, struct graph_state *state)
{
    report(op, state);
    return true;
}

static double score(const struct op *op, struct graph_state *state)
{
    const struct reducing *reducing = op->detail;
    if (reducing->reduction->derive)
        reducing->reduction->derive(op_state(op, state), state->values + op->first,
                                    state->partials + op->first, state->partials + reducing->first);
    return 0;
}

const struct op_type reduction_op = {state_new, set, score, .renew = op_renew_by_setting};
const struct op_type reported_reduction_op = {state_new, .report = report};
