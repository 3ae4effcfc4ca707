/* Where a factor has entries, and which of them are best held as dense. */
#include "num/sparse.h"

#include "num/product.h"
#include "num/sort.h"

#include <math.h>
#include <stdlib.h>

enum { NO_COLUMN = UINT32_MAX >> 1, MOST_ENTRIES = 1 << 30 };

/* As multiples of a sparse multiplication: one in a product of dense matrices, the handling of a
 * dense entry, the wait for a dense column's pivot, and the handling of a link. */
static const double DENSE_PRODUCT = 1.0 / 12, DENSE_ENTRY = 0.5, DENSE_COLUMN = 20, LINK = 3;

/* The lower triangle by columns, fill included. Each column starts with its diagonal. */
struct fill {
    size_t count;
    uint32_t *starts, *rows;
};

static int compare_rows(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

/* They mostly come in order. */
static void sort_rows(size_t count, uint32_t *rows)
{
    size_t sorted = 1;
    while (sorted < count && rows[sorted - 1] < rows[sorted])
        sorted++;
    if (sorted < count)
        qsort(rows, count, sizeof *rows, compare_rows);
}

static struct buckets rows_by_column(struct arena *scratch, size_t n_pairs,
                                     const struct sparse_pair *pairs, size_t order)
{
    uint32_t *columns = NEW(scratch, uint32_t, n_pairs);
    for (size_t i = 0; i < n_pairs; i++)
        columns[i] = MIN(pairs[i].row, pairs[i].column);
    struct buckets rows = sort_by_key(scratch, n_pairs, columns, order);
    for (uint32_t *item = rows.items; item < rows.items + n_pairs; item++)
        *item = MAX(pairs[*item].row, pairs[*item].column);
    arena_release(columns);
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
static bool find_fill(struct arena *scratch, const struct sparse_pattern *pattern,
                      struct buckets own, double most_cost, struct fill *fill)
{
    size_t n = pattern->order;
    uint32_t *child = NEW(scratch, uint32_t, n), *sibling = NEW(scratch, uint32_t, n);
    for (size_t j = 0; j < n; j++)
        child[j] = NO_COLUMN;
    struct column_builder column = {0, NEW(scratch, uint32_t, n), 0, NEW(scratch, uint32_t, n)};
    double least_cost = 0;
    for (uint32_t j = 0; j < n; j++) {
        column.stamp++;
        column.count = 0;
        add_rows(&column, &j, 0, 1);
        for (uint32_t k = child[j]; k != NO_COLUMN; k = sibling[k])
            add_rows(&column, fill->rows, fill->starts[k] + 1, fill->starts[k + 1]);
        add_rows(&column, own.items, own.starts[j], own.starts[j + 1]);
        sort_rows(column.count, column.rows);
        for (size_t i = 0; i < column.count; i++)
            *PUSH(scratch, fill->rows, fill->count) = column.rows[i];
        fill->starts[j + 1] = (uint32_t)fill->count;
        if (j < pattern->n_pivots && column.count > 1) {
            sibling[j] = child[column.rows[1]];
            child[column.rows[1]] = j;
            least_cost += DENSE_PRODUCT * column.count * column.count / 2;
        }
        if (least_cost > most_cost || fill->count > MOST_ENTRIES)
            return false;
    }
    return true;
}

static double dense_cost(double n_rows)
{
    return n_rows * (DENSE_ENTRY + DENSE_PRODUCT * n_rows / 2);
}

double sparse_dense_cost(size_t order)
{
    double n = (double)order;
    return n * n * (DENSE_ENTRY / 2 + DENSE_PRODUCT * n / 6);
}

/* Make the last columns dense, as far back as that saves most, if a multiplication would cost so
 * much outside them. */
static void choose_corner(struct sparse_pattern *pattern, const struct fill *fill, double price)
{
    double saving = 0, best = 0, cost = 0;
    pattern->n_sparse = pattern->order;
    pattern->cost = 0;
    for (size_t j = pattern->order; j--;) {
        double count = fill->starts[j + 1] - fill->starts[j], n_rows = (double)(pattern->order - j);
        double own = j < pattern->n_pivots ? dense_cost(n_rows) : DENSE_ENTRY * n_rows;
        cost += own + (j < pattern->n_pivots ? DENSE_COLUMN : 0);
        saving += j < pattern->n_pivots ? count * (1 + price * (count - 1) / 2) : count;
        saving -= own + (count < n_rows && j < pattern->n_pivots ? DENSE_COLUMN : 0);
        if (saving > best && j <= pattern->n_pivots) {
            best = saving;
            pattern->n_sparse = j;
            pattern->cost = cost;
        }
    }
}

/* Likewise for the last rows of the other columns. */
static void choose_border(struct arena *scratch, struct sparse_pattern *pattern,
                          const struct fill *fill)
{
    double *products = NEW(scratch, double, pattern->order), cost = 0, best = INFINITY;
    double *entries = NEW(scratch, double, pattern->order), n_entries = 0;
    for (size_t j = 0; j < count_sparse_pivots(pattern); j++) {
        for (uint32_t p = fill->starts[j]; p < fill->starts[j + 1]; p++) {
            products[fill->rows[p]] += p - fill->starts[j] + (p > fill->starts[j] ? LINK : 1);
            entries[fill->rows[p]] += p > fill->starts[j];
        }
    }
    for (size_t row = 0; row <= pattern->order; row++) {
        double n_rows = (double)(pattern->order - row);
        double total =
            cost + n_rows * n_entries + (double)pattern->n_sparse * dense_cost(n_rows) +
            (row > pattern->n_sparse && n_rows ? (double)(row - pattern->n_sparse) * n_rows : 0);
        if (row >= pattern->n_sparse && total < best) {
            best = total;
            pattern->first_border = row;
        }
        cost += row < pattern->order ? products[row] : 0;
        n_entries += row < pattern->order ? entries[row] : 0;
    }
    pattern->cost += best;
}

/* What a column costs outside the corner depends on the border, and that on the corner. */
static void choose_shape(struct arena *scratch, struct sparse_pattern *pattern,
                         const struct fill *fill)
{
    const double prices[] = {4, 1, 4 * DENSE_PRODUCT, 1.2 * DENSE_PRODUCT};
    struct sparse_pattern trial = *pattern;
    pattern->cost = INFINITY;
    for (size_t i = 0; i < LENGTH(prices); i++) {
        choose_corner(&trial, fill, prices[i]);
        choose_border(scratch, &trial, fill);
        *pattern = trial.cost < pattern->cost ? trial : *pattern;
    }
}

static void list_links(struct arena *arena, struct sparse_pattern *pattern, const struct fill *fill)
{
    size_t count = 0;
    pattern->starts = NEW(arena, uint32_t, pattern->n_sparse + 1);
    for (uint32_t j = 0; j < pattern->n_sparse; j++) {
        for (uint32_t p = fill->starts[j] + 1; p < fill->starts[j + 1]; p++)
            if (fill->rows[p] < pattern->first_border)
                *PUSH(arena, pattern->links, count) = (struct sparse_pair){fill->rows[p], j};
        pattern->starts[j + 1] = (uint32_t)count;
    }
}

/* False if there are too many entries. */
static bool lay_out(struct sparse_pattern *pattern)
{
    size_t n_dense = pattern->order - pattern->n_sparse;
    pattern->corner = (struct dense_shape){
        n_dense, pattern->n_pivots - count_sparse_pivots(pattern), product_stride(n_dense)};
    pattern->border_stride = product_stride(pattern->first_border);
    pattern->border_at = product_stride(pattern->n_sparse + pattern->starts[pattern->n_sparse]);
    pattern->corner_at =
        pattern->border_at + (pattern->order - pattern->first_border) * pattern->border_stride;
    pattern->n_entries = pattern->corner_at + n_dense * pattern->corner.stride;
    return pattern->n_entries <= MOST_ENTRIES;
}

static void list_targets(struct arena *arena, struct sparse_pattern *pattern)
{
    const struct sparse_pair *links = pattern->links;
    for (uint32_t p = 0; p < pattern->starts[count_sparse_pivots(pattern)]; p++)
        for (uint32_t q = p; q < sparse_updates_end(pattern, p); q++)
            *PUSH(arena, pattern->targets, pattern->n_targets) =
                sparse_position(pattern, (struct sparse_pair){links[q].row, links[p].row});
}

struct sparse_pattern *sparse_analyse(struct arena *arena, size_t order, size_t n_pivots,
                                      size_t n_pairs, const struct sparse_pair *pairs,
                                      double most_cost)
{
    struct sparse_pattern *pattern = NEW(arena, struct sparse_pattern, 1);
    *pattern = (struct sparse_pattern){.order = order, .n_pivots = n_pivots};
    struct arena *scratch = arena_new();
    struct buckets rows = rows_by_column(scratch, n_pairs, pairs, order);
    struct fill fill = {0, NEW(scratch, uint32_t, order + 1), NEW(scratch, uint32_t, 1)};
    bool affordable = find_fill(scratch, pattern, rows, most_cost, &fill);
    if (affordable) {
        choose_shape(scratch, pattern, &fill);
        list_links(arena, pattern, &fill);
        affordable = pattern->cost <= most_cost && lay_out(pattern);
    }
    arena_free(scratch);
    if (!affordable)
        return NULL;
    list_targets(arena, pattern);
    return pattern;
}

uint32_t sparse_position(const struct sparse_pattern *pattern, struct sparse_pair pair)
{
    size_t row = MAX(pair.row, pair.column), column = MIN(pair.row, pair.column);
    size_t n_sparse = pattern->n_sparse;
    if (column >= n_sparse)
        return (uint32_t)(pattern->corner_at + (column - n_sparse) * pattern->corner.stride + row -
                          n_sparse);
    if (row >= pattern->first_border)
        return (uint32_t)(pattern->border_at +
                          (row - pattern->first_border) * pattern->border_stride + column);
    if (row == column)
        return (uint32_t)row;
    uint32_t low = pattern->starts[column], high = pattern->starts[column + 1] - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (pattern->links[middle].row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)n_sparse + low;
}
