/* NUTS against densities whose distribution functions are known. */
#include "knowns.h"

#include "infer/transform/warp.h"
#include "num/vector.h"

static void known_targets_are_sampled(struct trial *t)
{
    struct sampler_options options = sampler_defaults();
    options.n_draws = 10000;
    for (size_t i = 0; i < LENGTH(knowns); i++) {
        t->subject = knowns[i].name;
        expect_distribution(t, &knowns[i], &options, knowns[i].least_ess);
    }
}

static void expect_few_gradients(struct trial *t, const struct known *known)
{
    struct sampler_options options = sampler_defaults();
    t->subject = known->name;
    struct trace *traces = known_sample(t, known, &options);
    REQUIRE(t, traces);
    double leapfrogs =
        vector_mean(options.n_chains * options.n_draws, traces->columns[SAMPLER_N_LEAPFROG]);
    EXPECT_NEAR(t, leapfrogs, 0, known->most_leapfrogs);
}

static void draws_take_few_gradients(struct trial *t)
{
    for (size_t i = 0; i < LENGTH(knowns); i++)
        expect_few_gradients(t, &knowns[i]);
}

static void an_independent_block_costs_no_more_leapfrogs_for_being_long(struct trial *t)
{
    struct sampler_options options = sampler_defaults();
    struct known skewed = knowns[1];
    skewed.dimension = 100;
    skewed.is_independent_block = true;
    expect_few_gradients(t, &skewed);
    expect_distribution(t, &skewed, &options, skewed.least_ess);
}

static void expect_exact_reparam(struct trial *t, const struct known *known)
{
    enum { MOST = 8 };
    const double step = 1e-6;
    struct target target = known_target(t->arena, known);
    struct reparam *reparam = reparam_new(t->arena, &target, target.workspace_new(known, t->arena),
                                          target.centre, METRIC_AUTO);
    double y[MOST], x[MOST], back[MOST], gradient[MOST], unused[MOST];
    REQUIRE(t, known->dimension <= MOST);
    random_normals(&t->random, known->dimension, y);
    reparam_to_target(reparam, y, x);
    reparam_from_target(reparam, x, back);
    double height = reparam_log_density(reparam, y, gradient);
    for (size_t i = 0; i < known->dimension; i++) {
        EXPECT_NEAR(t, back[i], y[i], 1e-9);
        y[i] += step;
        EXPECT_NEAR(t, (reparam_log_density(reparam, y, unused) - height) / step, gradient[i],
                    1e-4);
        y[i] -= step;
    }
}

static void reparams_have_inverses_and_gradients(struct trial *t)
{
    for (size_t i = 0; i < LENGTH(knowns); i++) {
        t->subject = knowns[i].name;
        expect_exact_reparam(t, &knowns[i]);
    }
    struct known independent_block = knowns[1];
    independent_block.is_independent_block = true;
    expect_exact_reparam(t, &independent_block);
}

static double log_of_half_normal(void *context, double x)
{
    (void)context;
    return x - exp(2 * x) / 2;
}

static void a_warp_gives_quantiles_and_has_an_inverse(struct trial *t)
{
    const double step = 1e-6;
    struct warp warp;
    REQUIRE(t, warp_fit(&warp, log_of_half_normal, NULL));
    for (int i = -20; i < 20; i++) {
        double y = 0.3 * i + 0.05;
        struct warped here = warp_apply(&warp, y), next = warp_apply(&warp, y + step);
        EXPECT_NEAR(t, knowns[1].first_cdf(here.value), erfc(-y * M_SQRT1_2) / 2, 0.02);
        EXPECT_NEAR(t, (next.value - here.value) / step, here.slope, 1e-5);
        EXPECT_NEAR(t, log(next.slope / here.slope) / step, here.bend, 1e-5);
        EXPECT_NEAR(t, warp_invert(&warp, here.value), y, 1e-12);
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
    struct trace *joint = known_sample(t, &knowns[3], &options);
    options.first_chain = 3;
    options.n_chains = 1;
    struct trace *alone = known_sample(t, &knowns[3], &options);
    REQUIRE(t, joint && alone);
    for (size_t i = 0; i < options.n_draws * knowns[3].dimension; i++)
        EXPECT(t, joint[2].points[i] == alone->points[i]);
}

static void *no_workspace(const void *model, struct arena *arena)
{
    (void)model;
    return arena;
}

/* A standard normal that far out is lost in errors of rounding. */
static double noisy_tail(void *workspace, const double *x, double *gradient)
{
    (void)workspace;
    *gradient = fabs(*x) < 9 ? -*x : 0;
    return fabs(*x) < 9 ? -*x * *x / 2 : 1e6 * sin(1e12 * *x);
}

static void rounding_makes_no_mode(struct trial *t)
{
    struct target target = {.dimension = 1,
                            .n_unscaled = 1,
                            .centre = (double[]){0},
                            .spread = (double[]){1},
                            .workspace_new = no_workspace,
                            .log_density = noisy_tail};
    struct mode_set modes = modes_find(t->arena, &target, 0, NULL, &t->random);
    REQUIRE(t, modes.count == 1);
    EXPECT_NEAR(t, modes.items->mvt.centre[0], 0, 0.2);
}

const struct test tests[] = {
    TEST(known_targets_are_sampled),
    TEST(draws_take_few_gradients),
    TEST(every_metric_is_right),
    TEST(metric_fit_recovers_a_normal),
    TEST(an_independent_block_costs_no_more_leapfrogs_for_being_long),
    TEST(a_warp_gives_quantiles_and_has_an_inverse),
    TEST(reparams_have_inverses_and_gradients),
    TEST(a_chain_alone_is_the_same_chain),
    TEST(rounding_makes_no_mode),
    {0},
};
