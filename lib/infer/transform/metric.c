#include "infer/transform/metric.h"

#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_DENSE = 40, MOST_SPANNING_DRAWS = 64 };

const char *const metric_names[] = {"auto", "diag", "dense", "low-rank", NULL};

struct metric metric_new(struct arena *arena, size_t dimension)
{
    struct metric metric = {arena, dimension, .scales = arena_vector(arena, dimension)};
    vector_fill(dimension, 1, metric.scales);
    return metric;
}

static void stretch(const struct metric *metric, bool inverse, double *v)
{
    if (!metric->rank)
        return;
    size_t d = metric->dimension;
    double along[METRIC_MOST_RANK];
    vector_fill(metric->rank, 0, along);
    vectors_project(metric->rank, d, metric->directions, d, v, along);
    for (size_t k = 0; k < metric->rank; k++)
        along[k] *= inverse ? 1 / (1 + metric->stretches[k]) - 1 : metric->stretches[k];
    vectors_combine(metric->rank, d, metric->directions, d, along, v);
}

void metric_apply(const struct metric *metric, double *v)
{
    stretch(metric, false, v);
    vector_multiply(metric->dimension, v, metric->scales, v);
}

void metric_apply_transposed(const struct metric *metric, double *v)
{
    vector_multiply(metric->dimension, v, metric->scales, v);
    stretch(metric, false, v);
}

void metric_aim(const struct metric *metric, size_t coordinate, double *v)
{
    vector_fill(metric->dimension, 0, v);
    v[coordinate] = 1;
    metric_apply_transposed(metric, v);
    metric_apply(metric, v);
    vector_scale(metric->dimension, 1 / sqrt(v[coordinate]), v);
}

static void unscale(const struct metric *metric, double *v)
{
    for (size_t i = 0; i < metric->dimension; i++)
        v[i] /= metric->scales[i];
}

void metric_invert(const struct metric *metric, double *v)
{
    unscale(metric, v);
    stretch(metric, true, v);
}

void metric_invert_transposed(const struct metric *metric, double *v)
{
    stretch(metric, true, v);
    unscale(metric, v);
}

void metric_set_covariance(struct metric *metric, size_t k, const double *basis, double *covariance,
                           double ignored)
{
    size_t d = metric->dimension;
    double *variances = metric->stretches =
        arena_resize(metric->arena, metric->stretches, k, sizeof(double));
    metric->rank = 0;
    if (!matrix_eigen(k, covariance, variances))
        return;
    for (size_t j = 0; j < k && metric->rank < METRIC_MOST_RANK; j++) {
        double sd = sqrt(variances[j]);
        if (sd > ignored || (sd > 0 && sd < 1 / ignored)) {
            vector_copy(k, covariance + j * k, covariance + metric->rank * k);
            metric->stretches[metric->rank++] = sd - 1;
        }
    }
    metric->directions =
        arena_resize(metric->arena, metric->directions, metric->rank * d, sizeof(double));
    matrix_multiply(metric->rank, k, d, covariance, basis, metric->directions);
}

static void centre_rows(struct arena *scratch, size_t n, size_t d, double *rows)
{
    double *mean = NEW(scratch, double, d);
    for (size_t i = 0; i < n; i++)
        vector_axpy(d, 1.0 / n, rows + i * d, mean);
    for (size_t i = 0; i < n; i++)
        vector_axpy(d, -1, mean, rows + i * d);
}

/* Set the scales to (var x / var g)^(1/4), and standardise the rows by them. */
static double fit_scales(struct arena *scratch, struct metric *metric, size_t n, double *draws,
                         double *gradients)
{
    size_t d = metric->dimension;
    double *spread = NEW(scratch, double, d), *steepness = NEW(scratch, double, d), change = 1;
    for (size_t i = 0; i < n * d; i += d) {
        for (size_t j = 0; j < d; j++) {
            spread[j] += draws[i + j] * draws[i + j];
            steepness[j] += gradients[i + j] * gradients[i + j];
        }
    }
    for (size_t j = 0; j < d; j++) {
        double ratio = sqrt(sqrt(spread[j] / steepness[j])) / metric->scales[j];
        /* A coordinate that met no curvature may widen only so far in one window. */
        ratio = ratio > 0 ? fmin(ratio, 10) : 1;
        metric->scales[j] *= ratio;
        change = fmax(change, fmax(ratio, 1 / ratio));
    }
    for (size_t i = 0; i < n * d; i += d) {
        for (size_t j = 0; j < d; j++) {
            draws[i + j] /= metric->scales[j];
            gradients[i + j] *= metric->scales[j];
        }
    }
    return change;
}

