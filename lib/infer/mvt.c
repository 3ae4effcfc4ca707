#include "infer/mvt.h"

#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>

struct bell bell_new(struct arena *arena, size_t dimension, const double *centre)
{
    return (struct bell){COPY(arena, double, centre, dimension), metric_new(arena, dimension),
                         INFINITY, NULL, 0};
}

struct bell bell_copy(struct arena *arena, const struct bell *bell)
{
    const struct metric *metric = &bell->metric;
    size_t d = metric->dimension, rank = metric->rank;
    return (struct bell){COPY(arena, double, bell->centre, d),
                         {arena, d, rank, COPY(arena, double, metric->scales, d),
                          COPY(arena, double, metric->directions, rank *d),
                          COPY(arena, double, metric->stretches, rank)},
                         bell->df,
                         NULL,
                         bell->log_weight};
}

bool bell_set_axes(struct bell *bell, const double *axes)
{
    size_t d = bell->metric.dimension;
    struct arena *scratch = arena_new();
    double *units = arena_vector(scratch, d * d), *correlations = arena_vector(scratch, d * d);
    for (size_t i = 0; i < d; i++) {
        double *unit = units + i * d;
        for (size_t k = 0; k < d; k++)
            unit[k] = axes[k * d + i];
        bell->metric.scales[i] = sqrt(vector_dot(d, unit, unit));
        vector_scale(d, 1 / bell->metric.scales[i], unit);
    }
    matrix_multiply_transposed(d, d, d, units, units, correlations);
    vector_copy(d * d, correlations, units);
    bool definite = matrix_cholesky(d, units);

    double *identity = units;
    for (size_t i = 0; i < d * d; i++)
        identity[i] = i % (d + 1) == 0;
    metric_set_covariance(&bell->metric, d, identity, correlations, 1 + 1e-12);
    arena_free(scratch);
    return definite;
}

void bell_place(const struct bell *bell, double *z)
{
    metric_apply(&bell->metric, z);
    vector_axpy(bell->metric.dimension, 1, bell->centre, z);
}

double bell_log_volume(const struct bell *bell)
{
    double sum = vector_sum_logs(bell->metric.dimension, bell->metric.scales);
    for (size_t k = 0; k < bell->metric.rank; k++)
        sum += log1p(bell->metric.stretches[k]);
    return sum;
}

/* The log density at the point that z stands for. Each side of a split has its scale's share of the
 * mass, so that the density is continuous. */
static double log_density_of(const struct bell *bell, const double *z)
{
    size_t d = bell->metric.dimension;
    double squares = vector_dot(d, z, z), df = bell->df, half = (double)d / 2;
    double log_density = -bell_log_volume(bell) - (double)d * LOG_SQRT_2PI;
    for (size_t i = 0; bell->split && i < d; i++)
        log_density -= log((bell->split[i][0] + bell->split[i][1]) / 2);
    if (isinf(df))
        return log_density - squares / 2;
    return log_density + gsl_sf_lnpoch(df / 2, half) - half * log(df / 2) -
           (df / 2 + half) * log1p(squares / df);
}

static double bell_draw(const struct bell *bell, struct random *random, double *x)
{
    size_t d = bell->metric.dimension;
    random_normals(random, d, x);
    if (isfinite(bell->df)) {
        gsl_rng generator = random_as_gsl(random);
        vector_scale(d, sqrt(bell->df / gsl_ran_chisq(&generator, bell->df)), x);
    }
    double log_density = log_density_of(bell, x);
    for (size_t i = 0; bell->split && i < d; i++) {
        double below = bell->split[i][0], above = bell->split[i][1];
        x[i] = fabs(x[i]) * (random_uniform(random) * (below + above) < below ? -below : above);
    }
    bell_place(bell, x);
    return log_density;
}

static double total_weight(const struct blend *mixture)
{
    double sum = 0;
    for (size_t k = 0; k < mixture->count; k++)
        sum += exp(mixture->bells[k].log_weight);
    return sum;
}

double blend_log_weight(const struct blend *mixture, size_t k)
{
    return mixture->bells[k].log_weight - log(total_weight(mixture));
}

double blend_draw(const struct blend *mixture, struct random *random, double *x, double *scratch)
{
    if (mixture->count == 1)
        return bell_draw(mixture->bells, random, x);
    const struct bell *bell = mixture->bells, *last = bell + mixture->count - 1;
    double left = random_uniform(random) * total_weight(mixture);
    while (bell < last && (left -= exp(bell->log_weight)) > 0)
        bell++;
    bell_draw(bell, random, x);
    return blend_log_density(mixture, x, scratch);
}

static void standardise(const struct bell *bell, const double *x, double *z)
{
    size_t d = bell->metric.dimension;
    vector_add_scaled(d, x, -1, bell->centre, z);
    metric_invert(&bell->metric, z);
    for (size_t i = 0; bell->split && i < d; i++)
        z[i] /= bell->split[i][z[i] > 0];
}

double blend_log_density(const struct blend *mixture, const double *x, double *scratch)
{
    double total = -INFINITY, *z = scratch;
    for (size_t k = 0; k < mixture->count; k++) {
        const struct bell *bell = &mixture->bells[k];
        standardise(bell, x, z);
        double own = bell->log_weight + log_density_of(bell, z);
        total = k ? log_add_exp(total, own) : own;
    }
    return total - log(total_weight(mixture));
}

double blend_log_density_with_gradient(const struct blend *mixture, const double *x,
                                       double *gradient, double *scratch)
{
    size_t d = mixture->bells->metric.dimension;
    double total = -INFINITY, *z = scratch;
    vector_fill(d, 0, gradient);
    for (size_t k = 0; k < mixture->count; k++) {
        const struct bell *bell = &mixture->bells[k];
        standardise(bell, x, z);
        double own = bell->log_weight + log_density_of(bell, z);
        total = k ? log_add_exp(total, own) : own;
        double share = k ? exp(own - total) : 1;
        double pull = (1 + (double)d / bell->df) / (1 + vector_dot(d, z, z) / bell->df);
        metric_invert_transposed(&bell->metric, z);
        vector_scale(d, 1 - share, gradient);
        vector_axpy(d, -share * pull, z, gradient);
    }
    return total - log(total_weight(mixture));
}
