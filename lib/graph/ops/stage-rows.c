/* A likelihood that is a stage: one column of the response, under any distribution. */
#include "graph/ops/stage.h"

#include "num/vector.h"

#include <math.h>

static double item_value(const struct staged *staged, const struct runner *runner, size_t i,
                         struct query query)
{
    if (query.quantity == QUANTITY_RESPONSE)
        return runner_draw(runner, i, query.random);
    if (staged->stage->has >> RESULT_MEAN & 1)
        return runner_result(runner, RESULT_MEAN, i);
    if (query.quantity == QUANTITY_LINK && staged->link)
        return runner_result(runner, staged->link, i);
    struct law law = runner_law(runner, i);
    return dist_truncated_mean(staged->stage->dist, law.range, law.arguments);
}

/* A simulated response stays in its values, for the columns after it to depend on. So each query
 * first puts the observed one back. Returns how many of its rows this column has. */
static size_t observe(const struct op *op, struct graph_state *state, struct query query)
{
    size_t count = query.first < op->count ? MIN(query.count, op->count - query.first) : 0;
    if (count)
        vector_copy(count, ((const struct staged *)op->detail)->y + query.first,
                    state->values + op->first + query.first);
    return count;
}

/* The categories of a response share its column. */
static size_t evaluate(const struct op *op, struct graph_state *state, struct query query,
                       double *out)
{
    const struct staged *staged = op->detail;
    struct runner *runner = op_state(op, state);
    bool scoring = query.quantity >= QUANTITY_LOG_LIK,
         drawing = query.quantity == QUANTITY_RESPONSE;
    if (drawing && staged->path) {
        vector_copy(query.count, state->values + staged->path + query.first, out);
        return 1;
    }
    bool shares = drawing && staged->category > 1;
    if (shares)
        out -= query.count;
    else if (!scoring)
        vector_fill(query.count, NAN, out);
    for (size_t done = 0, count = observe(op, state, query); done < count;
         done += BLOCK, out += BLOCK) {
        size_t first = query.first + done, n = MIN(BLOCK, count - done);
        runner_forward(runner, state->values, first);
        if (scoring)
            runner_add_pointwise(runner, n, out);
        for (size_t i = 0; !scoring && i < n; i++) {
            double value = item_value(staged, runner, i, query);
            if (drawing)
                state->values[op->first + first + i] = value;
            if (!drawing || !staged->category)
                out[i] = value;
            else if (value == 1)
                out[i] = staged->label;
        }
    }
    return !scoring && !shares;
}

static void cdf(const struct op *op, struct graph_state *state, struct query query,
                const double *at, double *out)
{
    struct runner *runner = op_state(op, state);
    const struct stage *stage = runner->stage;
    for (size_t i = 0, count = observe(op, state, query); i < count; i++) {
        if (i % BLOCK == 0)
            runner_forward(runner, state->values, query.first + i);
        struct law law = runner_law(runner, i % BLOCK);
        struct interval below = {law.range.lower, fmin(at[i], law.range.upper)};
        double log_p = !stage->truncated
                           ? dist_log_cdf(stage->dist, at[i], law.arguments, TAIL_LOWER)
                       : below.upper < below.lower
                           ? -INFINITY
                           : dist_log_mass(stage->dist, below, law.arguments, NULL) -
                                 dist_log_mass(stage->dist, law.range, law.arguments, NULL);
        out[i] = exp(log_p);
    }
}

const struct op_type likelihood_op = {staged_state_new, .score = staged_score, .evaluate = evaluate,
                                      .cdf = cdf};
