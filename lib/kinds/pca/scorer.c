/* The scores of a row given a point (Tipping and Bishop 1999, equation 6). */
#include "kinds/pca/gibbs.h"

#include "num/blas.h"
#include "num/linalg.h"
#include "num/product.h"
#include "num/vector.h"

enum { MANY_ROWS = 48 };

struct pca_point pca_point_new(struct arena *arena, size_t n_columns, size_t most)
{
    return (struct pca_point){n_columns, .vectors = arena_vector(arena, (most + 1) * n_columns)};
}

void pca_point_copy(const struct pca_point *from, struct pca_point *to)
{
    to->n_factors = from->n_factors;
    to->variance = from->variance;
    vector_copy((from->n_factors + 1) * from->n_columns, from->vectors, to->vectors);
}

double pca_square(const struct pca_point *point, size_t k)
{
    return vector_dot(point->n_columns, pca_vector(point, k), pca_vector(point, k));
}

size_t pca_shortest(const struct pca_point *point)
{
    size_t shortest = 1;
    for (size_t k = 2; k <= point->n_factors; k++)
        if (pca_square(point, k) < pca_square(point, shortest))
            shortest = k;
    return shortest;
}

struct pca_scorer pca_scorer_new(struct arena *arena, size_t most)
{
    return (struct pca_scorer){.lower = arena_vector(arena, most * most),
                               .gram = arena_vector(arena, most * (most + 1)),
                               .offset = arena_vector(arena, most),
                               .column = arena_vector(arena, most)};
}

/* The gram has the precision for a complete row, then the products of mu with each w. */
void pca_scorer_load(struct pca_scorer *scorer, const struct pca_point *point)
{
    size_t q = point->n_factors, d = point->n_columns;
    const double *loadings = pca_vector(point, 1);
    scorer->point = point;
    matrix_multiply_transposed(q, d, q, loadings, loadings, scorer->gram);
    matrix_multiply_transposed(1, d, q, point->vectors, loadings, scorer->gram + q * q);
    vector_scale(q * q, 1 / point->variance, scorer->gram);
    for (size_t k = 0; k < q; k++)
        scorer->gram[k * q + k] += 1;
}

static double *gather(const struct pca_scorer *scorer, size_t column)
{
    for (size_t k = 0; k < scorer->point->n_factors; k++)
        scorer->column[k] = pca_vector(scorer->point, k + 1)[column];
    return scorer->column;
}

void pca_scorer_omit(struct pca_scorer *scorer, const struct pca_gaps *gaps)
{
    const struct pca_point *point = scorer->point;
    size_t q = point->n_factors;
    vector_copy(q * q, scorer->gram, scorer->lower);
    vector_copy(q, scorer->gram + q * q, scorer->offset);
    for (size_t g = 0; g < gaps->count; g++) {
        const double *loadings = gather(scorer, gaps->columns[g]);
        for (size_t k = 0; k < q; k++)
            scorer->offset[k] -= point->vectors[gaps->columns[g]] * loadings[k];
        matrix_add_outer(q, -1 / point->variance, loadings, scorer->lower);
    }
    scorer->failed |= !matrix_cholesky(q, scorer->lower);
}

void pca_solve(enum blas_form form, size_t n, const double *lower, size_t count, double *rows,
               size_t stride)
{
    if (n && count >= MANY_ROWS) {
        blas_solve(form, n, lower, count, rows, stride);
        return;
    }
    for (size_t i = 0; i < count; i++)
        (form == AS_IS ? matrix_solve_lower : matrix_solve_lower_transposed)(n, lower,
                                                                             rows + i * stride);
}

void pca_scorer_whiten(const struct pca_scorer *scorer, size_t count, double *rows)
{
    size_t q = scorer->point->n_factors;
    double precision = 1 / scorer->point->variance;
    for (double *row = rows; row < rows + count * (q + 1); row += q + 1)
        for (size_t k = 0; k < q; k++)
            row[k + 1] = (row[k + 1] - row[0] * scorer->offset[k]) * precision;
    pca_solve(AS_IS, q, scorer->lower, count, rows + 1, q + 1);
}

void pca_scorer_colour(const struct pca_scorer *scorer, size_t count, double *rows)
{
    size_t q = scorer->point->n_factors;
    pca_solve(TRANSPOSED, q, scorer->lower, count, rows + 1, q + 1);
}

const double *pca_scorer_reach(const struct pca_scorer *scorer, size_t column)
{
    matrix_solve_lower(scorer->point->n_factors, scorer->lower, gather(scorer, column));
    return scorer->column;
}

void pca_project(const struct pca_summary *summary, const struct pca_point *point, double *scores)
{
    size_t d = summary->n_columns, q = point->n_factors;
    vector_fill(summary->n_rows * (q + 1), 0, scores);
    product_add_transposed((struct product){summary->n_rows, d, q, 1, summary->rows, d, 1,
                                            pca_vector(point, 1), d, scores + 1, q + 1});
    for (size_t i = 0; i < summary->n_rows; i++)
        scores[i * (q + 1)] = summary->ones[i];
}
