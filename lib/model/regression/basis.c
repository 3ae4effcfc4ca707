#include "model/regression/basis.h"

#include "num/linalg.h"
#include "num/vector.h"

enum { MOST_COLUMNS = 1000, LEAST_SPARSE = 24, SPARSE_SHARE = 16 };

/* Cross-products square a column's dependence on others; past this, they have too few digits. */
static const double NEARLY_EXPLAINED = 1e-6;

/* A residual this small, beside the column, is rounding error in the data or in the arithmetic. */
static const double ALIASED = 1e-12, NEGLIGIBLE = 1e-12;

/* Where a column is not zero before its centre is taken, if that is in few rows; or else NULL. */
struct support {
    size_t count;
    uint32_t *rows;
    double total; /* weighted, and after the centre is taken */
};

struct basis {
    const struct regression *regression;
    struct arena *scratch;
    size_t count;
    struct basis_column *columns;
    double *factor; /* Cholesky, of the new columns' mean cross-products; aliased ones count as 1 */
    bool *aliased;
    struct support *supports;
};

static void load_block(const struct basis_column *column, size_t first, size_t n, double *block)
{
    vector_offset(n, -column->centre, column->values + first, block);
}

static void find_support(struct basis *basis, size_t j)
{
    const struct basis_column *column = &basis->columns[j];
    const double *weights = basis->regression->graph.likelihood.weights;
    size_t n_rows = basis->regression->design->n_rows, most = n_rows / SPARSE_SHARE;
    struct support *support = &basis->supports[j];
    if (basis->count < LEAST_SPARSE)
        return;
    *support = (struct support){.rows = NEW(basis->scratch, uint32_t, most + 1)};
    for (size_t i = 0; i < n_rows; i++) {
        support->total += (weights ? weights[i] : 1) * (column->values[i] - column->centre);
        support->rows[MIN(support->count, most)] = (uint32_t)i;
        support->count += column->values[i] != 0;
    }
    support->rows = support->count <= most ? support->rows : NULL;
}

/* The weighted product of two columns, the first of which is sparse. */
static double sparse_product(const struct basis *basis, size_t j, size_t k)
{
    const struct basis_column *column = &basis->columns[j], *other = &basis->columns[k];
    const struct support *support = &basis->supports[j];
    const double *weights = basis->regression->graph.likelihood.weights;
    double sum = -column->centre * basis->supports[k].total;
    for (const uint32_t *i = support->rows; i < support->rows + support->count; i++)
        sum +=
            (weights ? weights[*i] : 1) * column->values[*i] * (other->values[*i] - other->centre);
    return sum;
}

/* Those of the dense columns from the `first` on, with themselves and all before them. */
static double *dense_products(struct arena *arena, const struct basis *basis, size_t count,
                              const size_t *dense, size_t first)
{
    const double *weights = basis->regression->graph.likelihood.weights;
    size_t n_rows = basis->regression->design->n_rows;
    double *products = NEW(arena, double, (count - first) * count), weighted[BLOCK];
    double *blocks = arena_vector(arena, count * BLOCK);
    for (size_t row = 0; row < n_rows && first < count; row += BLOCK) {
        size_t n = MIN(BLOCK, n_rows - row);
        for (size_t j = 0; j < count; j++)
            load_block(&basis->columns[dense[j]], row, n, blocks + j * BLOCK);
        for (size_t j = first; j < count; j++) {
            const double *column = blocks + j * BLOCK;
            if (weights)
                vector_multiply(n, weights + row, column, weighted);
            vectors_project(j + 1, n, blocks, BLOCK, weights ? weighted : column,
                            products + (j - first) * count);
        }
    }
    return products;
}

