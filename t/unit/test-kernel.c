/* The Markov kernels, against known densities and against the theory of their tuning and bias. */
#include "knowns.h"

#include "base/simd.h"
#include "base/text.h"
#include "infer/mcmc/control-variates.h"
#include "infer/mcmc/kernel.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/series.h"

/* Thinning makes each about as good as the others. */
static const struct unbiased {
    const char *name;
    const struct kernel_type *type;
    size_t thin;
} unbiased[] = {
    {"metropolis", &kernel_metropolis, 20},
    {"mala", &kernel_mala, 12},
    {"hmc", &kernel_hmc, 3},
    {"slice", &kernel_slice, 1},
    {"gibbs", &kernel_gibbs, 1},
};

static struct sampler_options options_for(const struct kernel_type *type, size_t n_draws)
{
    struct sampler_options options = sampler_defaults();
    options.kernel = type;
    options.n_chains = 2;
    options.n_draws = n_draws;
    options.threads = 1;
    return options;
}

static double column_mean(const struct trace *traces, const struct sampler_options *options,
                          enum sampler_column column)
{
    return vector_mean(options->n_chains * options->n_draws, traces->columns[column]);
}

static void unbiased_kernels_sample_known_targets(struct trial *t)
{
    for (const struct unbiased *kernel = unbiased; kernel < unbiased + LENGTH(unbiased); kernel++) {
        struct sampler_options options = options_for(kernel->type, 3000);
        options.thin = kernel->thin;
        for (const struct known *known = knowns; known < knowns + N_KNOWNS; known++) {
            t->subject = text_format(t->arena, "%s on %s", kernel->name, known->name);
            expect_distribution(t, known, &options, known->least_ess / 2);
        }
    }
}

/* Its sds are evenly spaced from 0.1 to 1, or for one dimension just 1. */
static double graded(size_t dimension, const double *x, double *gradient)
{
    for (size_t i = 0; i < dimension; i++) {
        double sd = 1 - 0.9 * (double)i / (double)MAX(dimension - 1, 1);
        gradient[i] = -x[i] / (sd * sd);
    }
    return vector_dot(dimension, x, gradient) / 2;
}

static void steps_are_tuned_to_their_optimum(struct trial *t)
{
    const struct {
        const struct kernel_type *type;
        size_t dimension;
        double acceptance, step; /* NaN where theory gives no step */
    } cases[] = {{&kernel_metropolis, 1, 0.44, 2.4},
                 {&kernel_metropolis, 30, 0.24, 2.38 / sqrt(30)},
                 {&kernel_mala, 30, 0.574, 1.65 / pow(30, 1.0 / 6)},
                 {&kernel_hmc, 30, 0.651, NAN}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct sampler_options options = options_for(cases[i].type, 1000);
        options.n_chains = 4;
        const struct trace *traces = known_sample(
            t, &(struct known){.dimension = cases[i].dimension, .log_density = graded}, &options);
        REQUIRE(t, traces);
        EXPECT_NEAR(t, column_mean(traces, &options, SAMPLER_ACCEPT_STAT), cases[i].acceptance,
                    0.05);
        if (!isnan(cases[i].step))
            EXPECT_NEAR(t, column_mean(traces, &options, SAMPLER_STEPSIZE) / cases[i].step, 1,
                        0.15);
    }
}

/* A kernel by itself, from the origin: the draws of coordinate 0, after a tenth as many again. */
static double *draw_first(struct trial *t, const struct kernel_type *type,
                          const struct target *target, struct kernel_options options, size_t n,
                          double *acceptance)
{
    void *workspace = target->workspace_new(target->model, t->arena);
    struct kernel *kernel = kernel_new(t->arena, type, target, workspace, &options);
    struct position position = position_new(t->arena, target->dimension);
    random_normals(&t->random, target->dimension, position.x);
    vector_scale(target->dimension, 0.1, position.x);
    kernel_evaluate(kernel, &position);
    for (size_t i = 0; i < n / 10; i++)
        kernel_adapt(kernel, kernel_step(kernel, &position, &t->random).accept_stat);
    double *draws = arena_vector(t->arena, n), sum = 0;
    for (size_t i = 0; i < n; i++) {
        sum += kernel_step(kernel, &position, &t->random).accept_stat;
        draws[i] = position.x[0];
    }
    if (acceptance)
        *acceptance = sum / (double)n;
    return draws;
}

