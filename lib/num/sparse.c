#include "num/sparse.h"

#include "base/simd.h"
#include "num/vector.h"

#include <stdlib.h>

enum { NO_COLUMN = UINT32_MAX >> 1, MOST_ENTRIES = 1 << 30 };

/* Runs shorter than this are not worth a call to a vector kernel. */
enum { LONG_RUN = 12 };

static int compare_rows(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

/* Turn counts, stored from index 2, into starts that the caller advances at index 1 as it fills. */
static void accumulate(size_t n, uint32_t *counts)
{
    for (size_t i = 2; i < n + 2; i++)
        counts[i] += counts[i - 1];
}

static uint32_t *rows_by_column(struct arena *scratch, size_t n_pairs,
                                const struct sparse_pair *pairs, size_t order, uint32_t *starts)
{
    for (size_t i = 0; i < n_pairs; i++)
        starts[MIN(pairs[i].row, pairs[i].column) + 2]++;
    accumulate(order, starts);
    uint32_t *rows = NEW(scratch, uint32_t, n_pairs);
    for (size_t i = 0; i < n_pairs; i++)
        rows[starts[MIN(pairs[i].row, pairs[i].column) + 1]++] = MAX(pairs[i].row, pairs[i].column);
    return rows;
}

struct column_builder {
    uint32_t stamp, *stamps; /* a row is in the column if it bears the column's stamp */
    uint32_t count, *rows;
};

static void add_rows(struct column_builder *column, const uint32_t *rows, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++) {
        if (column->stamps[rows[i]] != column->stamp)
            column->rows[column->count++] = rows[i];
        column->stamps[rows[i]] = column->stamp;
    }
}

/* A column has its own rows, and those of its children in the elimination tree. */
static bool find_fill(struct arena *arena, struct arena *scratch, struct sparse_pattern *pattern,
                      const uint32_t *own_starts, const uint32_t *own_rows, double most_cost)
{
    size_t n = pattern->order;
    uint32_t *child = NEW(scratch, uint32_t, n), *sibling = NEW(scratch, uint32_t, n);
    for (size_t j = 0; j < n; j++)
        child[j] = NO_COLUMN;
    struct column_builder column = {0, NEW(scratch, uint32_t, n), 0, NEW(scratch, uint32_t, n)};
    for (uint32_t j = 0; j < n; j++) {
        column.stamp++;
        column.count = 0;
        add_rows(&column, &j, 0, 1);
        add_rows(&column, own_rows, own_starts[j], own_starts[j + 1]);
        for (uint32_t k = child[j]; k != NO_COLUMN; k = sibling[k])
            add_rows(&column, pattern->rows, pattern->starts[k] + 1, pattern->starts[k + 1]);
        qsort(column.rows, column.count, sizeof *column.rows, compare_rows);
        for (size_t i = 0; i < column.count; i++)
            *PUSH(arena, pattern->rows, pattern->n_entries) = column.rows[i];
        pattern->starts[j + 1] = (uint32_t)pattern->n_entries;
        if (j < pattern->n_pivots && column.count > 1) {
            sibling[j] = child[column.rows[1]];
            child[column.rows[1]] = j;
            pattern->cost += column.count * (column.count + 1.0) / 2;
        }
        if (pattern->cost > most_cost || pattern->n_entries > MOST_ENTRIES)
            return false;
    }
    return true;
}

static void list_updates(struct arena *arena, struct sparse_pattern *pattern)
{
    const uint32_t *starts = pattern->starts, *rows = pattern->rows;
    uint32_t *first = pattern->first_update = NEW(arena, uint32_t, pattern->order + 2);
    for (size_t k = pattern->arrowhead.count; k < pattern->n_pivots; k++)
        for (uint32_t p = starts[k] + 1; p < starts[k + 1]; p++)
            first[rows[p] + 2]++;
    accumulate(pattern->order, first);
    pattern->updates = NEW(arena, struct sparse_span, pattern->n_entries);
    for (size_t k = pattern->arrowhead.count; k < pattern->n_pivots; k++)
        for (uint32_t p = starts[k] + 1; p < starts[k + 1]; p++)
            pattern->updates[first[rows[p] + 1]++] = (struct sparse_span){p, starts[k + 1]};
}

