#include "num/sparse.h"

#include "base/simd.h"
#include "num/product.h"
#include "num/vector.h"

/* A pivot that has cancelled to this share of its diagonal is rounding error. */
static const double LEAST_PIVOT = 1e-14;

/* The border is squared in pieces of so many rows and columns, which stay in the cache. */
enum { SQUARED_ROWS = 4, SQUARED_COLUMNS = 1024 };

enum { SIDE_BY_SIDE = 4 };

static size_t count_pivot_links(const struct sparse_pattern *pattern)
{
    return pattern->starts[count_sparse_pivots(pattern)];
}

static size_t count_border(const struct sparse_pattern *pattern)
{
    return pattern->order - pattern->first_border;
}

static size_t border_row(const struct sparse_pattern *pattern, size_t k)
{
    return pattern->border_at + k * pattern->border_stride;
}

/* Where a row of the border meets a column of the corner that is before the border. */
static size_t border_in_corner(const struct sparse_pattern *pattern, size_t k, size_t column)
{
    return pattern->corner_at + (column - pattern->n_sparse) * pattern->corner.stride +
           pattern->first_border - pattern->n_sparse + k;
}

static struct dense_factor corner_of(const struct sparse_factor *factor)
{
    const struct sparse_pattern *pattern = factor->pattern;
    return (struct dense_factor){pattern->corner, factor->values + pattern->corner_at,
                                 factor->inverse_pivots + count_sparse_pivots(pattern)};
}

/* product = A' x, over the first `count` sparse columns of the lower triangle. */
static void multiply_columns(const struct sparse_pattern *pattern, size_t count,
                             const double *values, const double *x, double *product)
{
    const double *linked = values + pattern->n_sparse;
    vector_multiply(count, values, x, product);
    vectors_combine(count_border(pattern), count, values + pattern->border_at,
                    pattern->border_stride, x + pattern->first_border, product);
    for (uint32_t p = 0; p < pattern->starts[count]; p++)
        product[pattern->links[p].column] += linked[p] * x[pattern->links[p].row];
}

void sparse_multiply(const struct sparse_pattern *pattern, const double *values, const double *x,
                     double *product)
{
    size_t n = pattern->n_sparse;
    multiply_columns(pattern, n, values, x, product);
    vector_fill(pattern->order - n, 0, product + n);
    for (uint32_t p = 0; p < pattern->starts[n]; p++)
        product[pattern->links[p].row] += values[n + p] * x[pattern->links[p].column];
    vectors_project(count_border(pattern), n, values + pattern->border_at, pattern->border_stride,
                    x, product + pattern->first_border);
    dense_multiply(pattern->corner, values + pattern->corner_at, x + n, product + n);
}

void sparse_multiply_transposed(const struct sparse_factor *factor, const double *x,
                                double *product)
{
    const struct sparse_pattern *pattern = factor->pattern;
    multiply_columns(pattern, count_sparse_pivots(pattern), factor->values, x, product);
    dense_multiply_transposed(corner_of(factor), x + pattern->n_sparse,
                              product + pattern->n_sparse);
}

struct sparse_factor sparse_factor_new(struct arena *arena, const struct sparse_pattern *pattern)
{
    return (struct sparse_factor){pattern,
                                  arena_vector(arena, pattern->n_entries),
                                  arena_vector(arena, pattern->n_pivots),
                                  arena_vector(arena, count_pivot_links(pattern)),
                                  arena_vector(arena, pattern->order),
                                  arena_vector(arena, pattern->n_entries - pattern->corner_at)};
}

/* The two solutions, by the sparse columns without their border. */
static void solve_links(const struct sparse_factor *factor, double *x)
{
    const struct sparse_pair *links = factor->pattern->links;
    const double *multipliers = factor->multipliers;
    for (size_t p = 0, n = count_pivot_links(factor->pattern); p < n; p++)
        x[links[p].row] -= multipliers[p] * x[links[p].column];
    vector_multiply(count_sparse_pivots(factor->pattern), x, factor->inverse_pivots, x);
}

static void solve_links_transposed(const struct sparse_factor *factor, double *x)
{
    const struct sparse_pair *links = factor->pattern->links;
    const double *multipliers = factor->multipliers;
    vector_multiply(count_sparse_pivots(factor->pattern), x, factor->inverse_pivots, x);
    for (size_t p = count_pivot_links(factor->pattern); p--;)
        x[links[p].column] -= multipliers[p] * x[links[p].row];
}

