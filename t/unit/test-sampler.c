/* The sampler against densities whose distribution functions are known. */
#include "expect.h"

#include "infer/sampler.h"
#include "num/vector.h"
#include "post/series.h"

#include <gsl/gsl_cdf.h>

struct known {
    const char *name;
    size_t dimension;
    double (*log_density)(size_t dimension, const double *x, double *gradient);
    double (*first_cdf)(double x); /* of coordinate 0 */
    double least_ess, most_leaps;  /* for each draw */
};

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

static const struct known knowns[] = {
    {"correlated normal", 8, correlated, gsl_cdf_ugaussian_P, 0.7, 1.5},
    {"skewed", 3, skewed, skewed_cdf, 0.5, 4},
    {"Student t", 5, heavy, heavy_cdf, 0.1, 30},
    {"banana", 2, banana, gsl_cdf_ugaussian_P, 0.1, 60},
    {"Laplace", 3, kinked, kinked_cdf, 0.1, 20},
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

static struct trace *sample(struct trial *t, const struct known *known,
                            const struct sampler_options *options)
{
    double *spread = NEW(t->arena, double, known->dimension);
    vector_fill(known->dimension, 2, spread);
    struct target target = {.dimension = known->dimension,
                            .n_unscaled = known->dimension,
                            .centre = NEW(t->arena, double, known->dimension),
                            .spread = spread,
                            .model = known,
                            .workspace_new = share_model,
                            .log_density = known_log_density};
    return sampler_run(t->arena, &target, options, &t->status);
}

/* Each of several probabilities must be right within the error of the ESS that we promise. */
static void expect_distribution(struct trial *t, const struct known *known,
                                const struct sampler_options *options, double least_ess)
{
    struct trace *traces = sample(t, known, options);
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

static void known_targets_are_sampled(struct trial *t)
{
    struct sampler_options options = sampler_defaults();
    options.n_draws = 10000;
    for (size_t i = 0; i < LENGTH(knowns); i++) {
        t->subject = knowns[i].name;
        expect_distribution(t, &knowns[i], &options, knowns[i].least_ess);
    }
}

static void draws_take_few_gradients(struct trial *t)
{
    struct sampler_options options = sampler_defaults();
    for (size_t i = 0; i < LENGTH(knowns); i++) {
        t->subject = knowns[i].name;
        struct trace *traces = sample(t, &knowns[i], &options);
        REQUIRE(t, traces);
        double leaps = 0;
        for (size_t k = 0; k < options.n_chains; k++)
            leaps += vector_mean(options.n_draws, traces[k].columns[SAMPLER_N_LEAPFROG]);
        EXPECT_NEAR(t, leaps / (double)options.n_chains, 0, knowns[i].most_leaps);
    }
}

static void every_metric_is_right(struct trial *t)
{
    struct sampler_options options = sampler_defaults();
    options.warmup.iterations = 400;
    for (enum metric_kind kind = 0; metric_names[kind]; kind++) {
        t->subject = metric_names[kind];
        options.warmup.metric = kind;
        expect_distribution(t, &knowns[0], &options, 0.1);
    }
}

/* For a normal, draws and gradients determine the covariance exactly, even when they are few. */
static void metric_fit_recovers_a_normal(struct trial *t)
{
    enum { D = 4, N = 2000 };
    const double sds[D] = {3, 0.5, 1, 2}, mixing = 2;
    double draws[N][D], gradients[N][D];
    for (size_t i = 0; i < N; i++) {
        for (size_t j = 0; j < D; j++) {
            double z = random_normal(&t->random);
            draws[i][j] = sds[j] * z;
            gradients[i][j] = -z / sds[j];
        }
        draws[i][1] += mixing * draws[i][2];
        gradients[i][2] -= mixing * gradients[i][1];
    }
    struct metric metric = metric_new(t->arena, D);
    metric_fit(&metric, METRIC_DENSE, N, draws[0], gradients[0]);
    double column[D] = {0, 1, 0, 0};
    metric_apply_transposed(&metric, column);
    metric_apply(&metric, column);
    const double want[D] = {0, sds[1] * sds[1] + mixing * mixing, mixing, 0};
    for (size_t j = 0; j < D; j++)
        EXPECT_NEAR(t, column[j], want[j], 0.01);
}

static void a_chain_alone_is_the_same_chain(struct trial *t)
{
    struct sampler_options options = sampler_defaults();
    options.n_draws = 50;
    struct trace *joint = sample(t, &knowns[3], &options);
    options.first_chain = 3;
    options.n_chains = 1;
    struct trace *alone = sample(t, &knowns[3], &options);
    REQUIRE(t, joint && alone);
    for (size_t i = 0; i < options.n_draws * knowns[3].dimension; i++)
        EXPECT(t, joint[2].points[i] == alone->points[i]);
}

const struct test tests[] = {
    TEST(known_targets_are_sampled),       TEST(draws_take_few_gradients),
    TEST(every_metric_is_right),           TEST(metric_fit_recovers_a_normal),
    TEST(a_chain_alone_is_the_same_chain), {0},
};