struct sparse_pattern *sparse_analyse(struct arena *arena, size_t order, size_t n_pivots,
                                      size_t n_pairs, const struct sparse_pair *pairs,
                                      double most_cost)
{
    struct sparse_pattern *pattern = NEW(arena, struct sparse_pattern, 1);
    *pattern = (struct sparse_pattern){order, n_pivots, .starts = NEW(arena, uint32_t, order + 1),
                                       .rows = NEW(arena, uint32_t, 1)};
    struct arena *scratch = arena_new();
    uint32_t *starts = NEW(scratch, uint32_t, order + 2);
    const uint32_t *rows = rows_by_column(scratch, n_pairs, pairs, order, starts);
    bool affordable = find_fill(arena, scratch, pattern, starts, rows, most_cost);
    arena_free(scratch);
    if (!affordable)
        return NULL;
    pattern->arrowhead = arrowhead_find(n_pivots, pattern->starts, pattern->rows);
    list_updates(arena, pattern);
    return pattern;
}

uint32_t sparse_position(const struct sparse_pattern *pattern, struct sparse_pair pair)
{
    uint32_t row = MAX(pair.row, pair.column), column = MIN(pair.row, pair.column);
    uint32_t low = pattern->starts[column], high = pattern->starts[column + 1] - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (pattern->rows[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    size_t n_leaves = pattern->arrowhead.count;
    return column < n_leaves ? (low - pattern->starts[column]) * n_leaves + column : low;
}

INLINE bool is_long_run(const uint32_t *rows, uint32_t start, uint32_t end)
{
    return end - start >= LONG_RUN && rows[end - 1] - rows[start] == end - 1 - start;
}

/* x[rows] += a values, and values . x[rows], over part of a column. */
INLINE void scatter(const uint32_t *rows, const double *values, uint32_t start, uint32_t end,
                    double a, double *x)
{
    if (is_long_run(rows, start, end))
        vector_axpy(end - start, a, values + start, x + rows[start]);
    else
        for (uint32_t p = start; p < end; p++)
            x[rows[p]] += a * values[p];
}

INLINE double gather(const uint32_t *rows, const double *values, uint32_t start, uint32_t end,
                     const double *x)
{
    if (is_long_run(rows, start, end))
        return vector_dot(end - start, values + start, x + rows[start]);
    double sum = 0;
    for (uint32_t p = start; p < end; p++)
        sum += values[p] * x[rows[p]];
    return sum;
}

/* values += a x[rows] */
INLINE void add_gathered(const uint32_t *rows, double *values, uint32_t start, uint32_t end,
                         double a, const double *x)
{
    if (is_long_run(rows, start, end))
        vector_axpy(end - start, a, x + rows[start], values + start);
    else
        for (uint32_t p = start; p < end; p++)
            values[p] += a * x[rows[p]];
}

void sparse_multiply(const struct sparse_pattern *pattern, const double *values, const double *x,
                     double *product)
{
    const uint32_t *starts = pattern->starts, *rows = pattern->rows;
    vector_fill(pattern->order, 0, product);
    arrowhead_multiply(&pattern->arrowhead, values, x, product);
    for (size_t j = pattern->arrowhead.count; j < pattern->order; j++) {
        product[j] += gather(rows, values, starts[j], starts[j + 1], x);
        scatter(rows, values, starts[j] + 1, starts[j + 1], x[j], product);
    }
}

struct sparse_factor sparse_factor_new(struct arena *arena, const struct sparse_pattern *pattern)
{
    return (struct sparse_factor){pattern, arena_vector(arena, pattern->n_entries),
                                  arena_vector(arena, pattern->n_pivots),
                                  arena_vector(arena, pattern->order)};
}

bool sparse_factorize(struct sparse_factor *factor)
{
    const struct sparse_pattern *pattern = factor->pattern;
    const uint32_t *starts = pattern->starts, *rows = pattern->rows;
    double *values = factor->values, *column = factor->scratch;
    const struct arrowhead *arrowhead = &pattern->arrowhead;
    if (!arrowhead_factorize(arrowhead, values, factor->inverse_pivots))
        return false;
    for (size_t j = arrowhead->count, met = 0; j < pattern->n_pivots; j++) {
        for (uint32_t p = starts[j]; p < starts[j + 1]; p++)
            column[rows[p]] = values[p];
        if (met < arrowhead->n_rows && arrowhead->rows[met] == j)
            arrowhead_update(arrowhead, values, met++, column);
        for (uint32_t u = pattern->first_update[j]; u < pattern->first_update[j + 1]; u++) {
            struct sparse_span span = pattern->updates[u];
            scatter(rows, values, span.start, span.end, -values[span.start], column);
        }
        /* A pivot that has cancelled this far is rounding error. */
        if (!(column[j] > 1e-14 * values[starts[j]] && column[j] < INFINITY))
            return false;
        double inverse = factor->inverse_pivots[j] = 1 / sqrt(column[j]);
        for (uint32_t p = starts[j]; p < starts[j + 1]; p++)
            values[p] = column[rows[p]] * inverse;
    }
    return true;
}

void sparse_multiply_transposed(const struct sparse_factor *factor, const double *x,
                                double *product)
{
    const struct sparse_pattern *pattern = factor->pattern;
    arrowhead_multiply_transposed(&pattern->arrowhead, factor->values, x, product);
    for (size_t j = pattern->arrowhead.count; j < pattern->n_pivots; j++)
        product[j] =
            gather(pattern->rows, factor->values, pattern->starts[j], pattern->starts[j + 1], x);
}

void sparse_solve(const struct sparse_factor *factor, double *x)
{
    const uint32_t *starts = factor->pattern->starts, *rows = factor->pattern->rows;
    const struct arrowhead *arrowhead = &factor->pattern->arrowhead;
    arrowhead_solve(arrowhead, factor->values, factor->inverse_pivots, x);
    for (size_t j = arrowhead->count; j < factor->pattern->n_pivots; j++) {
        x[j] *= factor->inverse_pivots[j];
        scatter(rows, factor->values, starts[j] + 1, starts[j + 1], -x[j], x);
    }
}

void sparse_solve_transposed(const struct sparse_factor *factor, double *x)
{
    const uint32_t *starts = factor->pattern->starts, *rows = factor->pattern->rows;
    const struct arrowhead *arrowhead = &factor->pattern->arrowhead;
    for (size_t j = factor->pattern->n_pivots; j-- > arrowhead->count;)
        x[j] = (x[j] - gather(rows, factor->values, starts[j] + 1, starts[j + 1], x)) *
               factor->inverse_pivots[j];
    arrowhead_solve_transposed(arrowhead, factor->values, factor->inverse_pivots, x);
}

void sparse_subtract_outer(const struct sparse_pattern *pattern, const double *a, const double *b,
                           double *values)
{
    arrowhead_subtract_outer(&pattern->arrowhead, a, b, values);
    for (size_t j = pattern->arrowhead.count; j < pattern->n_pivots; j++)
        add_gathered(pattern->rows, values, pattern->starts[j], pattern->starts[j + 1], -b[j], a);
}

void sparse_factorize_backward(struct sparse_factor *factor, double *partials)
{
    const struct sparse_pattern *pattern = factor->pattern;
    const uint32_t *starts = pattern->starts, *rows = pattern->rows;
    const double *values = factor->values;
    double *column = factor->scratch;
    const struct arrowhead *arrowhead = &pattern->arrowhead;
    size_t met = arrowhead->n_rows;
    while (met && arrowhead->rows[met - 1] >= pattern->n_pivots)
        met--;
    for (size_t j = pattern->n_pivots; j-- > arrowhead->count;) {
        double inverse = factor->inverse_pivots[j], pivot_partial = partials[starts[j]];
        for (uint32_t p = starts[j] + 1; p < starts[j + 1]; p++) {
            column[rows[p]] = partials[p] *= inverse;
            pivot_partial -= partials[p] * values[p];
        }
        column[j] = partials[starts[j]] = pivot_partial * inverse / 2;
        if (met && arrowhead->rows[met - 1] == j)
            arrowhead_update_backward(arrowhead, values, --met, column, partials);
        for (uint32_t u = pattern->first_update[j]; u < pattern->first_update[j + 1]; u++) {
            struct sparse_span span = pattern->updates[u];
            partials[span.start] -= gather(rows, values, span.start, span.end, column);
            add_gathered(rows, partials, span.start, span.end, -values[span.start], column);
        }
    }
    arrowhead_factorize_backward(arrowhead, values, factor->inverse_pivots, partials);
}
