/* NUTS against densities whose distribution functions are known. */
#include "knowns.h"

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

static void draws_take_few_gradients(struct trial *t)
{
    struct sampler_options options = sampler_defaults();
    for (size_t i = 0; i < LENGTH(knowns); i++) {
        t->subject = knowns[i].name;
        struct trace *traces = known_sample(t, &knowns[i], &options);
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
    struct trace *joint = known_sample(t, &knowns[3], &options);
    options.first_chain = 3;
    options.n_chains = 1;
    struct trace *alone = known_sample(t, &knowns[3], &options);
    REQUIRE(t, joint && alone);
    for (size_t i = 0; i < options.n_draws * knowns[3].dimension; i++)
        EXPECT(t, joint[2].points[i] == alone->points[i]);
}

const struct test tests[] = {
    TEST(known_targets_are_sampled),       TEST(draws_take_few_gradients),
    TEST(every_metric_is_right),           TEST(metric_fit_recovers_a_normal),
    TEST(a_chain_alone_is_the_same_chain), {0},
};
