#include "graph/ops/own.h"

#include "base/hash.h"
#include "base/simd.h"
#include "graph/rows.h"
#include "num/special.h"
#include "num/trapezoid.h"
#include "num/vector.h"

/* A row's own effects in one linear predictor add up to one normal, which is one dimension of its
 * integral. Those in any further predictors stay as they were drawn. */
struct own {
    size_t dimension, operands[TRAPEZOID_MOST_DIMENSIONS];
    const bool **owned;  /* for each term, by row; or NULL */
    struct entries ties; /* the precision's entries for those terms that run through time */

    size_t n_rows, *rows;         /* those with any own effect */
    size_t *before;               /* for each row and the end, how many of those come before it */
    struct likelihood likelihood; /* of those alone */
    double *powers;
};

struct own_state {
    const struct own *own;
    struct graph_state *work;
    const struct operand *operands;
    double *pulls, *precisions; /* for each value of a tied term: Q x, and Q's diagonal */
};

static void mark_term(struct arena *arena, struct own *own, const struct graph *graph, size_t t,
                      const bool *lone)
{
    const struct term *term = &graph->terms[t];
    size_t d = 0;
    while (d < own->dimension && own->operands[d] != term->operand)
        d++;
    if (d == TRAPEZOID_MOST_DIMENSIONS)
        return;
    own->operands[d] = term->operand;
    own->dimension = MAX(own->dimension, d + 1);
    bool *owned = NEW(arena, bool, graph->likelihood.n_rows);
    const double *weights = graph->likelihood.weights;
    for (size_t row = 0; row < graph->likelihood.n_rows; row++)
        owned[row] = (term->is_of_rows ? term->columns[0][row] > 0 : lone[term->level[row]]) &&
                     !(weights && weights[row] == 0);
    own->owned[t] = owned;
    for (size_t i = 0; !term->add_variance && i < graph->precision.count; i++) {
        const struct entry *entry = &graph->precision.items[i];
        if (entry->row >= term->first && entry->row < term->first + term->n_levels)
            *PUSH(arena, own->ties.items, own->ties.count) = *entry;
    }
}

static void list_rows(struct arena *arena, struct own *own, const struct graph *graph)
{
    size_t n = graph->likelihood.n_rows;
    const double *weights = graph->likelihood.weights;
    own->before = NEW(arena, size_t, n + 1);
    for (size_t row = 0; row < n; row++) {
        bool any = false;
        for (size_t t = 0; t < graph->n_terms; t++)
            any |= own->owned[t] && own->owned[t][row];
        if (any)
            *PUSH(arena, own->rows, own->n_rows) = row;
        own->before[row + 1] = own->n_rows;
    }
    own->powers = NEW(arena, double, own->n_rows);
    for (size_t j = 0; j < own->n_rows; j++)
        own->powers[j] = weights ? weights[own->rows[j]] : 1;
    own->likelihood = likelihood_select(arena, &graph->likelihood, own->n_rows, own->rows);
}

void own_find(struct graph *graph, const bool *const *lone)
{
    struct arena *arena = graph->arena;
    struct own own = {.owned = NEW(arena, const bool *, graph->n_terms)};
    for (size_t t = 0; t < graph->n_terms; t++)
        if (lone[t] || graph->terms[t].is_of_rows)
            mark_term(arena, &own, graph, t, lone[t]);
    if (!own.dimension)
        return;
    list_rows(arena, &own, graph);
    graph->rows->own = COPY(arena, struct own, &own, 1);
}

struct own_state *own_state_new(struct arena *arena, struct graph_state *state,
                                const struct operand *operands)
{
    size_t n = state->graph->n_values;
    struct own_state own = {state->graph->rows->own, state, operands, NEW(arena, double, n),
                            NEW(arena, double, n)};
    return COPY(arena, struct own_state, &own, 1);
}

void own_load(struct own_state *state)
{
    const struct entries *ties = &state->own->ties;
    const struct graph_state *work = state->work;
    if (!ties->count)
        return;
    graph_set_slots(state->work);
    vector_fill(work->graph->n_values, 0, state->pulls);
    vector_fill(work->graph->n_values, 0, state->precisions);
    for (const struct entry *tie = ties->items; tie < ties->items + ties->count; tie++) {
        double q = tie->weight * work->slots[tie->slot];
        state->pulls[tie->row] += q * work->values[tie->column];
        if (tie->row == tie->column)
            state->precisions[tie->row] += q;
        else
            state->pulls[tie->column] += q * work->values[tie->row];
    }
}

/* The rows with own effects in one block: numbers `from` up to `to` among them all. */
struct span {
    size_t first, count, from, to;
};

static struct span span_of(const struct own *own, size_t first, size_t count)
{
    return (struct span){first, count, own->before[first], own->before[first + count]};
}

/* Add how far a term's own effects take each row from its prior mean, and their prior variance. */
static void add_term_prior(const struct own_state *state, size_t t, struct span span,
                           double *offsets, double *variances)
{
    const struct term *term = &state->work->graph->terms[t];
    const double *values = state->work->values;
    double of_group[BLOCK] = {0};
    if (term->add_variance)
        term->add_variance(term, values, span.first, span.count, of_group);
    for (size_t j = 0; j < span.to - span.from; j++) {
        size_t row = state->own->rows[span.from + j];
        size_t at = term->first + term->level[row] * term->width;
        if (!state->own->owned[t][row])
            continue;
        variances[j] += term->add_variance ? of_group[row - span.first] : 1 / state->precisions[at];
        offsets[j] += term->add_variance ? 0 : state->pulls[at] / state->precisions[at];
        for (size_t e = 0; term->add_variance && e < term->width; e++)
            offsets[j] += values[at + e] * (term->columns[e] ? term->columns[e][row] : 1);
    }
}