/* Roots are left to the end, where they can be taken many at a time. */
static bool factorize_links(struct sparse_factor *factor, const double *floors)
{
    const struct sparse_pattern *pattern = factor->pattern;
    const uint32_t *target = pattern->targets;
    double *values = factor->values, *linked = values + pattern->n_sparse, n_bad = 0;
    double *inverse_pivots = factor->inverse_pivots;
    size_t n = count_sparse_pivots(pattern), n_links = count_pivot_links(pattern);
    for (uint32_t p = 0; p < n_links; p++) {
        double multiplier = factor->multipliers[p] = linked[p] / values[pattern->links[p].column];
        for (uint32_t q = p, end = sparse_updates_end(pattern, p); q < end; q++)
            values[*target++] -= multiplier * linked[q];
    }
    SIMD_SUM(n_bad)
    for (size_t j = 0; j < n; j++) {
        n_bad += ((values[j] > floors[j]) & (values[j] < INFINITY)) ? 0.0 : 1.0;
        values[j] = sqrt(values[j]);
        inverse_pivots[j] = 1 / values[j];
    }
    for (size_t p = 0; p < n_links; p++)
        linked[p] *= inverse_pivots[pattern->links[p].column];
    return n_bad == 0;
}

/* Rows are taken side by side, so that the links into one entry do not wait for each other. */
static void solve_side_by_side(const struct sparse_factor *factor, double *rows)
{
    const struct sparse_pattern *pattern = factor->pattern;
    const struct sparse_pair *links = pattern->links;
    size_t n = pattern->n_sparse, stride = pattern->border_stride;
    for (size_t p = 0, n_links = pattern->starts[n]; p < n_links; p++) {
        double *to = rows + links[p].row, multiplier = factor->multipliers[p];
        const double *from = rows + links[p].column;
        UNROLL
        for (size_t k = 0; k < SIDE_BY_SIDE; k++)
            to[k * stride] -= multiplier * from[k * stride];
    }
    for (size_t k = 0; k < SIDE_BY_SIDE; k++)
        vector_multiply(n, rows + k * stride, factor->inverse_pivots, rows + k * stride);
}

static void factorize_border(struct sparse_factor *factor)
{
    const struct sparse_pattern *pattern = factor->pattern;
    size_t m = count_border(pattern), n = pattern->n_sparse, stride = pattern->border_stride;
    for (size_t k = 0; k < m; k++) {
        double *row = factor->values + border_row(pattern, k);
        if (k >= m - m % SIDE_BY_SIDE)
            solve_links(factor, row);
        else if (k % SIDE_BY_SIDE == 0)
            solve_side_by_side(factor, row);
        for (size_t j = n; j < pattern->first_border; row[j++] = 0)
            factor->values[border_in_corner(pattern, k, j)] += row[j];
    }
    for (size_t j = 0; j < n; j += SQUARED_COLUMNS) {
        for (size_t k = 0; k < m; k += SQUARED_ROWS) {
            const double *rows = factor->values + border_row(pattern, k) + j;
            product_add_transposed((struct product){
                MIN(SQUARED_ROWS, m - k), MIN(SQUARED_COLUMNS, product_stride(n) - j), m - k, -1,
                rows, stride, 1, rows, stride,
                factor->values + sparse_diagonal(pattern, pattern->first_border + k),
                pattern->corner.stride});
        }
    }
}

bool sparse_factorize(struct sparse_factor *factor)
{
    const struct sparse_pattern *pattern = factor->pattern;
    size_t n = count_sparse_pivots(pattern);
    double *floors = factor->scratch;
    vector_copy(n, factor->values, floors);
    for (size_t j = n; j < pattern->n_pivots; j++)
        floors[j] = factor->values[sparse_diagonal(pattern, j)];
    SIMD
    for (size_t j = 0; j < pattern->n_pivots; j++)
        floors[j] = LEAST_PIVOT * fabs(floors[j]);
    if (!factorize_links(factor, floors))
        return false;
    factorize_border(factor);
    return dense_factorize(corner_of(factor), floors + n);
}

