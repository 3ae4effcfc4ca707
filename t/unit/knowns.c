#include "knowns.h"

#include "num/vector.h"
#include "stats/series.h"

#include <gsl/gsl_cdf.h>

/* Neighbours have correlation 0.99, and the scales run from 1 to 1e4. */
static double correlated(size_t dimension, const double *x, double *gradient)
{
    const double rho = 0.99, innovation = 1 - rho * rho;
    double sum = 0, previous = 0, previous_scale = 1;
    for (size_t i = 0; i < dimension; i++) {
        double scale = pow(1e4, (double)i / (double)dimension), z = x[i] / scale;
        double pull = (z - rho * previous) / (i ? innovation : 1);
        sum -= pull * (z - rho * previous) / 2;
        gradient[i] = -pull / scale;
        if (i)
            gradient[i - 1] += rho * pull / previous_scale;
        previous = z;
        previous_scale = scale;
    }
    return sum;
}

/* Logs of half-normals: a long tail on one side and a wall on the other. */
static double skewed(size_t dimension, const double *x, double *gradient)
{
    double sum = 0;
    for (size_t i = 0; i < dimension; i++) {
        sum += x[i] - exp(2 * x[i]) / 2;
        gradient[i] = 1 - exp(2 * x[i]);
    }
    return sum;
}

static double skewed_cdf(double x)
{
    return erf(exp(x) * M_SQRT1_2);
}

static double heavy(size_t dimension, const double *x, double *gradient)
{
    double spread = 4 + vector_dot(dimension, x, x), power = 4 + (double)dimension;
    for (size_t i = 0; i < dimension; i++)
        gradient[i] = -power * x[i] / spread;
    return -power / 2 * log(spread);
}

static double heavy_cdf(double x)
{
    return gsl_cdf_tdist_P(x, 4);
}

static double banana(size_t dimension, const double *x, double *gradient)
{
    (void)dimension;
    double off = x[1] - x[0] * x[0];
    gradient[0] = -x[0] + 2 * x[0] * off;
    gradient[1] = -off;
    return -(x[0] * x[0] + off * off) / 2;
}

static double kinked(size_t dimension, const double *x, double *gradient)
{
    double sum = 0;
    for (size_t i = 0; i < dimension; i++) {
        sum -= fabs(x[i]);
        gradient[i] = x[i] > 0 ? -1 : 1;
    }
    return sum;
}

static double kinked_cdf(double x)
{
    return gsl_cdf_laplace_P(x, 1);
}

const struct known knowns[] = {
    {"correlated normal", 8, correlated, gsl_cdf_ugaussian_P, 0.7, 1.5, false},
    {"skewed", 3, skewed, skewed_cdf, 0.5, 4, false},
    {"Student t", 5, heavy, heavy_cdf, 0.1, 30, false},
    {"banana", 2, banana, gsl_cdf_ugaussian_P, 0.1, 2, false},
    {"Laplace", 3, kinked, kinked_cdf, 0.1, 20, false},
};

static void *share_model(const void *model, struct arena *arena)
{
    (void)arena;
    return (void *)model;
}

static double known_log_density(void *workspace, const double *x, double *gradient)
{
    const struct known *known = workspace;
    return known->log_density(known->dimension, x, gradient);
}

struct target known_target(struct arena *arena, const struct known *known)
{
    double *spread = NEW(arena, double, known->dimension);
    vector_fill(known->dimension, 2, spread);
    struct independent_block *all = NEW(arena, struct independent_block, 1);
    *all = (struct independent_block){0, 1, known->dimension};
    return (struct target){.dimension = known->dimension,
                           .n_unscaled = known->is_independent_block ? 0 : known->dimension,
                           .n_independent_blocks = known->is_independent_block,
                           .independent_blocks = all,
                           .centre = NEW(arena, double, known->dimension),
                           .spread = spread,
                           .model = known,
                           .workspace_new = share_model,
                           .log_density = known_log_density};
}

struct trace *known_sample(struct trial *t, const struct known *known,
                           const struct sampler_options *options)
{
    struct target target = known_target(t->arena, known);
    return sampler_run(t->arena, &target, options, &t->status);
}

void expect_distribution(struct trial *t, const struct known *known,
                         const struct sampler_options *options, double least_ess)
{
    struct trace *traces = known_sample(t, known, options);
    REQUIRE(t, traces);
    size_t n = options->n_draws, total = options->n_chains * n;
    double *uniforms = NEW(t->arena, double, total);
    for (size_t i = 0; i < total; i++)
        uniforms[i] = known->first_cdf(traces[i / n].points[i % n * known->dimension]);
    struct series *series = series_new(t->arena, total, options->n_chains, NULL);
    series_load(series, uniforms);
    double ess = least_ess * (double)total;
    const double levels[] = {0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99};
    for (size_t k = 0; k < LENGTH(levels); k++) {
        double p = levels[k];
        EXPECT_NEAR(t, series_quantile(series, p), p, 4 * sqrt(p * (1 - p) / ess));
    }
    EXPECT(t, series_ess_bulk(series) > ess);
    EXPECT(t, series_ess_tail(series) > ess);
}