/* The mean products of columns `from` to `to` - 1 with themselves and all before them. */
static void cross_products(struct basis *basis, size_t from, size_t to, double *products)
{
    struct arena *scratch = arena_new();
    size_t *dense = NEW(scratch, size_t, to), count = 0, first = 0;
    for (size_t j = 0; j < to; j++) {
        dense[count] = j;
        count += !basis->supports[j].rows;
        first = j < from ? count : first;
    }
    const double *found = dense_products(scratch, basis, count, dense, first);
    for (size_t j = from; j < to; j++, products += basis->count) {
        const double *next = found;
        for (size_t k = 0; k <= j; k++)
            products[k] = (basis->supports[j].rows   ? sparse_product(basis, j, k)
                           : basis->supports[k].rows ? sparse_product(basis, k, j)
                                                     : *next++) /
                          basis->regression->graph.total_weight;
        found += basis->supports[j].rows ? 0 : count;
    }
    arena_free(scratch);
}

/* Turn row j from products into the factor's, and return the square of its pivot. */
static double eliminate(struct basis *basis, size_t j)
{
    double *row = basis->factor + j * basis->count;
    for (size_t i = 0; i < j; i++) {
        const double *earlier = basis->factor + i * basis->count;
        row[i] = basis->aliased[i] ? 0 : (row[i] - vector_dot(i, row, earlier)) / earlier[i];
    }
    return row[j] - vector_dot(j, row, row);
}

/* Returns what is still to be added to every row. */
static double subtract_column(const struct basis *basis, size_t j, double share, double *residual)
{
    const struct basis_column *column = &basis->columns[j];
    const struct support *support = &basis->supports[j];
    size_t n_rows = basis->regression->design->n_rows;
    if (support->rows) {
        for (size_t k = 0; k < support->count; k++)
            residual[support->rows[k]] -= share * column->values[support->rows[k]];
        return share * column->centre;
    }
    for (size_t first = 0; share != 0 && first < n_rows; first += BLOCK) {
        double block[BLOCK];
        load_block(column, first, MIN(BLOCK, n_rows - first), block);
        vector_axpy(MIN(BLOCK, n_rows - first), -share, block, residual + first);
    }
    return 0;
}

/* Take out of column j what its row of the factor says that the earlier ones explain. */
static void subtract_explained(struct basis *basis, size_t j, double *residual, double *shares)
{
    double *row = basis->factor + j * basis->count, shift = 0;
    for (size_t i = j; i--;) {
        const double *earlier = basis->factor + i * basis->count;
        row[i] /= earlier[i];
        vector_axpy(i, -row[i], earlier, row);
        shares[i] += row[i];
        shift += subtract_column(basis, i, row[i], residual);
    }
    vector_offset(basis->regression->design->n_rows, shift, residual, residual);
}

/* In rows that a sparse column has nothing to do with, all that is left of it is rounding error. */
static void clear_rounding(size_t n_rows, double *residual)
{
    double largest = 0;
    for (size_t i = 0; i < n_rows; i++)
        largest = MAX(largest, fabs(residual[i]));
    for (size_t i = 0; i < n_rows; i++)
        residual[i] = fabs(residual[i]) < NEGLIGIBLE * largest ? 0 : residual[i];
}

/* What was taken of a column that had been replaced itself was taken of all that made it up. */
static void refer_to_originals(const struct basis *basis, size_t j, double *shares)
{
    for (size_t i = 0; i < j; i++)
        if (basis->columns[i].shares)
            vector_axpy(i, -shares[i], basis->columns[i].shares, shares);
}

/* Replace column j by its residual, and return the square of its new pivot. */
static double replace_column(struct basis *basis, size_t j)
{
    struct arena *arena = basis->regression->arena;
    struct basis_column *column = &basis->columns[j];
    size_t n_rows = basis->regression->design->n_rows;
    double *residual = NEW(arena, double, n_rows), *shares = NEW(arena, double, j), pivot = 0;
    double size = hypot(column->own_spread, column->centre);
    bool is_sparse = basis->supports[j].rows;
    load_block(column, 0, n_rows, residual);
    column->values = residual;
    column->centre = 0;
    column->shares = shares;
    for (int pass = 0; pass < 2; pass++) {
        subtract_explained(basis, j, residual, shares);
        if (is_sparse)
            clear_rounding(n_rows, residual);
        find_support(basis, j);
        cross_products(basis, j, j + 1, basis->factor + j * basis->count);
        pivot = eliminate(basis, j);
    }
    refer_to_originals(basis, j, shares);
    if (pivot > ALIASED * ALIASED * size * size)
        return pivot;
    basis->aliased[j] = true;
    vector_fill(n_rows, 0, residual);
    find_support(basis, j);
    vector_fill(j, 0, basis->factor + j * basis->count);
    for (size_t i = 0; i < j; i++)
        if (fabs(shares[i]) * basis->columns[i].own_spread < 1e-9 * column->own_spread)
            shares[i] = 0;
    return 1;
}