/* Orthonormal rows for the whole space, or for the span of the draws and their gradients. */
static double *span(struct arena *scratch, size_t n, size_t d, const double *draws,
                    const double *gradients, bool whole, size_t *k)
{
    size_t used = MIN(n, MOST_SPANNING_DRAWS);
    whole |= d <= 2 * used;
    double *basis = arena_vector(scratch, (whole ? d : 2 * used) * d);
    *k = 0;
    for (; whole && *k < d; ++*k)
        basis[*k * d + *k] = 1;
    for (size_t i = 0; !whole && i < 2 * used; i++) {
        vector_copy(d, (i % 2 ? gradients : draws) + i / 2 * n / used * d, basis + *k * d);
        *k += matrix_extend_basis(*k, d, basis, 1e-6);
    }
    return basis;
}

/* The covariance of the rows within the basis, pulled towards the identity. */
static double *covariance_in(struct arena *scratch, size_t k, const double *basis, size_t n,
                             size_t d, const double *rows, double pull)
{
    double *within = arena_vector(scratch, k * n), *covariance = arena_vector(scratch, k * k);
    matrix_multiply_transposed(k, d, n, basis, rows, within);
    matrix_multiply_transposed(k, n, k, within, within, covariance);
    vector_scale(k * k, 1.0 / n, covariance);
    for (size_t i = 0; i < k; i++)
        covariance[i * k + i] += pull;
    return covariance;
}

/* Replace x by the solution of S g S = x: with x = L L', S = L (L' g L)^(-1/2) L'. */
static bool solve_riccati(struct arena *scratch, size_t k, double *x, const double *g)
{
    double *factor = arena_vector(scratch, k * k), *inner = arena_vector(scratch, k * k);
    double *product = arena_vector(scratch, k * k), *values = arena_vector(scratch, k);
    if (!matrix_cholesky(k, x))
        return false;
    for (size_t i = 0; i < k * k; i++)
        factor[i] = x[i % k * k + i / k];
    matrix_multiply(k, k, k, factor, g, product);
    matrix_multiply(k, k, k, product, x, inner);
    if (!matrix_eigen(k, inner, values) || !(values[0] > 0))
        return false;
    for (size_t i = 0; i < k; i++)
        vector_scale(k, pow(values[i], -0.25), inner + i * k);
    matrix_multiply_transposed(k, k, k, x, inner, product);
    matrix_multiply_transposed(k, k, k, product, product, x);
    return true;
}

static double largest_stretch(const struct metric *metric)
{
    double largest = 1;
    for (size_t k = 0; k < metric->rank; k++)
        largest = fmax(largest, fmax(1 + metric->stretches[k], 1 / (1 + metric->stretches[k])));
    return largest;
}

double metric_fit(struct metric *metric, enum metric_kind kind, size_t n, double *draws,
                  double *gradients)
{
    size_t d = metric->dimension;
    if (kind == METRIC_AUTO)
        kind = d <= MOST_DENSE ? METRIC_DENSE : METRIC_LOW_RANK;
    struct arena *scratch = arena_new();
    centre_rows(scratch, n, d, draws);
    centre_rows(scratch, n, d, gradients);
    double change = fit_scales(scratch, metric, n, draws, gradients);
    double stretch_before = largest_stretch(metric);

    if (kind != METRIC_DIAGONAL) {
        size_t k;
        const double *basis = span(scratch, n, d, draws, gradients, kind == METRIC_DENSE, &k);
        /* With more dimensions than draws, noise alone gives sample variances near d / n. */
        const double least_pull = 1e-4, pull_by_noise = 0.3;
        double ratio = (double)d / n, pull = least_pull + pull_by_noise * ratio * fmin(ratio, 1);
        double *x = covariance_in(scratch, k, basis, n, d, draws, pull);
        double *g = covariance_in(scratch, k, basis, n, d, gradients, pull);
        /* Each direction costs time in every step, so a low rank keeps only those whose variance is
         * out by a factor of 2. */
        const double ignored = kind == METRIC_DENSE ? 1.1 : M_SQRT2;
        if (k && solve_riccati(scratch, k, x, g))
            metric_set_covariance(metric, k, basis, x, ignored);
    }
    arena_free(scratch);
    return fmax(change, largest_stretch(metric) / stretch_before);
}
