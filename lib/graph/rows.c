#include "graph/rows.h"

#include "base/hash.h"
#include "base/simd.h"
#include "num/vector.h"

#include <string.h>

/* A weighted row costs more than a plain one. */
static const double MOST_KEPT_BY_MERGING = 0.7;

struct packed rows_pack(struct arena *arena, const struct term *term, size_t n_rows,
                        const size_t *sources)
{
    size_t n_blocks = (n_rows + BLOCK - 1) / BLOCK;
    struct packed packed = {term, n_rows, arena_vector(arena, n_blocks * term->width * BLOCK),
                            term->level ? NEW(arena, uint32_t, n_rows) : NULL};
    for (size_t first = 0; first < n_rows; first += BLOCK) {
        for (size_t e = 0; e < term->width; e++) {
            const double *column = term->columns[e];
            double centre = term->centres ? term->centres[e] : 0;
            double *run = packed.columns + first * term->width + e * BLOCK;
            for (size_t i = 0; i < MIN(BLOCK, n_rows - first); i++) {
                size_t source = sources ? sources[first + i] : first + i;
                run[i] = source == NONE ? 0 : column ? column[source] - centre : 1;
            }
        }
    }
    for (size_t i = 0; term->level && i < n_rows; i++) {
        size_t source = sources ? sources[i] : i;
        packed.level[i] = source == NONE ? 0 : term->level[source];
    }
    return packed;
}

void packed_project(const struct packed *packed, size_t from, size_t count, const double *v,
                    double *sums)
{
    for (size_t first = 0; first < packed->n_rows; first += BLOCK)
        vectors_project(count, MIN(BLOCK, packed->n_rows - first),
                        packed->columns + first * packed->term->width + from * BLOCK, BLOCK,
                        v + first, sums);
}

void packed_combine(const struct packed *packed, size_t from, size_t count, const double *a,
                    double *v)
{
    for (size_t first = 0; first < packed->n_rows; first += BLOCK)
        vectors_combine(count, MIN(BLOCK, packed->n_rows - first),
                        packed->columns + first * packed->term->width + from * BLOCK, BLOCK, a,
                        v + first);
}

void packed_add_column(const struct packed *packed, size_t j, double a, const double *weights,
                       double *v)
{
    for (size_t first = 0; first < packed->n_rows; first += BLOCK) {
        const double *run = packed->columns + first * packed->term->width + j * BLOCK;
        size_t count = MIN(BLOCK, packed->n_rows - first);
        SIMD
        for (size_t i = 0; i < count; i++)
            v[first + i] += a * weights[first + i] * run[i];
    }
}

double packed_cross(const struct packed *packed, size_t j, size_t k)
{
    double sum = 0;
    for (size_t first = 0; first < packed->n_rows; first += BLOCK) {
        const double *runs = packed->columns + first * packed->term->width;
        sum += vector_dot(MIN(BLOCK, packed->n_rows - first), runs + j * BLOCK, runs + k * BLOCK);
    }
    return sum;
}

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

struct rows *rows_new(struct graph *graph, bool merge)
{
    struct arena *scratch = arena_new();
    size_t n_rows = graph->likelihood.n_rows;
    size_t *groups = NEW(scratch, size_t, n_rows), *sources = NEW(scratch, size_t, n_rows);
    size_t n_groups = merge ? group_rows(scratch, graph, groups, sources) : 0;
    struct rows *rows =
        n_groups
            ? rows_of_sources(graph,
                              likelihood_merge(graph->arena, &graph->likelihood, groups, n_groups),
                              sources)
            : rows_of_sources(graph, graph->likelihood, NULL);
    arena_free(scratch);
    return rows;
}

INLINE void add_term_to(const struct packed *packed, size_t first, size_t count,
                        const double *values, double *restrict predictor)
{
    const struct term *term = packed->term;
    size_t width = term->width;
    const double *column = packed->columns + first * width, *coefficients = values + term->first;
    if (!packed->level) {
        vectors_combine(width, count, column, BLOCK, coefficients, predictor);
        return;
    }
    const uint32_t *level = packed->level + first;
    for (size_t e = 0; e < width; e++, column += BLOCK, coefficients++) {
        if (term->columns[e])
            for (size_t i = 0; i < count; i++)
                predictor[i] += column[i] * coefficients[level[i] * width];
        else
            for (size_t i = 0; i < count; i++)
                predictor[i] += coefficients[level[i] * width];
    }
}

INLINE void add_term_partials(const struct packed *packed, size_t first, size_t count,
                              const double *predictor_partials, double *restrict partials)
{
    const struct term *term = packed->term;
    size_t width = term->width;
    const double *column = packed->columns + first * width;
    partials += term->first;
    if (!packed->level) {
        vectors_project(width, count, column, BLOCK, predictor_partials, partials);
        return;
    }
    const uint32_t *level = packed->level + first;
    for (size_t e = 0; e < width; e++, column += BLOCK, partials++) {
        if (term->columns[e])
            for (size_t i = 0; i < count; i++)
                partials[level[i] * width] += column[i] * predictor_partials[i];
        else
            for (size_t i = 0; i < count; i++)
                partials[level[i] * width] += predictor_partials[i];
    }
}

/* Ask for the start of a later block's population-level columns, which would otherwise be waited
 * for once the rows outgrow the cache. */
INLINE void fetch_ahead(const struct packed *packed, size_t first)
{
    enum { LEAST_ROWS = 1 << 16, MOST_RUNS = 4, LINE = 8 };
    if (packed->level || packed->n_rows < LEAST_ROWS || first >= packed->n_rows)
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

void rows_predict(struct graph_state *state, size_t first, size_t count)
{
    const struct graph *graph = state->graph;
    const struct rows *rows = graph->rows;
    for (size_t k = 0; k < graph->n_operands; k++) {
        if (rows->offsets[k])
            vector_copy(count, rows->offsets[k] + first, state->predictors + k * BLOCK);
        else if (graph->operands[k].by_row)
            vector_fill(count, 0, state->predictors + k * BLOCK);
    }
    for (size_t t = 0; t < graph->n_terms; t++)
        if (rows->terms[t].term)
            add_term_to(&rows->terms[t], first, count, state->values,
                        state->predictors + graph->terms[t].operand * BLOCK);
}

double rows_log_likelihood(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    const struct rows *rows = graph->rows;
    double sum = state->batch.first ? 0 : rows->likelihood.constant;
    rows_start(state);
    size_t stride = (1 + state->batch.skip) * BLOCK;
    for (size_t first = state->batch.first * BLOCK; first < rows->likelihood.n_rows;
         first += stride) {
        size_t count = MIN(BLOCK, rows->likelihood.n_rows - first);
        rows_predict(state, first, count);
        for (size_t t = 0; t < graph->n_terms; t++)
            fetch_ahead(&rows->terms[t], first + stride);
        sum += likelihood_evaluate(&rows->likelihood, first, count, state->operands, NULL);
        for (size_t t = 0; t < graph->n_terms && !state->batch.value_only; t++)
            if (rows->terms[t].term)
                add_term_partials(&rows->terms[t], first, count,
                                  state->predictor_partials + graph->terms[t].operand * BLOCK,
                                  state->partials);
        for (size_t k = 0; k < graph->n_operands; k++)
            form_backward(&graph->operands[k].form, state->predictor_partials[k * BLOCK],
                          state->partials);
    }
    return sum;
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