static void factorize(struct basis *basis)
{
    size_t p = basis->count;
    for (size_t j = 0; j < p; j++)
        find_support(basis, j);
    cross_products(basis, 0, p, basis->factor);
    for (size_t j = 0, replaced = 0; j < p; j++) {
        double *row = basis->factor + j * p;
        if (replaced)
            cross_products(basis, j, j + 1, row);
        double square = row[j], pivot = eliminate(basis, j);
        struct basis_column *column = &basis->columns[j];
        column->cancels = !(pivot > NEARLY_EXPLAINED * square);
        if (column->is_product || column->cancels) {
            pivot = replace_column(basis, j);
            replaced++;
        }
        if (column->is_product && !basis->aliased[j])
            column->own_spread = sqrt(pivot);
        row[j] = sqrt(pivot);
    }
}

/* A coefficient's least-squares variance is 1 / (n own_spread^2). Priors scaled by the plain spread
 * would crush the large, opposed coefficients that correlated columns such as x and x^2 need. */
static void set_own_spreads(struct basis *basis)
{
    size_t p = basis->count;
    double *weights = NEW(basis->scratch, double, p);
    for (size_t i = 0; i < p; i++) {
        if (basis->aliased[i])
            continue;
        for (size_t j = 0; j < p; j++) {
            const double *shares = basis->columns[i].is_centred ? NULL : basis->columns[j].shares;
            weights[j] = j == i ? 1 : j > i && shares && !basis->aliased[j] ? -shares[i] : 0;
        }
        matrix_solve_lower(p, basis->factor, weights);
        basis->columns[i].own_spread = 1 / sqrt(vector_dot(p, weights, weights));
    }
}

static bool note_aliases(const struct basis *basis, const struct status *status)
{
    struct strings findings = {0};
    for (size_t j = 0; j < basis->count; j++) {
        if (!basis->aliased[j])
            continue;
        const struct basis_column *column = &basis->columns[j];
        struct strings partners = {0};
        for (size_t i = 0; i < j; i++)
            if (column->shares[i] != 0)
                strings_add(basis->scratch, &partners, basis->columns[i].name);
        strings_add(basis->scratch, &findings,
                    partners.count
                        ? text_format(basis->scratch, "%s is aliased with %s", column->name,
                                      strings_join(basis->scratch, &partners, ", ", 5))
                        : text_format(basis->scratch, "%s does not vary", column->name));
    }
    if (findings.count)
        note(status, "%s\nwhat the data cannot tell apart, the prior decides",
             strings_join(basis->scratch, &findings, "; ", 5));
    return findings.count > 0;
}

bool basis_settle(const struct regression *regression, size_t count, struct basis_column *columns,
                  bool replace, const struct status *status)
{
    for (size_t j = 0; j < count; j++)
        columns[j].own_spread = column_rms(regression, columns[j].values, columns[j].centre);
    if (count > MOST_COLUMNS || (double)count >= regression->graph.total_weight)
        return false;

    struct arena *scratch = arena_new();
    struct basis basis = {regression,
                          scratch,
                          count,
                          COPY(scratch, struct basis_column, columns, count),
                          arena_vector(scratch, count * count),
                          NEW(scratch, bool, count),
                          NEW(scratch, struct support, count)};
    factorize(&basis);
    if (2.0 * (double)count < regression->graph.total_weight)
        set_own_spreads(&basis);
    bool aliased = note_aliases(&basis, status);
    for (size_t j = 0; j < count; j++) {
        columns[j].own_spread = basis.columns[j].own_spread;
        if (replace)
            columns[j] = basis.columns[j];
    }
    arena_free(scratch);
    return aliased;
}
