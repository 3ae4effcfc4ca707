#include "infer/mvt.h"

#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>

struct mvt mvt_new(struct arena *arena, size_t dimension, const double *centre)
{
    return (struct mvt){COPY(arena, double, centre, dimension), metric_new(arena, dimension),
                        INFINITY, NULL, 0};
}

struct mvt mvt_copy(struct arena *arena, const struct mvt *mvt)
{
    const struct metric *metric = &mvt->metric;
    size_t d = metric->dimension, rank = metric->rank;
    return (struct mvt){COPY(arena, double, mvt->centre, d),
                        {arena, d, rank, COPY(arena, double, metric->scales, d),
                         COPY(arena, double, metric->directions, rank *d),
                         COPY(arena, double, metric->stretches, rank)},
                        mvt->df,
                        NULL,
                        mvt->log_weight};
}

bool mvt_set_axes(struct mvt *mvt, const double *axes)
{
    size_t d = mvt->metric.dimension;
    struct arena *scratch = arena_new();
    double *units = arena_vector(scratch, d * d), *correlations = arena_vector(scratch, d * d);
    for (size_t i = 0; i < d; i++) {
        double *unit = units + i * d;
        for (size_t k = 0; k < d; k++)
            unit[k] = axes[k * d + i];
        mvt->metric.scales[i] = sqrt(vector_dot(d, unit, unit));
        vector_scale(d, 1 / mvt->metric.scales[i], unit);
    }
    matrix_multiply_transposed(d, d, d, units, units, correlations);
    vector_copy(d * d, correlations, units);
    bool definite = matrix_cholesky(d, units);

    double *identity = units;
    for (size_t i = 0; i < d * d; i++)
        identity[i] = i % (d + 1) == 0;
    metric_set_covariance(&mvt->metric, d, identity, correlations, 1 + 1e-12);
    arena_free(scratch);
    return definite;
}

void mvt_place(const struct mvt *mvt, double *z)
{
    metric_apply(&mvt->metric, z);
    vector_axpy(mvt->metric.dimension, 1, mvt->centre, z);
}

double *mvt_covariance(struct arena *arena, const struct mvt *mvt)
{
    size_t d = mvt->metric.dimension;
    double *covariance = NEW(arena, double, d *d);
    for (size_t i = 0; i < d; i++) {
        covariance[i * d + i] = 1;
        metric_apply_transposed(&mvt->metric, covariance + i * d);
        metric_apply(&mvt->metric, covariance + i * d);
    }
    return covariance;
}

double mvt_log_volume(const struct mvt *mvt)
{
    double sum = vector_sum_logs(mvt->metric.dimension, mvt->metric.scales);
    for (size_t k = 0; k < mvt->metric.rank; k++)
        sum += log1p(mvt->metric.stretches[k]);
    return sum;
}

/* Each side of a split has its scale's share of the mass, so that the density is continuous. */
static double log_peak(const struct mvt *mvt)
{
    size_t d = mvt->metric.dimension;
    double df = mvt->df, half = (double)d / 2;
    double log_density = -mvt_log_volume(mvt) - (double)d * LOG_SQRT_2PI;
    for (size_t i = 0; mvt->split && i < d; i++)
        log_density -= log((mvt->split[i][0] + mvt->split[i][1]) / 2);
    return isinf(df) ? log_density : log_density + gsl_sf_lnpoch(df / 2, half) - half * log(df / 2);
}

/* From the peak to the point that z stands for. */
static double log_fall(const struct mvt *mvt, const double *z)
{
    double d = (double)mvt->metric.dimension, squares = vector_dot(mvt->metric.dimension, z, z);
    return isinf(mvt->df) ? squares / 2 : (mvt->df + d) / 2 * log1p(squares / mvt->df);
}

