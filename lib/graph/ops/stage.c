#include "graph/ops/stage.h"

#include "base/hash.h"
#include "num/special.h"
#include "num/vector.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

void *staged_state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    const struct staged *staged = op->detail;
    struct runner *runners = NEW(arena, struct runner, 1 + staged->n_components);
    for (size_t k = 0; k <= staged->n_components; k++) {
        const struct stage *stage = k ? &staged->components[k - 1] : staged->stage;
        runners[k] = (struct runner){stage, .machine = machine_new(arena, stage->program)};
    }
    return runners;
}

/* While a member of a multi_normal is ignored, the later ones keep their values. What they would
 * pass back to it depends on their correlation, and would hold a search wherever that stood. */
static bool is_held(const struct op *op, const struct op *ignored)
{
    const void *joint = ((const struct staged *)op->detail)->joint;
    return ignored && op > ignored && joint && ignored->type == &parameter_op &&
           joint == ((const struct staged *)ignored->detail)->joint;
}

static bool set(const struct op *op, struct graph_state *state)
{
    struct runner *runner = op_state(op, state);
    if (runner->stage->stores && !is_held(op, state->ignored))
        runner_store(runner, state->values, 0, runner->stage->count);
    return true;
}

static void report(const struct op *op, struct graph_state *state)
{
    set(op, state);
}

double staged_score(const struct op *op, struct graph_state *state)
{
    struct runner *runner = op_state(op, state);
    if (op->n_rows)
        runner->batch = state->batch;
    return is_held(op, state->ignored)
               ? 0
               : runner_score(runner, state->values, op != state->ignored, state->partials);
}

static void run_prior(const struct op *op, struct graph_state *state, size_t first, size_t n)
{
    struct runner *runners = op_state(op, state);
    for (size_t k = 0; k <= ((const struct staged *)op->detail)->n_components; k++)
        runner_forward_some(&runners[k], state->values, first, n);
}

static struct item_prior prior_at(const struct op *op, const struct runner *runner, size_t i)
{
    const struct staged *staged = op->detail;
    return (struct item_prior){
        runner[staged->n_components > 0].stage->dist,
        runner_law(runner, i),
        {runner_result(runner, RESULT_FLOOR, i), runner_result(runner, RESULT_CEILING, i)},
        staged->is_relative,
        staged->n_components,
        i,
        runner + 1};
}

static void priors(const struct op *op, struct graph_state *state, size_t first, size_t n,
                   struct item_prior *found)
{
    run_prior(op, state, first, n);
    for (size_t i = 0; i < n; i++)
        found[i] = prior_at(op, op_state(op, state), i);
}

/* A free value is linear in its z, so its values at 0 and 1 show the z that is wanted. */
static void place(const struct op *op, struct graph_state *state, size_t first, size_t n,
                  const double *free)
{
    struct runner *runner = op_state(op, state);
    double *z = state->values + op->z + first, before[BLOCK], at_one[BLOCK];
    vector_copy(n, z, before);
    vector_fill(n, 1, z);
    runner_forward_some(runner, state->values, first, n);
    vector_copy(n, runner->results[RESULT_FREE], at_one);
    vector_fill(n, 0, z);
    runner_forward_some(runner, state->values, first, n);
    double at_zero[BLOCK];
    vector_copy(n, runner->results[RESULT_FREE], at_zero);
    for (size_t i = 0; i < n; i++)
        z[i] = isnan(free[i]) ? before[i] : (free[i] - at_zero[i]) / (at_one[i] - at_zero[i]);
}

/* Without a stream, a value is set to the quantile of its normal score, or else to its median; and
 * with a key, it is drawn from a stream that depends only on which element it is. */
