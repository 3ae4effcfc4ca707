/* The multivariate normal of rows that lack some responses: the marginal of those that were seen.
 *
 * With A the seen rows of the factor L, their correlation is C = A A'. For standardised residuals z
 * and v = C^-1 z, the partials in A are (v v' - C^-1) A. */
#include "dist/family/multi_normal.h"
#include "num/linalg.h"
#include "num/vector.h"

/* What the rows that have the same responses share. */
struct pattern {
    size_t count, *seen;
    double *loadings, *root; /* A, and the Cholesky factor of C */
    double *excess;          /* the weighted sum over those rows of v v' - C^-1 */
    double weight, log_scale;
};

struct block {
    const struct family_rows *rows;
    size_t k;
    struct parameter_rows *mu, *sigma;
    double *values;
    double *partials;        /* BLOCK for each mu, then each sigma */
    double *factor_partials; /* k x k */
};

static double response(const struct block *block, size_t k, size_t i)
{
    const struct likelihood *l = block->rows->likelihood;
    return l->y[k * l->n_rows + block->rows->first + i];
}

static bool are_alike(const struct block *block, size_t i, size_t j)
{
    for (size_t k = 0; k < block->k; k++)
        if (!isnan(response(block, k, i)) != !isnan(response(block, k, j)))
            return false;
    return true;
}

static void pattern_start(struct pattern *pattern, const struct block *block, size_t i)
{
    size_t k = block->k, n = 0;
    for (size_t j = 0; j < k; j++) {
        if (isnan(response(block, j, i)))
            continue;
        for (size_t m = 0; m < k; m++)
            pattern->loadings[n * k + m] = m <= j ? *factor_entry(block->rows, j, m)->values : 0;
        pattern->seen[n++] = j;
    }
    matrix_multiply_transposed(n, k, n, pattern->loadings, pattern->loadings, pattern->root);
    pattern->log_scale = matrix_cholesky(n, pattern->root) ? (double)n * LOG_SQRT_2PI : NAN;
    for (size_t j = 0; j < n; j++)
        pattern->log_scale += log(pattern->root[j * n + j]);
    vector_fill(n * n, 0, pattern->excess);
    pattern->count = n;
    pattern->weight = 0;
}

static void pattern_solve(const struct pattern *pattern, double *x)
{
    matrix_solve_lower(pattern->count, pattern->root, x);
    matrix_solve_lower_transposed(pattern->count, pattern->root, x);
}

static void add_row(struct pattern *pattern, const struct block *block, size_t i)
{
    double z[FAMILY_CATEGORIES], v[FAMILY_CATEGORIES], value = -pattern->log_scale;
    for (size_t j = 0; j < pattern->count; j++) {
        size_t k = pattern->seen[j];
        z[j] = v[j] = (response(block, k, i) - block->mu[k].values[i]) / block->sigma[k].values[i];
    }
    pattern_solve(pattern, v);
    for (size_t j = 0; j < pattern->count; j++) {
        size_t k = pattern->seen[j];
        const struct parameter_rows *sigma = &block->sigma[k];
        value -= z[j] * v[j] / 2 + sigma->logs[i];
        block->partials[k * BLOCK + i] = v[j] * block->mu[k].slopes[i] / sigma->values[i];
        block->partials[(block->k + k) * BLOCK + i] =
            (v[j] * z[j] - 1) * sigma->slopes[i] / sigma->values[i];
    }
    double weight = likelihood_weight(block->rows->likelihood, block->rows->first + i);
    matrix_add_outer(pattern->count, weight, v, pattern->excess);
    pattern->weight += weight;
    block->values[i] = value;
}

static void pattern_finish(const struct pattern *pattern, const struct block *block)
{
    size_t n = pattern->count, k = block->k;
    for (size_t j = 0; j < n; j++) {
        double inverse[FAMILY_CATEGORIES], *excess = pattern->excess + j * n;
        vector_fill(n, 0, inverse);
        inverse[j] = 1;
        pattern_solve(pattern, inverse);
        vector_axpy(n, -pattern->weight, inverse, excess);
        vectors_combine(n, k, pattern->loadings, k, excess,
                        block->factor_partials + pattern->seen[j] * k);
    }
}

static void store_partials(const struct block *block)
{
    const struct family_rows *rows = block->rows;
    for (size_t j = 0; j < 2 * block->k; j++)
        rows_store_partials(rows->count, block->partials + j * BLOCK,
                            rows_of(rows, rows->likelihood->weights), &rows->operands[j]);
    for (size_t j = 0; j < block->k; j++)
        for (size_t m = 0; m <= j; m++)
            rows_store_partials(1, &block->factor_partials[j * block->k + m], NULL,
                                factor_entry(rows, j, m));
}

void incomplete_evaluate(const struct family_rows *rows, double *values)
{
    size_t k = rows->likelihood->n_categories, seen[k];
    struct parameter_rows parameters[2 * k];
    for (size_t j = 0; j < 2 * k; j++)
        parameter_rows_set(&parameters[j], rows, j / k, &rows->operands[j]);
    struct arena *scratch = arena_new();
    double *squares = NEW(scratch, double, 4 * k * k);
    struct block block = {
        rows, k, parameters, parameters + k, values, NEW(scratch, double, 2 * k * BLOCK), squares};
    struct pattern pattern = {0, seen, squares + k * k, squares + 2 * k * k,
                              .excess = squares + 3 * k * k};
    bool done[BLOCK] = {0};
    for (size_t first = 0; first < rows->count; first++) {
        if (done[first])
            continue;
        pattern_start(&pattern, &block, first);
        for (size_t i = first; i < rows->count; i++)
            if (!done[i] && (done[i] = are_alike(&block, first, i)))
                add_row(&pattern, &block, i);
        pattern_finish(&pattern, &block);
    }
    store_partials(&block);
    arena_free(scratch);
}