/* The ESS of a slow walk takes millions of steps to see. But it moves as a diffusion, whose ESS a
 * step is a quarter of its mean squared jump, in sds. */
static double ess_a_step(struct trial *t, size_t n, const double *draws)
{
    double jumps = 0;
    for (size_t i = 1; i < n; i++)
        jumps += pow(draws[i] - draws[i - 1], 2) / (double)n;
    if (jumps < 0.1)
        return jumps / 4;
    struct series *series = series_new(t->arena, n, 1, NULL);
    series_load(series, draws);
    return series_ess_mean(series) / (double)n;
}

static void three_samplers_compare_as_is_known(struct trial *t)
{
    const struct {
        const struct kernel_type *type;
        struct kernel_options options;
        size_t n;
        double acceptance, ess; /* of the widest coordinate, in 1000 steps */
    } cases[] = {{&kernel_metropolis, {.step = 0.1}, 30000, 0.264, 0.65},
                 {&kernel_mala, {.step = 0.16}, 30000, 0.556, 3.4},
                 {&kernel_hmc, {.step = 0.08, .n_leapfrogs = 20}, 8000, 0.926, 918}};
    struct known known = {.dimension = 50, .log_density = graded};
    struct target target = known_target(t->arena, &known);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        double acceptance;
        double *draws =
            draw_first(t, cases[i].type, &target, cases[i].options, cases[i].n, &acceptance);
        EXPECT_NEAR(t, acceptance, cases[i].acceptance, 0.012);
        EXPECT_NEAR(t, 1000 * ess_a_step(t, cases[i].n, draws) / cases[i].ess, 1, 0.15);
    }
}

/* Langevin steps of h on a standard normal, with gradients whose noise has the given variance, make
 * an autoregression. This is its variance. */
static void expect_langevin_variance(struct trial *t, size_t n, const double *draws, double h,
                                     double noise)
{
    double want = (1 + h * h * noise / 4) / (1 - h * h / 4), squared = pow(1 - h * h / 2, 2);
    double error = want * sqrt(2 * (1 + squared) / (1 - squared) / (double)n);
    EXPECT_NEAR(t, vector_dot(n, draws, draws) / (double)n, want, 4 * error);
}

static const double shrinking_steps[] = {1.2, 0.8, 0.4};

static void ula_is_biased_by_the_square_of_its_step(struct trial *t)
{
    enum { N = 100000 };
    struct known known = {.dimension = 1, .log_density = graded};
    struct target target = known_target(t->arena, &known);
    for (size_t i = 0; i < LENGTH(shrinking_steps); i++) {
        struct kernel_options options = {.step = shrinking_steps[i]};
        expect_langevin_variance(t, N, draw_first(t, &kernel_ula, &target, options, N, NULL),
                                 options.step, 0);
    }
}

/* A standard normal under a flat prior, as the product of blocks that pull either way by turns. */
enum { N_BLOCKS = 20, PULL = 3 };

static double pulled_batch(void *workspace, struct batch batch, const double *x, double *gradient)
{
    (void)workspace;
    double sum = *gradient = 0;
    for (size_t k = batch.first; k < N_BLOCKS; k += 1 + batch.skip) {
        double gap = (k % 2 ? PULL : -PULL) - *x;
        sum -= gap * gap / 2 / N_BLOCKS;
        *gradient += gap / N_BLOCKS;
    }
    return sum;
}

static struct target pulled_target(struct arena *arena)
{
    static const struct known known = {.dimension = 1, .log_density = graded};
    struct target target = known_target(arena, &known);
    target.batch_density = pulled_batch;
    target.n_rows = (size_t)N_BLOCKS * BLOCK;
    return target;
}

static void sgld_is_biased_by_its_step_and_its_noise(struct trial *t)
{
    enum { N = 60000 };
    struct target target = pulled_target(t->arena);
    struct mvt off_centre = mvt_new(t->arena, 1, (double[]){0.5});
    const struct control_variates *control_variates =
        control_variates_new(t->arena, &target, &off_centre, N_BLOCKS, 1, 1);
    for (size_t i = 0; i < 2 * LENGTH(shrinking_steps); i++) {
        struct kernel_options options = {shrinking_steps[i / 2], .batch = BLOCK,
                                         .control_variates = i % 2 ? control_variates : NULL};
        expect_langevin_variance(t, N, draw_first(t, &kernel_sgld, &target, options, N, NULL),
                                 options.step, options.control_variates ? 0 : PULL * PULL);
    }
}

