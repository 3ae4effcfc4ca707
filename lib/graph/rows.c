#include "graph/rows.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/simd.h"
#include "num/sort.h"
#include "num/vector.h"

#include <string.h>

enum { MOST_SHARDS = 16 };

/* A weighted row costs more than a plain one. */
static const double MOST_KEPT_BY_MERGING = 0.7;

size_t rows_key_room(const struct graph *graph)
{
    size_t room =
        likelihood_n_columns(&graph->likelihood) + LIKELIHOOD_KEY_EXTRA + graph->n_operands;
    for (size_t t = 0; t < graph->n_terms; t++)
        room += 1 + graph->terms[t].width;
    return room;
}

size_t rows_key(const struct graph *graph, size_t row, double *key)
{
    double *end = key + likelihood_merge_key(&graph->likelihood, row, key);
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        if (term->operand == NONE)
            continue;
        if (term->level)
            *end++ = term->level[row];
        for (size_t e = 0; e < term->width; e++)
            if (term->columns[e])
                *end++ = term->columns[e][row];
    }
    for (size_t k = 0; k < graph->n_operands; k++)
        if (graph->operands[k].offset)
            *end++ = graph->operands[k].offset[row];
    return (size_t)(end - key) * sizeof *key;
}

/* Give each row a group, and each group its first row. Returns 0 if there are too many groups. */
static size_t group_rows(struct arena *scratch, const struct graph *graph, size_t *groups,
                         size_t *firsts)
{
    size_t n_rows = graph->likelihood.n_rows, n_groups = 0, room = rows_key_room(graph);
    double *key = NEW(scratch, double, room), *other = NEW(scratch, double, room);
    struct index *hashes = index_new(scratch);
    for (size_t row = 0; row < n_rows; row++) {
        size_t size = rows_key(graph, row, key);
        uint64_t hash = hash_bytes(0, key, size);
        size_t group = groups[row] = index_add(hashes, &hash, sizeof hash);
        if (group == n_groups)
            firsts[n_groups++] = row;
        else if (memcmp(key, other, rows_key(graph, firsts[group], other)) != 0)
            return 0;
        /* Rows that would merge well show some repeats in their first twentieth. */
        bool hopeless = row == MAX(2000, n_rows / 20) && n_groups > row - row / 100;
        if (hopeless || (double)n_groups > MOST_KEPT_BY_MERGING * (double)n_rows)
            return 0;
    }
    return n_groups;
}

struct rows *rows_of_sources(struct graph *graph, struct likelihood likelihood,
                             const size_t *sources)
{
    struct arena *arena = graph->arena;
    struct rows *rows = NEW(arena, struct rows, 1);
    *rows = (struct rows){likelihood, NEW(arena, struct packed, graph->n_terms),
                          .offsets = NEW(arena, double *, graph->n_operands)};
    for (size_t t = 0; t < graph->n_terms; t++)
        if (graph->terms[t].operand != NONE)
            rows->terms[t] = rows_pack(arena, &graph->terms[t], likelihood.n_rows, sources);
    for (size_t k = 0; k < graph->n_operands; k++) {
        if (graph->operands[k].offset) {
            struct term offset = {.width = 1, .columns = &graph->operands[k].offset};
            rows->offsets[k] = rows_pack(arena, &offset, likelihood.n_rows, sources).columns;
        }
    }
    return rows;
}

/* The term with the fewest levels, of those that have more than so many; or NULL. */
static const struct term *next_grouping(const struct graph *graph, size_t fewer)
{
    const struct term *next = NULL;
    EACH_TERM(term, graph)
        if (term->operand != NONE && term->level && term->n_levels > fewer &&
            (!next || term->n_levels < next->n_levels))
            next = term;
    return next;
}