/* The own effects in dimension d of each row of the span: their sd, and their drawn score. */
static void find_prior(const struct own_state *state, size_t d, struct span span, double *sds,
                       double *scores)
{
    const struct graph *graph = state->work->graph;
    size_t n = span.to - span.from;
    vector_fill(n, 0, sds);
    vector_fill(n, 0, scores);
    for (size_t t = 0; t < graph->n_terms; t++)
        if (state->own->owned[t] && graph->terms[t].operand == state->own->operands[d])
            add_term_prior(state, t, span, scores, sds);
    for (size_t j = 0; j < n; j++) {
        sds[j] = sqrt(sds[j]);
        scores[j] = sds[j] > 0 ? scores[j] / sds[j] : 0;
    }
}

void own_refresh(const struct own_state *state, uint64_t key, size_t first, size_t count)
{
    const struct own *own = state->own;
    struct span span = span_of(own, first, count);
    for (size_t d = 0; d < own->dimension && span.from < span.to; d++) {
        struct random random = random_stream(hash_integer(hash_text(key, "own"), d), first);
        double sds[BLOCK], scores[BLOCK];
        double *predictor = state->work->predictors + own->operands[d] * BLOCK;
        find_prior(state, d, span, sds, scores);
        for (size_t j = 0; j < span.to - span.from; j++)
            predictor[own->rows[span.from + j] - first] +=
                sds[j] * (random_normal(&random) - scores[j]);
    }
}

/* Up to BLOCK rows with own effects, which may come from several blocks. */
struct gathered {
    const struct own_state *state;
    size_t from, count;
    struct operand *operands;
    double *predictors; /* BLOCK for each operand */
    struct {
        double centres[BLOCK], sds[BLOCK], scores[BLOCK];
    } priors[TRAPEZOID_MOST_DIMENSIONS];
};

static void gather(struct gathered *gathered, struct span span)
{
    const struct own *own = gathered->state->own;
    struct graph_state *work = gathered->state->work;
    size_t start = gathered->count, n = span.to - span.from;
    rows_predict(work, span.first, span.count);
    for (size_t k = 0; k < work->graph->n_operands; k++)
        for (size_t j = 0; work->operands[k].per_row && j < n; j++)
            gathered->predictors[k * BLOCK + start + j] =
                work->predictors[k * BLOCK + own->rows[span.from + j] - span.first];
    for (size_t d = 0; d < own->dimension; d++) {
        double *sds = gathered->priors[d].sds + start, *scores = gathered->priors[d].scores + start;
        const double *drawn = gathered->predictors + own->operands[d] * BLOCK + start;
        find_prior(gathered->state, d, span, sds, scores);
        for (size_t j = 0; j < n; j++)
            gathered->priors[d].centres[start + j] = drawn[j] - sds[j] * scores[j];
    }
    gathered->count += n;
}

/* Of the rows and their own effects, which have these scores. */
static void log_joint(void *context, const double *scores, double *logs)
{
    const struct gathered *gathered = context;
    const struct own *own = gathered->state->own;
    size_t n = gathered->count;
    for (size_t d = 0; d < own->dimension; d++) {
        double *predictor = gathered->predictors + own->operands[d] * BLOCK;
        vector_multiply(n, gathered->priors[d].sds, scores + d * n, predictor);
        vector_axpy(n, 1, gathered->priors[d].centres, predictor);
    }
    likelihood_evaluate(&own->likelihood, gathered->from, n, gathered->operands, logs);
    vector_multiply(n, logs, own->powers + gathered->from, logs);
    for (size_t d = 0; d < own->dimension; d++, scores += n) {
        SIMD
        for (size_t j = 0; j < n; j++)
            logs[j] -= scores[j] * scores[j] / 2 + LOG_SQRT_2PI;
    }
}

/* A row's weight is the power of its likelihood under the integral, and is taken out again. */
static void integrate(struct gathered *gathered, size_t first, double *log_lik)
{
    const struct own *own = gathered->state->own;
    size_t n = gathered->count;
    double scores[TRAPEZOID_MOST_DIMENSIONS * BLOCK], logs[BLOCK];
    for (size_t d = 0; d < own->dimension; d++)
        vector_copy(n, gathered->priors[d].scores, scores + d * n);
    bool normal = own->dimension == 1 && own->operands[0] == 0 &&
                  has_normal_rows(gathered->state->work->graph);
    trapezoid_integrate(&(struct integrands){n, own->dimension, normal, log_joint, gathered},
                        scores, logs);
    for (size_t j = 0; j < n; j++)
        log_lik[own->rows[gathered->from + j] - first] = logs[j] / own->powers[gathered->from + j];
    gathered->from += n;
    gathered->count = 0;
}

void own_integrate(const struct own_state *state, size_t first, size_t count, double *log_lik)
{
    const struct graph_state *work = state->work;
    size_t n_operands = work->graph->n_operands;
    struct arena *scratch = arena_new();
    struct gathered gathered = {state, state->own->before[first],
                                .operands =
                                    COPY(scratch, struct operand, state->operands, n_operands),
                                .predictors = arena_vector(scratch, n_operands * BLOCK)};
    for (size_t k = 0; k < n_operands; k++)
        if (work->operands[k].per_row)
            gathered.operands[k].values = gathered.predictors + k * BLOCK;
    for (size_t done = 0; done < count; done += BLOCK) {
        struct span span = span_of(state->own, first + done, MIN(BLOCK, count - done));
        if (gathered.count + span.to - span.from > BLOCK)
            integrate(&gathered, first, log_lik);
        if (span.from < span.to)
            gather(&gathered, span);
    }
    if (gathered.count)
        integrate(&gathered, first, log_lik);
    arena_free(scratch);
}