static void draw_from(const struct op *op, struct graph_state *state, size_t from,
                      struct fresh fresh)
{
    const struct staged *staged = op->detail;
    const struct stage *stage = staged->stage;
    struct runner *runner = op_state(op, state);
    bool on_simplex = stage->slots[RESULT_REST] != NO_SLOT;
    for (size_t k = from; k < stage->count; k++) {
        if (k == from || k % BLOCK == 0)
            run_prior(op, state, k / BLOCK * BLOCK, MIN(BLOCK, stage->count - k / BLOCK * BLOCK));
        struct item_prior prior = prior_at(op, runner, k % BLOCK);
        struct random own, *random = fresh.key ? &own : state->random;
        if (fresh.key)
            own = random_stream(hash_text(*fresh.key, staged->labels.items[k]),
                                (uint64_t)(op - state->graph->ops));
        double p = fresh.scores ? gsl_cdf_ugaussian_P(fresh.scores[k - from]) : 0.5;
        double value = random ? prior_draw(&prior, random)
                       : on_simplex && !fresh.scores
                           ? log(prior.law.arguments[0] / prior.law.arguments[1])
                           : prior_quantile(&prior, p);
        if (on_simplex) {
            double left = runner_result(runner, RESULT_CEILING, k % BLOCK);
            state->values[stage->slots[RESULT_REST] + k] = left * inv_logit(-value);
            value = left * inv_logit(value);
        }
        state->values[op->first + k] = value;
    }
}

static double draw_least(const struct runner *runner, size_t count, struct random *random)
{
    struct law law = runner_law(runner, 0);
    law.range.lower = runner_result(runner, RESULT_FLOOR, 0);
    double least = INFINITY;
    for (size_t k = 0; k < count; k++)
        least =
            fmin(least, dist_truncated_draw(runner->stage->dist, law.range, law.arguments, random));
    return least;
}

/* Ordered members whose distributions differ may fall out of order, and all is then drawn again. */
static bool draw(const struct op *op, struct graph_state *state, const double *given)
{
    const struct staged *staged = op->detail;
    const struct runner *runner = op_state(op, state);
    size_t rest = staged->stage->slots[RESULT_REST];
    double *values = state->values;
    draw_from(op, state, 0, (struct fresh){0});
    if (staged->n_alike)
        values[op->first] = draw_least(runner, staged->n_alike, state->random);
    for (size_t k = 0, at = op->first; given && k < op->count; k++, at++) {
        if (isnan(given[at]))
            continue;
        if (rest != NO_SLOT)
            values[rest + k] += values[at] - given[at];
        values[at] = given[at];
    }
    return op->count > 1 || !(values[op->first] < runner_result(runner, RESULT_FLOOR, 0));
}

static size_t count_kept(const struct op *op, const struct graph_state *state)
{
    const struct staged *staged = op->detail;
    return staged->is_group && state->graph->groups != GROUPS_KEEP ? 0 : staged->n_fitted;
}

static size_t renew_parameter(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    size_t from = MIN(count_kept(op, state), op->count);
    if (!from && state->graph->groups == GROUPS_ZERO)
        fresh.key = NULL;
    set(op, state);
    draw_from(op, state, from, fresh);
    return op->count - from;
}

static size_t renew_quantity(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    (void)fresh;
    runner_store(op_state(op, state), state->values, count_kept(op, state), op->count);
    return 0;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    struct runner *runner = op_state(op, state);
    double sum = 0;
    for (size_t first = 0; first < runner->stage->count; first += BLOCK) {
        double terms[BLOCK] = {0};
        size_t n = runner_forward(runner, state->values, first);
        runner_add_pointwise(runner, n, terms);
        sum += vector_sum(n, terms);
    }
    return add_to_part(parts, op->statement, sum);
}

static size_t store_rows(const struct op *op, struct graph_state *state, struct query query,
                         double *out)
{
    (void)out;
    runner_store(op_state(op, state), state->values, query.first, query.first + query.count);
    return 0;
}

static void store_for_cdf(const struct op *op, struct graph_state *state, struct query query,
                          const double *at, double *out)
{
    (void)at;
    store_rows(op, state, query, out);
}

const struct op_type operand_op = {staged_state_new, set, staged_score, .evaluate = store_rows,
                                   .cdf = store_for_cdf};
const struct op_type parameter_op = {staged_state_new,
                                     set,
                                     staged_score,
                                     .priors = priors,
                                     .place = place,
                                     .draw = draw,
                                     .renew = renew_parameter,
                                     .log_prior = log_prior};
const struct op_type quantity_op = {staged_state_new, set, staged_score, .renew = renew_quantity};
const struct op_type reported_op = {staged_state_new, .report = report};
const struct op_type factor_op = {staged_state_new, .score = staged_score, .log_prior = log_prior};
