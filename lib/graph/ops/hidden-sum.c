/* The gradient of a sum over states is that of each state's likelihood, weighted by its posterior
 * share. So the stages run once for the shares, and once more with those as their weights. */
#include "graph/ops/hidden.h"

#include "base/simd.h"
#include "num/vector.h"

static const double LEAST_LOG = -700, MOST_LOG = 300; /* of a likelihood beside the best one */
static const double NEGLIGIBLE = 1e-20;               /* share of a state, over all levels */

/* Weights, scaled so that each column adds up to 1. */
struct table_of_chances {
    size_t first, n_columns;
    double *chances, *partials, *totals;
};

/* Arrays over states and sums have a run of the sums for each state. */
struct summing {
    struct table_of_chances prior, moves;
    double *likelihoods, *shares, *filtered;
    double *tops, *totals; /* of each sum: the log of what its likelihoods are scaled by, and it */
    double *weights;       /* of each item */
    struct runner *runners;
    bool drawn;
};

static struct table_of_chances chances_new(struct arena *arena, size_t first, size_t n_states,
                                           size_t n_columns)
{
    return (struct table_of_chances){first, n_columns, arena_vector(arena, n_states * n_columns),
                                     arena_vector(arena, n_states * n_columns),
                                     arena_vector(arena, n_columns)};
}

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    const struct hidden *hidden = op->detail;
    size_t k = hidden->n_states, n = hidden->n_sums;
    bool is_chain = hidden_is_chain(hidden);
    struct summing own = {chances_new(arena, hidden->weights, k, hidden->n_laws),
                          chances_new(arena, hidden->transitions, k, is_chain ? k : 0),
                          arena_vector(arena, k * n),
                          arena_vector(arena, k * n),
                          arena_vector(arena, is_chain ? k * n : 0),
                          arena_vector(arena, n),
                          arena_vector(arena, n),
                          arena_vector(arena, hidden->n_rows),
                          NEW(arena, struct runner, hidden->n_terms),
                          false};
    for (size_t t = 0; t < hidden->n_terms; t++) {
        struct stage *stage = COPY(arena, struct stage, hidden->terms[t].stage, 1);
        stage->weights = own.weights;
        own.runners[t] = (struct runner){stage, .machine = machine_new(arena, stage->program)};
    }
    return COPY(arena, struct summing, &own, 1);
}

static bool normalise(const struct table_of_chances *table, size_t n_states, const double *values)
{
    size_t m = table->n_columns;
    bool valid = true;
    for (size_t j = 0; j < m; j++) {
        const double *weights = values + table->first + j;
        double total = 0;
        for (size_t k = 0; k < n_states; k++) {
            valid &= weights[k * m] >= 0;
            total += weights[k * m];
        }
        valid &= isnormal(table->totals[j] = total);
        for (size_t k = 0; k < n_states; k++)
            table->chances[k * m + j] = weights[k * m] / total;
    }
    return valid;
}

static void normalise_backward(const struct table_of_chances *table, size_t n_states,
                               double *partials)
{
    size_t m = table->n_columns;
    for (size_t j = 0; j < m; j++) {
        double mean = 0;
        for (size_t k = 0; k < n_states; k++)
            mean += table->chances[k * m + j] * table->partials[k * m + j];
        for (size_t k = 0; k < n_states; k++)
            partials[table->first + k * m + j] +=
                (table->partials[k * m + j] - mean) / table->totals[j];
    }
}

static bool applies(const struct hidden_term *term, size_t state)
{
    return term->state == NONE || term->state == state;
}

/* A state may make a row impossible, but an argument outside its domain leaves no density at all.
 */
static bool has_valid_arguments(const struct runner *runner, size_t n, const double *logs)
{
    const struct stage *stage = runner->stage;
    if (!(stage->by_row & ARGUMENT_BITS))
        return dist_accepts(stage->dist, runner_law(runner, 0).arguments);
    for (size_t i = vector_finite(n, logs) ? n : 0; i < n; i++)
        if (!isfinite(logs[i]) && !dist_accepts(stage->dist, runner_law(runner, i).arguments))
            return false;
    return true;
}

static bool add_log_likelihoods(const struct hidden *hidden, const double *bases,
                                struct runner *runner, const double *values, double *sums)
{

    machine_start(runner->machine, values);
    for (size_t first = 0; first < runner->stage->count; first += BLOCK) {
        size_t n = MIN(BLOCK, runner->stage->count - first);
        double logs[BLOCK];
        runner->results = machine_forward(runner->machine, first, n);
        vector_fill(n, 0, logs);
        runner_add_pointwise(runner, n, logs);
        if (!has_valid_arguments(runner, n, logs))
            return false;
        if (bases)
            vector_axpy(n, 1, bases + first, logs);
        if (!hidden->sum_of_item)
            vector_axpy(n, 1, logs, sums + first);
        for (size_t i = 0; hidden->sum_of_item && i < n; i++)
            sums[hidden->sum_of_item[first + i]] += logs[i];
    }
    return true;
}