/* Returns the fall. */
static double mvt_draw(const struct mvt *mvt, struct random *random, double *x)
{
    size_t d = mvt->metric.dimension;
    random_normals(random, d, x);
    if (isfinite(mvt->df)) {
        gsl_rng generator = random_as_gsl(random);
        vector_scale(d, sqrt(mvt->df / gsl_ran_chisq(&generator, mvt->df)), x);
    }
    double fall = log_fall(mvt, x);
    for (size_t i = 0; mvt->split && i < d; i++) {
        double below = mvt->split[i][0], above = mvt->split[i][1];
        x[i] = fabs(x[i]) * (random_uniform(random) * (below + above) < below ? -below : above);
    }
    mvt_place(mvt, x);
    return fall;
}

static double total_weight(const struct mvt_mixture *mixture)
{
    double sum = 0;
    for (size_t k = 0; k < mixture->count; k++)
        sum += exp(mixture->mvts[k].log_weight);
    return sum;
}

double mvt_mixture_log_weight(const struct mvt_mixture *mixture, size_t k)
{
    return mixture->mvts[k].log_weight - log(total_weight(mixture));
}

static double weighted_log_peak(const struct mvt_mixture *mixture, size_t k)
{
    return mixture->log_peaks ? mixture->log_peaks[k]
                              : mvt_mixture_log_weight(mixture, k) + log_peak(&mixture->mvts[k]);
}

struct mvt_mixture mvt_mixture_fixed(struct arena *arena, size_t count, const struct mvt *mvts)
{
    struct mvt_mixture mixture = {count, mvts, NULL};
    double *log_peaks = NEW(arena, double, count);
    for (size_t k = 0; k < count; k++)
        log_peaks[k] = weighted_log_peak(&mixture, k);
    mixture.log_peaks = log_peaks;
    return mixture;
}

double mvt_mixture_draw(const struct mvt_mixture *mixture, struct random *random, double *x,
                        double *scratch)
{
    if (mixture->count == 1)
        return weighted_log_peak(mixture, 0) - mvt_draw(mixture->mvts, random, x);
    const struct mvt *mvt = mixture->mvts, *last = mvt + mixture->count - 1;
    double left = random_uniform(random) * total_weight(mixture);
    while (mvt < last && (left -= exp(mvt->log_weight)) > 0)
        mvt++;
    mvt_draw(mvt, random, x);
    return mvt_mixture_log_density(mixture, x, scratch);
}

static void standardise(const struct mvt *mvt, const double *x, double *z)
{
    size_t d = mvt->metric.dimension;
    vector_add_scaled(d, x, -1, mvt->centre, z);
    metric_invert(&mvt->metric, z);
    for (size_t i = 0; mvt->split && i < d; i++)
        z[i] /= mvt->split[i][z[i] > 0];
}

double mvt_mixture_log_density(const struct mvt_mixture *mixture, const double *x, double *scratch)
{
    double total = -INFINITY, *z = scratch;
    for (size_t k = 0; k < mixture->count; k++) {
        const struct mvt *mvt = &mixture->mvts[k];
        standardise(mvt, x, z);
        double own = weighted_log_peak(mixture, k) - log_fall(mvt, z);
        total = k ? log_add_exp(total, own) : own;
    }
    return total;
}

double mvt_mixture_log_density_with_gradient(const struct mvt_mixture *mixture, const double *x,
                                             double *gradient, double *scratch)
{
    size_t d = mixture->mvts->metric.dimension;
    double total = -INFINITY, *z = scratch;
    vector_fill(d, 0, gradient);
    for (size_t k = 0; k < mixture->count; k++) {
        const struct mvt *mvt = &mixture->mvts[k];
        standardise(mvt, x, z);
        double own = weighted_log_peak(mixture, k) - log_fall(mvt, z);
        total = k ? log_add_exp(total, own) : own;
        double share = k ? exp(own - total) : 1;
        double pull = (1 + (double)d / mvt->df) / (1 + vector_dot(d, z, z) / mvt->df);
        metric_invert_transposed(&mvt->metric, z);
        vector_scale(d, 1 - share, gradient);
        vector_axpy(d, -share * pull, z, gradient);
    }
    return total;
}