static void sgld_bounds_its_bias_by_tuning_or_by_decay(struct trial *t)
{
    enum { N = 300000 };
    struct target target = pulled_target(t->arena);
    double *tuned =
        draw_first(t, &kernel_sgld, &target, (struct kernel_options){.batch = BLOCK}, N, NULL);
    expect_langevin_variance(t, N, tuned, sqrt(0.1 / (1 + PULL * PULL)), PULL * PULL);
    struct kernel_options options = {.step = 1.2, .batch = BLOCK, .decay = 1};
    double *decayed = draw_first(t, &kernel_sgld, &target, options, N, NULL);
    expect_langevin_variance(t, N, decayed, 1.2 / sqrt(150), PULL * PULL);
}

static void batches_share_out_the_rows(struct trial *t)
{
    for (int trial = 0; trial < 100; trial++) {
        struct target target = {.n_rows = random_below(&t->random, 3000)};
        size_t n = batches_count(&target, random_below(&t->random, 600)), sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += batch_rows(&target, batch_of(k, n));
        EXPECT(t, sum == target.n_rows && !batch_rows(&target, NO_ROWS));
    }
}

/* Two normals with correlation 0.9; then, under various linear maps, the logs of gammas and of
 * inverse gammas, and the logits of betas, which are too skewed to pass for normal. */
static double conjugate(size_t dimension, const double *x, double *gradient)
{
    gradient[0] = (0.9 * x[1] - x[0]) / 0.19;
    gradient[1] = (0.9 * x[0] - x[1]) / 0.19;
    double sum = vector_dot(2, x, gradient) / 2;
    for (size_t i = 2; i < dimension; i++) {
        double a = 0.3 * (double)i, b = 1, k = i % 2 ? 0.7 : -2, v = k * x[i] + 1;
        sum += a * v - (i % 3 ? exp(v) : (a + b) * log_1p_exp(v));
        gradient[i] = k * (a - (i % 3 ? exp(v) : (a + b) * inv_logit(v)));
    }
    return sum;
}

static void gibbs_draws_conjugate_blocks_exactly(struct trial *t)
{
    enum { D = 14, N = 2000 };
    struct sampler_options options = options_for(&kernel_gibbs, N / 2);
    const struct trace *traces =
        known_sample(t, &(struct known){.dimension = D, .log_density = conjugate}, &options);
    REQUIRE(t, traces);
    EXPECT_NEAR(t, column_mean(traces, &options, SAMPLER_ACCEPT_STAT), 1, 1e-6);
    EXPECT_NEAR(t, column_mean(traces, &options, SAMPLER_N_LEAPFROG), (3 + 1) + (4 + 1), 0);
    for (size_t i = 0; i < D; i++) {
        double values[N], a = 0.3 * (double)i, b = 1;
        for (size_t s = 0; s < N; s++) {
            double x = traces->points[s * D + i], v = (i % 2 ? 0.7 : -2) * x + 1;
            values[s] = i < 2   ? x
                        : i % 3 ? (exp(v) - a) / sqrt(a)
                                : (inv_logit(v) * (a + b) - a) / sqrt(a * b / (a + b + 1));
        }
        EXPECT_NEAR(t, vector_mean(N, values), 0, 4 / sqrt(N));
        EXPECT_NEAR(t, vector_variance(N, values), 1, 0.25);
        EXPECT_NEAR(t, vector_dot(N - 1, values, values + 1) / N, 0, 4 / sqrt(N));
    }
}

const struct test tests[] = {
    TEST(unbiased_kernels_sample_known_targets),
    TEST(steps_are_tuned_to_their_optimum),
    TEST(three_samplers_compare_as_is_known),
    TEST(ula_is_biased_by_the_square_of_its_step),
    TEST(sgld_is_biased_by_its_step_and_its_noise),
    TEST(sgld_bounds_its_bias_by_tuning_or_by_decay),
    TEST(batches_share_out_the_rows),
    TEST(gibbs_draws_conjugate_blocks_exactly),
    {0},
};