/* A state that the prior rules out must not set the scale, or all the others might underflow. */
static bool find_likelihoods(const struct hidden *hidden, struct summing *own, double *values)
{
    size_t n = hidden->n_sums, stride = hidden->n_laws > 1;
    double *tops = own->tops;
    vector_fill(hidden->n_states * n, 0, own->likelihoods);
    vector_fill(n, -INFINITY, tops);
    for (size_t k = 0; k < hidden->n_states; k++) {
        double *logs = own->likelihoods + k * n;
        const double *chances = own->prior.chances + k * hidden->n_laws;
        values[hidden->current] = hidden->values[k];
        for (size_t t = 0; t < hidden->n_terms; t++) {
            const struct hidden_term *term = &hidden->terms[t];
            const double *bases = term->bases ? term->bases + k * term->base_stride : NULL;
            if (applies(term, k) &&
                !add_log_likelihoods(hidden, bases, &own->runners[t], values, logs))
                return false;
        }
        size_t n_possible = stride || *chances > 0 || hidden_is_chain(hidden) ? n : 0;
        for (size_t i = 0; stride && i < n; i++)
            tops[i] = chances[i] > 0 && logs[i] > tops[i] ? logs[i] : tops[i];
        SIMD
        for (size_t i = 0; i < (stride ? 0 : n_possible); i++)
            tops[i] = logs[i] > tops[i] ? logs[i] : tops[i];
    }
    for (double *logs = own->likelihoods; logs < own->likelihoods + hidden->n_states * n;
         logs += n) {
        SIMD
        for (size_t i = 0; i < n; i++) {
            double gap = logs[i] - tops[i], above = gap > LEAST_LOG ? gap : LEAST_LOG;
            logs[i] = (gap > LEAST_LOG) * exp(above < MOST_LOG ? above : MOST_LOG);
        }
    }
    return true;
}

static double sum_independently(const struct hidden *hidden, struct summing *own)
{
    size_t n = hidden->n_sums, m = hidden->n_laws;
    double *totals = own->totals, density = 0;
    const double *counts = hidden->counts, *tops = own->tops;
    vector_fill(n, 0, totals);
    for (size_t k = 0; k < hidden->n_states; k++) {
        double *shares = own->shares + k * n;
        if (m == 1)
            vector_fill(n, own->prior.chances[k], shares);
        vector_multiply(n, m == 1 ? shares : own->prior.chances + k * m, own->likelihoods + k * n,
                        shares);
        vector_axpy(n, 1, shares, totals);
    }
    SIMD_SUM(density)
    for (size_t i = 0; i < n; i++) {
        density += counts[i] * (log(totals[i]) + tops[i]);
        totals[i] = counts[i] / totals[i];
    }
    for (size_t k = 0; k < hidden->n_states; k++) {
        vector_multiply(n, own->shares + k * n, totals, own->shares + k * n);
        if (m == 1)
            own->prior.partials[k] = vector_dot(n, own->likelihoods + k * n, totals);
        else
            vector_multiply(n, own->likelihoods + k * n, totals, own->prior.partials + k * m);
    }
    return density;
}

/* The forward algorithm, scaled at each step (Rabiner 1989). */
INLINE double filter(const struct hidden *hidden, struct summing *own, size_t n_states)
{
    size_t n = hidden->n_sums;
    for (const size_t *row = hidden->order; row < hidden->order + n; row++) {
        size_t before = hidden->row_before[*row];
        double *filtered = own->filtered + *row, total = 0;
        for (size_t k = 0; k < n_states; k++) {
            double chance = before == NONE ? own->prior.chances[k] : 0;
            for (size_t j = 0; before != NONE && j < n_states; j++)
                chance += own->moves.chances[k * n_states + j] * own->filtered[j * n + before];
            total += filtered[k * n] = chance * own->likelihoods[k * n + *row];
        }
        double scale = own->totals[*row] = 1 / total;
        for (size_t k = 0; k < n_states; k++)
            filtered[k * n] *= scale;
    }
    return vector_sum(n, own->tops) - vector_sum_logs(n, own->totals);
}

/* Until the end, the shares hold the chance of the later rows given each state. */
INLINE void smooth(const struct hidden *hidden, struct summing *own, size_t n_states)
{
    size_t n = hidden->n_sums;
    double pulls[MOST_CHAIN_STATES];
    vector_fill(n_states * n, 1, own->shares);
    vector_fill(n_states, 0, own->prior.partials);
    vector_fill(n_states * n_states, 0, own->moves.partials);
    for (const size_t *row = hidden->order + n; row-- > hidden->order;) {
        size_t before = hidden->row_before[*row];
        for (size_t k = 0; k < n_states; k++)
            pulls[k] =
                own->likelihoods[k * n + *row] * own->totals[*row] * own->shares[k * n + *row];
        for (size_t k = 0; before == NONE && k < n_states; k++)
            own->prior.partials[k] += pulls[k];
        for (size_t j = 0; before != NONE && j < n_states; j++) {
            double later = 0;
            for (size_t k = 0; k < n_states; k++) {
                later += own->moves.chances[k * n_states + j] * pulls[k];
                own->moves.partials[k * n_states + j] += own->filtered[j * n + before] * pulls[k];
            }
            own->shares[j * n + before] = later;
        }
    }
    vector_multiply(n_states * n, own->shares, own->filtered, own->shares);
}