void sparse_solve(const struct sparse_factor *factor, double *x)
{
    const struct sparse_pattern *pattern = factor->pattern;
    double *shares = factor->scratch;
    solve_links(factor, x);
    vector_fill(count_border(pattern), 0, shares);
    vectors_project(count_border(pattern), pattern->n_sparse, factor->values + pattern->border_at,
                    pattern->border_stride, x, shares);
    vector_axpy(count_border(pattern), -1, shares, x + pattern->first_border);
    dense_solve(corner_of(factor), x + pattern->n_sparse);
}

void sparse_solve_transposed(const struct sparse_factor *factor, double *x)
{
    const struct sparse_pattern *pattern = factor->pattern;
    double *negated = factor->scratch;
    dense_solve_transposed(corner_of(factor), x + pattern->n_sparse);
    for (size_t k = 0; k < count_border(pattern); k++)
        negated[k] = -x[pattern->first_border + k];
    vectors_combine(count_border(pattern), pattern->n_sparse, factor->values + pattern->border_at,
                    pattern->border_stride, negated, x);
    solve_links_transposed(factor, x);
}

static void subtract_linked_outer(const struct sparse_pattern *pattern, const double *a,
                                  const double *b, double *values)
{
    size_t n = count_sparse_pivots(pattern);
    SIMD
    for (size_t j = 0; j < n; j++)
        values[j] -= a[j] * b[j];
    for (size_t p = 0; p < pattern->starts[n]; p++)
        values[pattern->n_sparse + p] -= a[pattern->links[p].row] * b[pattern->links[p].column];
}

void sparse_subtract_outer(const struct sparse_pattern *pattern, const double *a, const double *b,
                           double *values)
{
    size_t n = pattern->n_sparse;
    subtract_linked_outer(pattern, a, b, values);
    for (size_t k = 0; k < count_border(pattern); k++)
        vector_axpy(n, -a[pattern->first_border + k], b, values + border_row(pattern, k));
    dense_subtract_outer(pattern->corner, a + n, b + n, values + pattern->corner_at);
}

static void reverse_border(struct sparse_factor *factor, double *partials)
{
    const struct sparse_pattern *pattern = factor->pattern;
    size_t m = count_border(pattern), n = pattern->n_sparse, stride = pattern->border_stride;
    size_t corner_stride = pattern->corner.stride;
    if (m)
        product_add((struct product){
            m, m, product_stride(n), -1,
            factor->symmetric + (pattern->first_border - n) * (corner_stride + 1), corner_stride, 1,
            factor->values + pattern->border_at, stride, partials + pattern->border_at, stride});
    for (size_t k = 0; k < m; k++) {
        double *row = partials + border_row(pattern, k);
        for (size_t j = n; j < pattern->first_border; j++)
            row[j] = partials[border_in_corner(pattern, k, j)];
        solve_links_transposed(factor, row);
        subtract_linked_outer(pattern, row, factor->values + border_row(pattern, k), partials);
        vector_fill(pattern->first_border - n, 0, row + n);
    }
}

/* A column without links is done by the first loop alone. */
static void reverse_links(const struct sparse_factor *factor, double *partials)
{
    const struct sparse_pattern *pattern = factor->pattern;
    const double *inverse_pivots = factor->inverse_pivots, *multipliers = factor->multipliers;
    double *linked = partials + pattern->n_sparse;
    size_t n = count_sparse_pivots(pattern), target = pattern->n_targets;
    SIMD
    for (size_t j = 0; j < n; j++)
        partials[j] *= inverse_pivots[j] / 2;
    for (uint32_t p = 0; p < pattern->starts[n]; p++) {
        uint32_t column = pattern->links[p].column;
        linked[p] *= inverse_pivots[column];
        partials[column] -= linked[p] * multipliers[p] / 2;
    }
    for (uint32_t p = pattern->starts[n]; p--;) {
        double sum = 0;
        for (uint32_t q = sparse_updates_end(pattern, p); q-- > p;) {
            double partial = partials[pattern->targets[--target]];
            sum += partial * multipliers[q];
            linked[q] -= partial * multipliers[p];
        }
        linked[p] -= sum;
        partials[pattern->links[p].column] += sum * multipliers[p];
    }
}

void sparse_factorize_backward(struct sparse_factor *factor, double *partials)
{
    dense_factorize_backward(corner_of(factor), partials + factor->pattern->corner_at,
                             factor->symmetric);
    reverse_border(factor, partials);
    reverse_links(factor, partials);
}