/* Order the rows by each grouping after one with `fewer` levels, the first of them above all. */
static void sort_sources(const struct graph *graph, size_t fewer, size_t count, size_t *sources)
{
    const struct term *term = next_grouping(graph, fewer);
    if (!term)
        return;
    sort_sources(graph, term->n_levels, count, sources);
    struct arena *scratch = arena_new();
    const size_t *before = COPY(scratch, size_t, sources, count);
    uint32_t *levels = NEW(scratch, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        levels[i] = term->level[before[i]];
    const uint32_t *order = sort_by_key(scratch, count, levels, term->n_levels).items;
    for (size_t i = 0; i < count; i++)
        sources[i] = before[order[i]];
    arena_free(scratch);
}

/* Returns the number of groups, which are single rows if there were none. */
static size_t sort_groups(struct arena *scratch, const struct graph *graph, size_t n_groups,
                          size_t *groups, size_t *sources)
{
    size_t n_rows = graph->likelihood.n_rows, count = n_groups ? n_groups : n_rows;
    for (size_t row = 0; !n_groups && row < n_rows; row++)
        groups[row] = sources[row] = row;
    sort_sources(graph, 1, count, sources);
    size_t *places = NEW(scratch, size_t, count);
    for (size_t i = 0; i < count; i++)
        places[groups[sources[i]]] = i;
    for (size_t row = 0; row < n_rows; row++)
        groups[row] = places[groups[row]];
    return count;
}

struct rows *rows_new(struct graph *graph, enum arrangement arrangement)
{
    struct arena *scratch = arena_new();
    arrangement = graph->likelihood.joint ? ROWS_AS_GIVEN : arrangement;
    size_t n_rows = graph->likelihood.n_rows;
    size_t *groups = NEW(scratch, size_t, n_rows), *sources = NEW(scratch, size_t, n_rows);
    size_t n_groups = arrangement ? group_rows(scratch, graph, groups, sources) : 0;
    if (arrangement == ROWS_SORTED && next_grouping(graph, 1))
        n_groups = sort_groups(scratch, graph, n_groups, groups, sources);
    struct rows *rows =
        n_groups
            ? rows_of_sources(graph,
                              likelihood_merge(graph->arena, &graph->likelihood, groups, n_groups),
                              sources)
            : rows_of_sources(graph, graph->likelihood, NULL);
    arena_free(scratch);
    return rows;
}

/* Ask for the start of a later block's population-level columns, which would otherwise be waited
 * for once the rows outgrow the cache. */
INLINE void fetch_ahead(const struct packed *packed, size_t first)
{
    enum { LEAST_ROWS = 1 << 16, MOST_RUNS = 4, LINE = 8 };
    if (packed->level || packed->piece || packed->n_strands || packed->n_rows < LEAST_ROWS ||
        first >= packed->n_rows)
        return;
    const double *columns = packed->columns + first * packed->term->width;
    for (size_t i = 0; i < MIN(packed->term->width, MOST_RUNS) * BLOCK; i += LINE)
        __builtin_prefetch(columns + i);
}

void rows_start(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    for (size_t k = 0; k < graph->n_operands; k++)
        if (!graph->operands[k].by_row)
            state->predictors[k * BLOCK] = form_value(&graph->operands[k].form, state->values);
}

static void start_predictors(struct graph_state *state, size_t first, size_t count)
{
    const struct graph *graph = state->graph;
    for (size_t k = 0; k < graph->n_operands; k++) {
        if (graph->rows->offsets[k])
            vector_copy(count, graph->rows->offsets[k] + first, state->predictors + k * BLOCK);
        else if (graph->operands[k].by_row)
            vector_fill(count, 0, state->predictors + k * BLOCK);
    }
}

#define EACH_PACKED(each, graph)                                                                   \
    for (const struct packed *(each) = (graph)->rows->terms;                                       \
         (each) < (graph)->rows->terms + (graph)->n_terms; (each)++)                               \
        if ((each)->term)

void rows_predict(struct graph_state *state, size_t first, size_t count)
{
    start_predictors(state, first, count);
    EACH_PACKED(packed, state->graph)
        packed_predict(packed, first, count, state->values + packed->term->first,
                       state->predictors + packed->term->operand * BLOCK);
}

void rows_backward(struct graph_state *state, size_t first, size_t count)
{
    EACH_PACKED(packed, state->graph)
        packed_backward(packed, first, count,
                        state->predictor_partials + packed->term->operand * BLOCK,
                        state->partials + packed->term->first);
}

static size_t cubics_size(const struct term *term)
{
    return CUBIC_TERMS * term->cubics->n_pieces;
}

/* A term's cubics, which its partials in them follow. */
static double *cubics_of(const struct graph_state *state, const struct packed *packed)
{
    return state->cubics[packed - state->graph->rows->terms];
}

static void add_up_cubics(struct graph_state *state, const struct packed *packed)
{
    const struct term *term = packed->term;
    size_t size = cubics_size(term);
    vector_fill(2 * size, 0, cubics_of(state, packed));
    vectors_combine(term->width, size, term->cubics->terms, size, state->values + term->first,
                    cubics_of(state, packed));
}

static void cubics_backward(struct graph_state *state, const struct packed *packed)
{
    const struct term *term = packed->term;
    size_t size = cubics_size(term);
    vectors_project(term->width, size - CUBIC_TERMS, term->cubics->terms, size,
                    cubics_of(state, packed) + size, state->partials + term->first);
}

static double evaluate_block(struct graph_state *state, size_t first, size_t count, size_t next)
{
    start_predictors(state, first, count);
    EACH_PACKED(packed, state->graph) {
        double *predictor = state->predictors + packed->term->operand * BLOCK;
        if (packed->piece)
            packed_predict_cubics(packed, first, count, cubics_of(state, packed), predictor);
        else
            packed_predict(packed, first, count, state->values + packed->term->first, predictor);
        fetch_ahead(packed, next);
    }
    return likelihood_evaluate(&state->graph->rows->likelihood, first, count, state->operands,
                               NULL);
}

static void reverse_block(struct graph_state *state, size_t first, size_t count)
{
    const struct graph *graph = state->graph;
    EACH_PACKED(packed, graph) {
        const double *slopes = state->predictor_partials + packed->term->operand * BLOCK;
        if (packed->piece)
            packed_backward_cubics(packed, first, count, slopes,
                                   cubics_of(state, packed) + cubics_size(packed->term));
        else
            packed_backward(packed, first, count, slopes, state->partials + packed->term->first);
    }
    for (size_t k = 0; k < graph->n_operands; k++)
        state->scalar_partials[k] += state->predictor_partials[k * BLOCK];
}

/* Of the batch's blocks from one row up to another. */
static double sum_blocks(struct graph_state *state, size_t from, size_t end)
{
    double sum = 0;
    rows_start(state);
    vector_fill(state->graph->n_operands, 0, state->scalar_partials);
    EACH_PACKED(packed, state->graph)
        if (packed->piece)
            add_up_cubics(state, packed);
    size_t stride = (1 + state->batch.skip) * BLOCK;
    for (size_t first = from + state->batch.first * BLOCK; first < end; first += stride) {
        size_t count = MIN(BLOCK, end - first);
        sum += evaluate_block(state, first, count, first + stride);
        if (!state->batch.value_only)
            reverse_block(state, first, count);
    }
    if (state->batch.value_only)
        return sum;
    EACH_PACKED(packed, state->graph)
        if (packed->piece)
            cubics_backward(state, packed);
    for (size_t k = 0; k < state->graph->n_operands; k++)
        form_backward(&state->graph->operands[k].form, state->scalar_partials[k], state->partials);
    return sum;
}

struct sharding {
    struct graph_state *state;
    double sums[MOST_SHARDS];
};

static void sum_shard(void *context, size_t k, size_t worker)
{
    (void)worker;
    struct sharding *job = context;
    struct graph_state *state = job->state, *own = k ? &state->shards[k - 1] : state;
    size_t n_rows = state->graph->rows->likelihood.n_rows;
    size_t length = (n_rows / BLOCK / state->n_shards + 1) * BLOCK;
    if (k) {
        own->values = state->values;
        own->batch = state->batch;
        vector_fill(state->batch.value_only ? 0 : state->graph->n_values, 0, own->partials);
    }
    job->sums[k] = sum_blocks(own, k * length, MIN((k + 1) * length, n_rows));
}

size_t rows_count_shards(const struct graph *graph)
{
    const double least_cost = 3e5, least_for_each_value = 10;
    double each = fmax(least_cost, least_for_each_value * (double)graph->n_values);
    size_t count = 1; /* a power of two, as processors mostly are */
    while (graph->rows && count < MOST_SHARDS && 2 * (double)count * each <= rows_cost(graph))
        count *= 2;
    return count;
}

/* The shards depend only on the data, so the sums are the same whatever the threads. */
double rows_log_likelihood(struct graph_state *state)
{
    const struct likelihood *likelihood = &state->graph->rows->likelihood;
    double constant = state->batch.first ? 0 : likelihood->constant;
    if (state->n_shards < 2 || state->batch.first || state->batch.skip)
        return constant + sum_blocks(state, 0, likelihood->n_rows);
    struct sharding job = {.state = state};
    parallel_for_idle(state->n_shards, sum_shard, &job);
    for (size_t k = 1; k < state->n_shards && !state->batch.value_only; k++)
        vector_axpy(state->graph->n_values, 1, state->shards[k - 1].partials, state->partials);
    return constant + vector_sum(state->n_shards, job.sums);
}

double rows_cost(const struct graph *graph)
{
    const double of_family = 2, scattered = 1, in_vectors = 0.15;
    double each = of_family;
    EACH_PACKED(packed, graph)
        each += packed->piece       ? scattered
                : packed->n_strands ? scattered * (double)packed->n_strands
                                    : (double)packed->term->width *
                                          (packed->level && !packed->runs ? scattered : in_vectors);
    return each * (double)graph->rows->likelihood.n_rows;
}

/* A normal likelihood's curvature must be exact, since it stands in for the rows. */
static void normal_curvature(const struct graph *graph, double *weights)
{
    const struct likelihood *likelihood = &graph->rows->likelihood;
    for (size_t i = 0; i < likelihood->n_rows; i++) {
        double sd = likelihood->se ? likelihood->se[i] : graph->start[graph->sigma];
        weights[i] = (likelihood->weights ? likelihood->weights[i] : 1) / (sd * sd);
    }
}

void rows_curvature(struct graph_state *state, size_t operand, double *weights)
{
    const struct graph *graph = state->graph;
    if (is_plainly_normal(graph)) {
        normal_curvature(graph, weights);
        return;
    }
    const struct likelihood *likelihood = &graph->rows->likelihood;
    double *predictor = state->predictors + operand * BLOCK, steps[BLOCK];
    const double *partials = state->predictor_partials + operand * BLOCK;
    double step = 1e-6 * graph->operands[operand].guess.scale;
    rows_start(state);
    for (size_t first = 0; first < likelihood->n_rows; first += BLOCK, weights += BLOCK) {
        size_t count = MIN(BLOCK, likelihood->n_rows - first);
        rows_predict(state, first, count);
        if (likelihood_information(likelihood, first, count, state->operands, operand, weights))
            continue;
        likelihood_evaluate(likelihood, first, count, state->operands, NULL);
        vector_copy(count, partials, weights);
        for (size_t i = 0; i < count; i++) {
            double moved = predictor[i] + (step + 1e-12 * fabs(predictor[i]));
            steps[i] = moved - predictor[i];
            predictor[i] = moved;
        }
        likelihood_evaluate(likelihood, first, count, state->operands, NULL);
        for (size_t i = 0; i < count; i++) {
            double curvature = (weights[i] - partials[i]) / steps[i];
            weights[i] = curvature > 0 && curvature < INFINITY ? curvature : 0;
        }
    }
}
