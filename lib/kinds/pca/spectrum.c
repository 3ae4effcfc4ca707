/* Principal axes. With gaps they are those of the expected cross-products, as in a step of EM. */
#include "kinds/pca/gibbs.h"

#include "num/blas.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

static const double LEAST_NEW = 1e-3; /* of a vector's length, if it is to give a new axis */

/* Add the covariance of a pattern's missing cells to the lower triangle of the cross-products. */
static void add_doubt(const struct pca_scorer *scorer, const struct pca_pattern *pattern,
                      double *reaches, double *cross)
{
    const size_t *columns = pattern->gaps.columns;
    size_t d = scorer->point->n_columns, q = scorer->point->n_factors;
    double n = (double)pattern->n_cases;
    for (size_t g = 0; g < pattern->gaps.count; g++) {
        double *row = cross + columns[g] * d;
        vector_copy(q, pca_scorer_reach(scorer, columns[g]), reaches + g * q);
        for (size_t h = 0; h <= g; h++)
            row[columns[h]] += n * vector_dot(q, reaches + g * q, reaches + h * q);
        row[columns[g]] += n * scorer->point->variance;
    }
}

/* The rows with their expected values in the gaps. `cross` gets the doubt, unless it is NULL. */
static double *fill_rows(struct arena *arena, const struct pca_summary *summary,
                         const struct pca_point *point, double *cross)
{
    size_t d = summary->n_columns, q = point->n_factors;
    double *rows = COPY(arena, double, summary->rows, summary->n_rows *d);
    double *z = arena_vector(arena, summary->n_rows * (q + 1));
    double *reaches = arena_vector(arena, d * q);
    struct pca_scorer scorer = pca_scorer_new(arena, q);
    pca_project(summary, point, z);
    pca_scorer_load(&scorer, point);
    for (size_t p = 0; p < summary->n_patterns; p++) {
        const struct pca_pattern *pattern = &summary->patterns[p];
        pca_scorer_omit(&scorer, &pattern->gaps);
        if (cross)
            add_doubt(&scorer, pattern, reaches, cross);
        pca_scorer_whiten(&scorer, pattern->n_rows, z);
        pca_scorer_colour(&scorer, pattern->n_rows, z);
        for (size_t i = 0; i < pattern->n_rows; i++, z += q + 1) {
            double *row = rows + (pattern->first_row + i) * d;
            for (size_t g = 0; g < pattern->gaps.count; g++)
                for (size_t k = 0, j = pattern->gaps.columns[g]; k <= q; k++)
                    row[j] += z[k] * pca_vector(point, k)[j];
        }
    }
    return rows;
}

/* Make an axis a unit vector at right angles to those before, whose largest element is positive.
 * One of no variance may have come out as anything. */
static void tidy_axis(size_t a, size_t d, double *axes)
{
    double *axis = axes + a * d, largest = 0;
    for (size_t j = 0; j < d && !matrix_extend_basis(a, d, axes, LEAST_NEW); j++) {
        vector_fill(d, 0, axis);
        axis[(a + j) % d] = 1;
    }
    for (size_t j = 0; j < d; j++)
        largest = fabs(axis[j]) > fabs(largest) ? axis[j] : largest;
    vector_scale(d, copysign(1, largest), axis);
}

struct pca_spectrum pca_spectrum_new(struct arena *arena, const struct pca_summary *summary)
{
    size_t d = summary->n_columns, n_axes = MIN(summary->n_rows, d);
    return (struct pca_spectrum){n_axes, .mean = arena_vector(arena, d),
                                 .variances = arena_vector(arena, n_axes),
                                 .axes = arena_vector(arena, n_axes * d)};
}

bool pca_spectrum_find(const struct pca_summary *summary, const struct pca_point *point,
                       struct pca_spectrum *spectrum)
{
    struct arena *scratch = arena_new();
    size_t d = summary->n_columns, m = summary->n_rows, order = spectrum->n_axes;
    bool wide = m < d; /* then the products of the rows are the smaller matrix */
    double n = (double)summary->n_cases;
    double *cross = arena_vector(scratch, order * order), *values = arena_vector(scratch, order);
    double *rows = fill_rows(scratch, summary, point, wide ? NULL : cross);
    spectrum->unseen = wide ? (1 - pca_share_seen(summary)) * point->variance : 0;
    matrix_multiply(1, m, d, summary->ones, rows, spectrum->mean);
    vector_scale(d, 1 / n, spectrum->mean);
    for (size_t i = 0; i < m; i++)
        vector_axpy(d, -summary->ones[i], spectrum->mean, rows + i * d);
    blas_square(wide ? AS_IS : TRANSPOSED, order, MAX(m, d), 1, rows, d, 1, cross, order);
    for (size_t j = 0; j < order; j++)
        for (size_t k = 0; k < j; k++)
            cross[k * order + j] = cross[j * order + k];
    bool solved = matrix_eigen(order, cross, values);
    for (size_t a = 0; solved && a < order; a++) {
        const double *vector = cross + (order - 1 - a) * order;
        spectrum->variances[a] = fmax(values[order - 1 - a], 0) / n;
        if (wide)
            matrix_multiply(1, m, d, vector, rows, spectrum->axes + a * d);
        else
            vector_copy(d, vector, spectrum->axes + a * d);
        tidy_axis(a, d, spectrum->axes);
    }
    arena_free(scratch);
    return solved;
}

double pca_spectrum_rest(const struct pca_posterior *posterior, size_t first)
{
    const struct pca_spectrum *spectrum = &posterior->spectrum;
    return vector_sum(spectrum->n_axes - first, spectrum->variances + first) +
           2 * posterior->prior.noise_rate / (double)posterior->summary->n_cases;
}
