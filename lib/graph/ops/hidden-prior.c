/* A discrete parameter as draws hold it: its prior, and the states of levels that are new. */
#include "graph/ops/hidden.h"

#include "base/hash.h"
#include "num/vector.h"

#include <gsl/gsl_cdf.h>

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    return arena_vector(arena, ((const struct hidden *)op->detail)->n_states);
}

void hidden_chances(const struct hidden *hidden, const double *values, size_t level, size_t before,
                    double *chances)
{
    size_t n = hidden->n_states;
    for (size_t k = 0; k < n; k++)
        chances[k] =
            before != NONE
                ? values[hidden->transitions + k * n + before]
                : values[hidden->weights + k * hidden->n_laws + (hidden->n_laws > 1 ? level : 0)];
    vector_scale(n, 1 / vector_sum(n, chances), chances);
}

/* The nearest, since draws are rounded. */
static size_t state_of(const struct hidden *hidden, const double *values, size_t level)
{
    double value = values[hidden->first + level];
    size_t k =
        MIN(vector_count_below(hidden->n_states, hidden->values, value), hidden->n_states - 1);
    return k - (k && value - hidden->values[k - 1] < hidden->values[k] - value);
}

static size_t count_turns(const struct hidden *hidden)
{
    return hidden_is_chain(hidden) ? hidden->n_rows : hidden->n_levels;
}

/* The level whose turn it is, each after any that it depends on. Its prior is put in the op's
 * state. */
static size_t take_turn(const struct op *op, struct graph_state *state, size_t turn)
{
    const struct hidden *hidden = op->detail;
    size_t level = turn, before = NONE;
    if (hidden_is_chain(hidden)) {
        level = hidden->level[hidden->order[turn]];
        before = hidden->level_before[hidden->order[turn]];
    }
    hidden_chances(hidden, state->values, level,
                   before == NONE ? NONE : state_of(hidden, state->values, before),
                   op_state(op, state));
    return level;
}

static double value_at(const struct op *op, struct graph_state *state, double p)
{
    const struct hidden *hidden = op->detail;
    return hidden->values[hidden_pick(hidden->n_states, op_state(op, state), 1, p)];
}

static bool draw(const struct op *op, struct graph_state *state, const double *given)
{
    const struct hidden *hidden = op->detail;
    for (size_t turn = 0; turn < count_turns(hidden); turn++) {
        size_t at = hidden->first + take_turn(op, state, turn);
        state->values[at] = given && !isnan(given[at])
                                ? given[at]
                                : value_at(op, state, random_uniform(state->random));
    }
    return true;
}

/* As for effects, a draw depends only on the key and the label, and with neither a key nor scores
 * it is the median. */
static size_t renew(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    const struct hidden *hidden = op->detail;
    enum groups groups = hidden->labels.count ? state->graph->groups : GROUPS_KEEP;
    size_t n_kept = groups == GROUPS_KEEP ? hidden->n_fitted : 0, count = 0;
    for (size_t turn = 0; n_kept < hidden->n_levels && turn < count_turns(hidden); turn++) {
        size_t level = take_turn(op, state, turn);
        if (level < n_kept)
            continue;
        double p = fresh.scores ? gsl_cdf_ugaussian_P(fresh.scores[count]) : 0.5;
        if (fresh.key && groups != GROUPS_ZERO) {
            struct random random = random_stream(hash_text(*fresh.key, hidden->labels.items[level]),
                                                 (uint64_t)(op - state->graph->ops));
            p = random_uniform(&random);
        }
        state->values[hidden->first + level] = value_at(op, state, p);
        count++;
    }
    for (size_t row = 0; row < hidden->n_rows; row++)
        state->values[hidden->current + row] =
            hidden->values[state_of(hidden, state->values, hidden->level[row])];
    return count;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    const struct hidden *hidden = op->detail;
    const double *chances = op_state(op, state);
    double sum = 0;
    for (size_t turn = 0; turn < count_turns(hidden); turn++)
        sum += log(chances[state_of(hidden, state->values, take_turn(op, state, turn))]);
    return add_to_part(parts, op->statement, sum);
}

const struct op_type hidden_prior_op = {state_new, .draw = draw, .renew = renew,
                                        .log_prior = log_prior};