/* Most chains have two or three states, whose loops the compiler can then unroll. */
#define UNROLLED(function, hidden, own)                                                            \
    ((hidden)->n_states == 2   ? function(hidden, own, 2)                                          \
     : (hidden)->n_states == 3 ? function(hidden, own, 3)                                          \
                               : function(hidden, own, (hidden)->n_states))

static double sum_states(const struct hidden *hidden, struct summing *own, double *values)
{
    if (!normalise(&own->prior, hidden->n_states, values) ||
        !normalise(&own->moves, hidden->n_states, values) || !find_likelihoods(hidden, own, values))
        return -INFINITY;
    return hidden_is_chain(hidden) ? UNROLLED(filter, hidden, own) : sum_independently(hidden, own);
}

static void add_gradient(const struct hidden *hidden, struct summing *own, size_t k,
                         struct graph_state *state)
{
    const double *shares = own->shares + k * hidden->n_sums;
    state->values[hidden->current] = hidden->values[k];
    for (size_t t = 0; t < hidden->n_terms; t++) {
        const struct hidden_term *term = &hidden->terms[t];
        if (!applies(term, k))
            continue;
        for (size_t i = 0; hidden->sum_of_item && i < term->stage->count; i++)
            own->weights[i] = shares[hidden->sum_of_item[i]];
        const double *y = term->y, *from = hidden->sum_of_item ? own->weights : shares;
        double *weights = own->weights;
        size_t n = term->stage->count;
        SIMD
        for (size_t i = 0; i < n; i++) {
            double weight = from[i];
            weights[i] = isnan(y[i]) ? 0 : weight;
        }
        runner_score(&own->runners[t], state->values, true, state->partials);
    }
}

/* It cannot be split by rows, so it all belongs to the first batch. */
static double score(const struct op *op, struct graph_state *state)
{
    const struct hidden *hidden = op->detail;
    struct summing *own = op_state(op, state);
    double density = state->batch.first ? 0 : sum_states(hidden, own, state->values);
    if (state->batch.first || state->batch.value_only || !isfinite(density))
        return density;
    if (hidden_is_chain(hidden))
        UNROLLED(smooth, hidden, own);
    normalise_backward(&own->prior, hidden->n_states, state->partials);
    normalise_backward(&own->moves, hidden->n_states, state->partials);
    for (size_t k = 0; k < hidden->n_states; k++)
        if (vector_sum(hidden->n_sums, own->shares + k * hidden->n_sums) > NEGLIGIBLE)
            add_gradient(hidden, own, k, state);
    return density;
}

size_t hidden_pick(size_t count, const double *weights, size_t stride, double p)
{
    double left = 0;
    size_t heaviest = 0;
    for (size_t k = 0; k < count; k++) {
        left += p * weights[k * stride];
        heaviest = weights[k * stride] > weights[heaviest * stride] ? k : heaviest;
    }
    for (size_t k = 0; k < count; k++)
        if ((left -= weights[k * stride]) < 0)
            return k;
    return heaviest;
}

/* Without a random stream each takes its likeliest state; in a chain, given the one after it. */
static void draw_states(const struct op *op, struct graph_state *state, struct random *random)
{
    const struct hidden *hidden = op->detail;
    struct summing *own = op_state(op, state);
    size_t n = hidden->n_sums, n_states = hidden->n_states;
    bool is_chain = hidden_is_chain(hidden);
    sum_states(hidden, own, state->values);
    for (size_t i = is_chain ? n : hidden->n_levels; i--;) {
        size_t sum = is_chain ? hidden->order[i] : hidden->sum_of_level[i];
        size_t k = hidden_pick(n_states, (is_chain ? own->filtered : own->shares) + sum, n,
                               random ? random_uniform(random) : NAN);
        state->values[hidden->first + (is_chain ? hidden->level[sum] : i)] = hidden->values[k];
        for (size_t j = 0; is_chain && hidden->row_before[sum] != NONE && j < n_states; j++)
            own->filtered[j * n + hidden->row_before[sum]] *= own->moves.chances[k * n_states + j];
    }
}

static bool set(const struct op *op, struct graph_state *state)
{
    struct summing *own = op_state(op, state);
    own->drawn = ((const struct hidden *)op->detail)->first == NONE;
    if (state->random && !own->drawn)
        draw_states(op, state, state->random);
    own->drawn |= state->random != NULL;
    return true;
}

static void report(const struct op *op, struct graph_state *state)
{
    if (!((struct summing *)op_state(op, state))->drawn)
        draw_states(op, state, NULL);
}

const struct op_type hidden_sum_op = {state_new, set, score, .report = report};
