/* Each fitted row's log likelihood, with its state summed out given the other rows or the earlier
 * ones. The rows of one level are treated as a chain that never moves. All is on the log scale,
 * since a long run of rows can make a state all but impossible, and later ones bring it back. */
#include "graph/ops/hidden.h"

#include "base/hash.h"
#include "graph/ops/stage.h"
#include "num/special.h"
#include "num/vector.h"

/* Arrays over rows and states have a run of the states for each row. */
struct scoring {
    double *logs;     /* likelihoods */
    double *expected; /* log chances: given the earlier rows, and in the end given all the others */
    double *later;    /* the log likelihood of the later rows */
    double *moves;    /* log chances, with a run for each state before */
    double *given_past, *given_others;
    double *kept;         /* the rows' states, while others are tried */
    double *room, *terms; /* for the rows or the states, and for the states */
    bool known;
};

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    const struct hidden *hidden = op->detail;
    size_t k = hidden->n_states, n = hidden->n_rows;
    struct scoring own = {
        arena_vector(arena, n * k), arena_vector(arena, n * k),
        arena_vector(arena, n * k), arena_vector(arena, hidden_is_chain(hidden) ? k * k : 0),
        arena_vector(arena, n),     arena_vector(arena, n),
        arena_vector(arena, n),     arena_vector(arena, MAX(n, k)),
        arena_vector(arena, k),     false};
    return COPY(arena, struct scoring, &own, 1);
}

static void find_logs(const struct hidden *hidden, struct scoring *own, struct graph_state *state)
{
    size_t n = hidden->n_rows;
    double *current = state->values + hidden->current;
    vector_copy(n, current, own->kept);
    for (size_t k = 0; k < hidden->n_states; k++) {
        vector_fill(n, hidden->values[k], current);
        vector_fill(n, 0, own->room);
        for (size_t t = 0; t < hidden->n_terms; t++)
            likelihood_op.evaluate(&state->graph->ops[hidden->terms[t].op], state,
                                   (struct query){QUANTITY_LOG_LIK, 0, n, NULL}, own->room);
        for (size_t row = 0; row < n; row++)
            own->logs[row * hidden->n_states + k] = own->room[row];
    }
    vector_copy(n, own->kept, current);
}

static void find_log_chances(const struct hidden *hidden, const double *values, size_t level,
                             size_t before, double *logs)
{
    hidden_chances(hidden, values, level, before, logs);
    for (size_t k = 0; k < hidden->n_states; k++)
        logs[k] = log(logs[k]);
}

/* Take what is in the room a step along the chain, either way. */
static void pass_on(const struct hidden *hidden, const struct scoring *own, bool forward,
                    double *to)
{
    size_t n = hidden->n_states;
    vector_copy(n, own->room, to);
    for (size_t k = 0; hidden_is_chain(hidden) && k < n; k++) {
        for (size_t j = 0; j < n; j++)
            own->terms[j] = own->room[j] + own->moves[forward ? j * n + k : k * n + j];
        to[k] = log_sum_exp(n, own->terms);
    }
}

/* Scale the row's chances to add up to 1, and give its log likelihood under them. */
static double score_row(const struct hidden *hidden, const struct scoring *own, size_t row)
{
    size_t n = hidden->n_states;
    double *expected = own->expected + row * n, total = log_sum_exp(n, expected);
    for (size_t k = 0; k < n; k++)
        own->terms[k] = (expected[k] -= total) + own->logs[row * n + k];
    return log_sum_exp(n, own->terms);
}

static void score_rows(const struct hidden *hidden, struct scoring *own, struct graph_state *state)
{
    size_t n = hidden->n_states;
    find_logs(hidden, own, state);
    for (size_t j = 0; hidden_is_chain(hidden) && j < n; j++)
        find_log_chances(hidden, state->values, 0, j, own->moves + j * n);
    for (const size_t *row = hidden->order; row < hidden->order + hidden->n_rows; row++) {
        size_t before = hidden->row_before[*row];
        if (before == NONE) {
            find_log_chances(hidden, state->values, hidden->level[*row], NONE,
                             own->expected + *row * n);
        } else {
            vector_add_scaled(n, own->expected + before * n, 1, own->logs + before * n, own->room);
            pass_on(hidden, own, true, own->expected + *row * n);
        }
        own->given_past[*row] = score_row(hidden, own, *row);
    }
    vector_fill(hidden->n_rows * n, 0, own->later);
    for (const size_t *row = hidden->order + hidden->n_rows; row-- > hidden->order;) {
        size_t before = hidden->row_before[*row];
        vector_add_scaled(n, own->later + *row * n, 1, own->logs + *row * n, own->room);
        if (before != NONE)
            pass_on(hidden, own, false, own->later + before * n);
        vector_axpy(n, 1, own->later + *row * n, own->expected + *row * n);
        own->given_others[*row] = score_row(hidden, own, *row);
    }
    own->known = true;
}

static size_t renew(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    const struct hidden *hidden = op->detail;
    struct scoring *own = op_state(op, state);
    own->known = false;
    if (!hidden->leaves_out || !fresh.key)
        return 0;
    score_rows(hidden, own, state);
    struct random random =
        random_stream(hash_text(*fresh.key, "hidden"), (uint64_t)(op - state->graph->ops));
    for (size_t row = 0, n = hidden->n_states; row < hidden->n_rows; row++) {
        for (size_t k = 0; k < n; k++)
            own->terms[k] = exp(own->expected[row * n + k]);
        state->values[hidden->current + row] =
            hidden->values[hidden_pick(n, own->terms, 1, random_uniform(&random))];
    }
    return 0;
}

static size_t add_scores(const struct op *op, struct graph_state *state, struct query query,
                         double *out)
{
    struct scoring *own = op_state(op, state);
    if (query.quantity < QUANTITY_LOG_LIK)
        return 0;
    if (!own->known)
        score_rows(op->detail, own, state);
    vector_axpy(query.count, 1,
                (query.quantity == QUANTITY_LOG_LIK ? own->given_others : own->given_past) +
                    query.first,
                out);
    return 0;
}

/* Given the other rows, as the scores are. There is then only one likelihood. */
static void cdf(const struct op *op, struct graph_state *state, struct query query,
                const double *at, double *out)
{
    const struct hidden *hidden = op->detail;
    struct scoring *own = op_state(op, state);
    double *current = state->values + hidden->current + query.first;
    if (!hidden->n_terms)
        return;
    if (!own->known)
        score_rows(hidden, own, state);
    vector_copy(query.count, current, own->kept);
    vector_fill(query.count, 0, out);
    for (size_t k = 0; k < hidden->n_states; k++) {
        vector_fill(query.count, hidden->values[k], current);
        likelihood_op.cdf(&state->graph->ops[hidden->terms->op], state, query, at, own->room);
        for (size_t i = 0; i < query.count; i++)
            out[i] += exp(own->expected[(query.first + i) * hidden->n_states + k]) * own->room[i];
    }
    vector_copy(query.count, own->kept, current);
}

const struct op_type hidden_rows_op = {state_new, .renew = renew, .evaluate = add_scores,
                                       .cdf = cdf};

static size_t predict(const struct op *op, struct graph_state *state, struct query query,
                      double *out)
{
    return query.quantity < QUANTITY_LOG_LIK ? likelihood_op.evaluate(op, state, query, out) : 0;
}

const struct op_type summed_op = {staged_state_new, .evaluate = predict};
