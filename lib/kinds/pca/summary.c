/* From a table to the few rows that have the same likelihood. */
#include "kinds/pca/gibbs.h"

#include "base/hash.h"
#include "num/blas.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

enum {
    AT_ONCE = 256, /* cases that join the cross-products together */
    FEW_CASES =
        64 /* of a pattern: fewer are quicker as rare patterns, unless they can be compressed */
};

void pca_read_row(const struct pca_data *data, size_t row, double *x, struct pca_gaps *gaps)
{
    gaps->count = 0;
    for (size_t j = 0; j < data->n_columns; j++) {
        double value = data->values[j * data->n_rows + row];
        x[j] = isnan(value) ? 0 : (value - data->centres[j]) / data->scales[j];
        if (isnan(value))
            gaps->columns[gaps->count++] = j;
    }
}

static void find_gaps(const struct pca_data *data, const struct pca_gaps *candidates, size_t row,
                      struct pca_gaps *gaps)
{
    gaps->count = 0;
    for (size_t i = 0; i < candidates->count; i++)
        if (isnan(data->values[candidates->columns[i] * data->n_rows + row]))
            gaps->columns[gaps->count++] = candidates->columns[i];
}

static bool is_compressed(const struct pca_pattern *pattern, size_t n_columns)
{
    return pattern->n_cases > 2 * n_columns;
}

/* Put the common patterns first, and return where the cases of each old one now start. */
static size_t *order_patterns(struct arena *scratch, struct pca_summary *summary)
{
    size_t count = summary->n_patterns, n_placed = 0, n_cases = 0;
    const struct pca_pattern *old = COPY(scratch, struct pca_pattern, summary->patterns, count);
    size_t *starts = NEW(scratch, size_t, count);
    for (int rare = 0; rare <= 1; rare++) {
        summary->n_common = n_placed;
        for (size_t p = 0; p < count; p++) {
            if (rare != (old[p].gaps.count && old[p].n_cases < FEW_CASES &&
                         !is_compressed(&old[p], summary->n_columns)))
                continue;
            summary->patterns[n_placed++] = old[p];
            starts[p] = n_cases;
            n_cases += old[p].n_cases;
        }
    }
    return starts;
}

/* List the patterns, and return the cases of one after those of another. */
static const size_t *sort_cases(struct arena *arena, struct arena *scratch,
                                const struct pca_data *data, struct pca_summary *summary)
{
    size_t n = data->n_rows, d = data->n_columns;
    struct pca_gaps gappy = {0, NEW(scratch, size_t, d)}, gaps = {0, NEW(scratch, size_t, d)};
    for (size_t j = 0; j < d; j++)
        if (!vector_finite(n, data->values + j * n))
            gappy.columns[gappy.count++] = j;

    struct index *seen = index_new(scratch);
    size_t *patterns = NEW(scratch, size_t, n), *order = NEW(scratch, size_t, n);
    for (size_t i = 0; i < n; i++) {
        find_gaps(data, &gappy, i, &gaps);
        patterns[i] = index_add(seen, gaps.columns, gaps.count * sizeof *gaps.columns);
        if (patterns[i] >= summary->n_patterns)
            PUSH(arena, summary->patterns, summary->n_patterns)->gaps =
                (struct pca_gaps){gaps.count, COPY(arena, size_t, gaps.columns, gaps.count)};
        summary->patterns[patterns[i]].n_cases++;
        summary->n_cells -= gaps.count;
        for (size_t g = 0; g < gaps.count; g++)
            summary->counts[gaps.columns[g]]--;
    }
    size_t *next = order_patterns(scratch, summary);
    for (size_t i = 0; i < n; i++)
        order[next[patterns[i]]++] = i;
    return order;
}

/* As pca_read_row for each, but in the order in which the values lie. */
static void read_cases(const struct pca_data *data, size_t count, const size_t *cases, double *rows)
{
    size_t d = data->n_columns;
    for (size_t j = 0; j < d; j++) {
        const double *column = data->values + j * data->n_rows;
        double centre = data->centres[j], factor = 1 / data->scales[j];
        for (size_t i = 0; i < count; i++)
            rows[i * d + j] = isnan(column[cases[i]]) ? 0 : (column[cases[i]] - centre) * factor;
    }
}

/* The first row is the cases' sum over root n, and the rest are the principal axes about it. */
static void compress(const struct pca_data *data, const struct pca_pattern *pattern,
                     const size_t *cases, double *rows)
{
    struct arena *scratch = arena_new();
    size_t d = data->n_columns, n = pattern->n_cases;
    double *block = arena_vector(scratch, AT_ONCE * d), *cross = arena_vector(scratch, d * d);
    for (size_t first = 0; first < n; first += AT_ONCE) {
        size_t count = MIN(AT_ONCE, n - first);
        read_cases(data, count, cases + first, block);
        blas_square(TRANSPOSED, d, count, 1, block, d, 1, cross, d);
        for (size_t i = 0; i < count; i++)
            vector_axpy(d, 1 / sqrt((double)n), block + i * d, rows);
    }
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k <= j; k++)
            cross[k * d + j] = cross[j * d + k] -= rows[j] * rows[k];
    bool solved = matrix_eigen(d, cross, block);
    for (size_t i = 1; i < pattern->n_rows; i++) {
        double length = solved ? sqrt(fmax(block[d - i], 0)) : NAN;
        vector_axpy(d, length, cross + (d - i) * d, rows + i * d);
        for (size_t g = 0; g < pattern->gaps.count; g++)
            rows[i * d + pattern->gaps.columns[g]] = 0;
    }
    arena_free(scratch);
}

struct pca_summary pca_summarise(struct arena *arena, const struct pca_data *data)
{
    struct arena *scratch = arena_new();
    size_t d = data->n_columns;
    struct pca_summary summary = {d, data->n_rows, data->n_rows * d,
                                  .counts = arena_vector(arena, d), .sums = arena_vector(arena, d)};
    vector_fill(d, (double)data->n_rows, summary.counts);
    const size_t *cases = sort_cases(arena, scratch, data, &summary);
    struct pca_pattern *end = summary.patterns + summary.n_patterns;
    for (struct pca_pattern *pattern = summary.patterns; pattern < end; pattern++) {
        pattern->first_row = summary.n_rows;
        pattern->n_rows =
            is_compressed(pattern, d) ? 1 + d - pattern->gaps.count : pattern->n_cases;
        for (size_t i = 0; pattern >= summary.patterns + summary.n_common && i < pattern->n_rows;
             i++)
            *PUSH(arena, summary.rare_patterns, summary.n_rare_patterns) =
                (struct pca_rare_pattern){summary.n_rows + i, pattern->gaps};
        summary.n_rows += pattern->n_rows;
    }
    summary.rows = arena_vector(arena, summary.n_rows * d);
    summary.ones = arena_vector(arena, summary.n_rows);
    for (const struct pca_pattern *pattern = summary.patterns; pattern < end; pattern++) {
        double *rows = summary.rows + pattern->first_row * d;
        if (pattern->n_rows < pattern->n_cases) {
            compress(data, pattern, cases, rows);
            summary.ones[pattern->first_row] = sqrt((double)pattern->n_cases);
        } else {
            read_cases(data, pattern->n_cases, cases, rows);
            vector_fill(pattern->n_rows, 1, summary.ones + pattern->first_row);
        }
        cases += pattern->n_cases;
    }
    matrix_multiply(1, summary.n_rows, d, summary.ones, summary.rows, summary.sums);
    summary.squares = vector_dot(summary.n_rows * d, summary.rows, summary.rows);
    arena_free(scratch);
    return summary;
}
