/* What a draw says of the rows of a mixture, from what it says of each component. */
#include "graph/ops/hidden.h"

#include "graph/ops/stage.h"
#include "num/special.h"
#include "num/vector.h"

/* BLOCK results for each component, and then the chances of one row. */
static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    return arena_vector(arena, ((const struct hidden *)op->detail)->n_states * (BLOCK + 1));
}

/* A component with no chance counts for nothing, even if it has no mean. */
static double combine(size_t count, double *chances, const double *results, struct query query)
{
    if (query.quantity == QUANTITY_RESPONSE)
        return results[hidden_pick(count, chances, 1, random_uniform(query.random)) * BLOCK];
    bool scoring = query.quantity >= QUANTITY_LOG_LIK;
    for (size_t k = 0; k < count; k++)
        chances[k] = scoring      ? log(chances[k]) + results[k * BLOCK]
                     : chances[k] ? chances[k] * results[k * BLOCK]
                                  : 0;
    return scoring ? log_sum_exp(count, chances) : vector_sum(count, chances);
}

/* With `at`, it is the CDF that is averaged. */
static void add_rows(const struct op *op, struct graph_state *state, struct query query,
                     const double *at, double *out)
{
    const struct hidden *hidden = op->detail;
    double *results = op_state(op, state), *chances = results + hidden->n_states * BLOCK;
    for (size_t done = 0; done < query.count; done += BLOCK) {
        struct query block = {query.quantity, query.first + done, MIN(BLOCK, query.count - done),
                              query.random};
        vector_fill(hidden->n_states * BLOCK, 0, results);
        for (size_t k = 0; k < hidden->n_states; k++) {
            const struct op *component = &state->graph->ops[hidden->terms[k].op];
            if (at)
                likelihood_op.cdf(component, state, block, at + done, results + k * BLOCK);
            else
                likelihood_op.evaluate(component, state, block, results + k * BLOCK);
        }
        for (size_t i = 0; i < block.count; i++) {
            hidden_chances(hidden, state->values, block.first + i, NONE, chances);
            out[done + i] += combine(hidden->n_states, chances, results + i, block);
        }
    }
}

static size_t evaluate(const struct op *op, struct graph_state *state, struct query query,
                       double *out)
{
    bool scoring = query.quantity >= QUANTITY_LOG_LIK;
    query.quantity = query.quantity == QUANTITY_LINK ? QUANTITY_MEAN : query.quantity;
    if (!scoring)
        vector_fill(query.count, 0, out);
    add_rows(op, state, query, NULL, out);
    return !scoring;
}

static void cdf(const struct op *op, struct graph_state *state, struct query query,
                const double *at, double *out)
{
    query.quantity = QUANTITY_MEAN;
    vector_fill(query.count, 0, out);
    add_rows(op, state, query, at, out);
}

const struct op_type mixture_op = {state_new, .evaluate = evaluate, .cdf = cdf};
const struct op_type component_op = {.state_new = staged_state_new};
