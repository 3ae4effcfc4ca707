/* Each example's gradient, and the agreement of its fast form with its plain one. */
#include "models.h"

#include "model/temper.h"
#include "num/vector.h"
#include "stats/series.h"

static double *near_centre(struct trial *t, const struct target *target)
{
    double *x = COPY(t->arena, double, target->centre, target->dimension);
    for (size_t i = 0; i < target->dimension; i++)
        x[i] += 0.3 * random_normal(&t->random);
    return x;
}

static void expect_gradient(struct trial *t, const struct model *model)
{
    const double step = 1e-4;
    const struct target *target = &model->target;
    void *workspace = target->workspace_new(target->model, t->arena);
    double *x = near_centre(t, target), *gradient = NEW(t->arena, double, target->dimension);
    double *unused = NEW(t->arena, double, target->dimension);
    REQUIRE(t, isfinite(target->log_density(workspace, x, gradient)));
    for (size_t i = 0; i < target->dimension; i++) {
        /* Richardson's five-point rule. */
        const double offsets[] = {-2, -1, 1, 2}, weights[] = {1, -8, 8, -1};
        double centre = x[i], slope = 0;
        for (size_t k = 0; k < LENGTH(offsets); k++) {
            x[i] = centre + offsets[k] * step;
            slope += weights[k] * target->log_density(workspace, x, unused) / (12 * step);
        }
        x[i] = centre;
        EXPECT_NEAR(t, gradient[i], slope, 1e-6 * (1 + fabs(gradient[i])));
    }
}

static void expect_round_trip(struct trial *t, const struct model *model)
{
    const struct target *target = &model->target;
    void *workspace = target->workspace_new(target->model, t->arena);
    double *x = near_centre(t, target), *found = near_centre(t, target);
    double *row = NEW(t->arena, double, model->variables.count);
    model->methods->complete(workspace, x, &t->random, row);
    REQUIRE(t, model->methods->locate(workspace, row, found, &t->status));
    /* Residuals at missing times are not among the variables. */
    double *again = NEW(t->arena, double, model->variables.count);
    model->methods->complete(workspace, found, &t->random, again);
    for (size_t i = 0; i < target->n_unscaled; i++)
        EXPECT_NEAR(t, found[i], x[i], 1e-9);
    for (size_t i = 0; target->dimension >= model->variables.count && i < model->variables.count;
         i++)
        EXPECT_NEAR(t, again[i], row[i], 1e-9);
}

static void expect_same_posterior(struct trial *t, const struct model *fast,
                                  const struct model *plain)
{
    struct sampler_options options = sampler_defaults();
    options.n_chains = 2;
    options.n_draws = effort(1000);
    size_t total = options.n_chains * options.n_draws;
    const double *columns[] = {sample_columns(t, t->arena, fast, options),
                               sample_columns(t, t->arena, plain, options)};
    REQUIRE(t, columns[0] && columns[1]);
    struct series *series = series_new(t->arena, total, options.n_chains, NULL);
    double *below = NEW(t->arena, double, total);
    const double levels[] = {0.1, 0.5, 0.9}, least_ess = 0.15 * (double)options.n_draws;
    for (size_t v = 0; v < fast->n_main; v++) {
        for (size_t k = 0; k < LENGTH(levels); k++) {
            if (series_load(series, columns[0] + v * total) == SERIES_CONSTANT)
                break;
            double p = levels[k], quantile = series_quantile(series, p);
            for (size_t i = 0; i < total; i++) /* a count has ties, so its share is not p */
                below[i] =
                    (columns[1][v * total + i] < quantile) - (columns[0][v * total + i] < quantile);
            EXPECT_NEAR(t, vector_mean(total, below), 0, 4 * sqrt(p * (1 - p) / least_ess));
        }
    }
}

typedef void checker(struct trial *t, const struct model *fast, const struct model *plain);

static void check_example(struct trial *t, const struct example *example, enum plan_kind plan,
                          checker *check)
{
    struct simulation simulation;
    struct model *fast = NULL, *plain = NULL;
    if (simulation_start(t, example, &simulation)) {
        simulation_draw(t, &simulation);
        fast = simulation_model(t, t->arena, &simulation, plan);
        plain = simulation_model(t, t->arena, &simulation, PLAN_PLAIN);
    }
    table_free(simulation.table);
    REQUIRE(t, fast && plain);
    check(t, fast, plain);
}

static void for_each_example(struct trial *t, checker *check)
{
    for (const struct example *example = examples; example->text; example++)
        check_example(t, example, PLAN_COLLAPSED, check);
}

/* Moving one coordinate of an independent block leaves the others' slopes as they were. */
static void expect_independent_blocks(struct trial *t, const struct target *target)
{
    void *workspace = target->workspace_new(target->model, t->arena);
    double *x = near_centre(t, target), *before = NEW(t->arena, double, target->dimension);
    double *after = NEW(t->arena, double, target->dimension);
    for (size_t s = 0; s < target->n_independent_blocks; s++) {
        struct independent_block independent_block = target->independent_blocks[s];
        target->log_density(workspace, x, before);
        x[independent_block.first] += 0.5;
        target->log_density(workspace, x, after);
        for (size_t i = 1, j = independent_block.first + independent_block.stride;
             i < independent_block.count; i++, j += independent_block.stride)
            EXPECT_NEAR(t, after[j], before[j], 1e-12);
    }
}

static void check_gradients(struct trial *t, const struct model *fast, const struct model *plain)
{
    expect_independent_blocks(t, &fast->target);
    expect_gradient(t, fast);
    expect_gradient(t, plain);
}

static void check_round_trips(struct trial *t, const struct model *fast, const struct model *plain)
{
    expect_round_trip(t, fast);
    expect_round_trip(t, plain);
}

/* The log likelihood at the point that has this row's values. */
static double likelihood_at(struct trial *t, const struct model *model, const double *row)
{
    const struct target *target = &model->target;
    void *workspace = target->workspace_new(target->model, t->arena);
    double *x = COPY(t->arena, double, target->centre, target->dimension);
    double *gradient = NEW(t->arena, double, target->dimension);
    EXPECT(t, model->methods->locate(workspace, row, x, &t->status));
    return target->log_density(workspace, x, gradient) -
           target->batch_density(workspace, NO_ROWS, x, gradient);
}

static void check_split(struct trial *t, const struct model *split, const struct model *plain)
{
    REQUIRE(t, !split->target.batch_density == !plain->target.batch_density);
    if (!split->target.batch_density)
        return; /* autoregressive residuals */
    double *x = COPY(t->arena, double, split->target.centre, split->target.dimension);
    for (size_t i = 0; i < split->target.dimension; i++)
        x[i] += 0.3 * random_normal(&t->random);
    double *row = NEW(t->arena, double, split->variables.count);
    split->methods->complete(split->target.workspace_new(split->target.model, t->arena), x, NULL,
                             row);
    EXPECT_NEAR(t, likelihood_at(t, split, row), likelihood_at(t, plain, row), 1e-6);
    expect_gradient(
        t, model_temper(t->arena, (struct model *)split, TEMPER_LIKELIHOOD, 2.5, &t->status));
}

static void split_forms_have_the_plain_likelihood(struct trial *t)
{
    for (const struct example *example = examples; example->text; example++)
        check_example(t, example, PLAN_WHITENED, check_split);
}

static void gradients_match_differences(struct trial *t)
{
    for_each_example(t, check_gradients);
}

/* It has no draws, so the data come from another prior. */
static void jeffreys_gradients_match_differences(struct trial *t)
{
    static const char *const kinds[][2] = {{"bernoulli", "logit"},
                                           {"bernoulli", "probit"},
                                           {"bernoulli", "cloglog"},
                                           {"poisson", "log"}};
    for (size_t k = 0; k < LENGTH(kinds); k++) {
        struct example example = {kinds[k][0], kinds[k][1],
                                  "y ~ x + z; (b, Intercept) ~ normal(0, 0.5)"};
        struct simulation simulation;
        REQUIRE(t, simulation_start(t, &example, &simulation));
        simulation_draw(t, &simulation);
        example.text = "y ~ x + z; b ~ jeffreys";
        const struct model *model = simulation_model(t, t->arena, &simulation, PLAN_COLLAPSED);
        table_free(simulation.table);
        REQUIRE(t, model);
        expect_gradient(t, model);
    }
}

static void variables_lead_back_to_their_point(struct trial *t)
{
    for_each_example(t, check_round_trips);
}

static void fast_forms_keep_the_posterior(struct trial *t)
{
    for_each_example(t, expect_same_posterior);
}

static void check_sweeps(struct trial *t, const struct model *fast, const struct model *plain)
{
    EXPECT(t, fast->target.n_jumped && !plain->target.jump);
    expect_gradient(t, fast);
    expect_same_posterior(t, fast, plain);
}

static void sweeps_keep_the_posterior(struct trial *t)
{
    check_example(t, &wide_horseshoe, PLAN_COLLAPSED, check_sweeps);
    check_example(t, &wide_counts, PLAN_COLLAPSED, check_sweeps);
}

const struct test tests[] = {
    TEST(sweeps_keep_the_posterior),
    TEST(gradients_match_differences),
    TEST(jeffreys_gradients_match_differences),
    TEST(split_forms_have_the_plain_likelihood),
    TEST(variables_lead_back_to_their_point),
    TEST(fast_forms_keep_the_posterior),
    {0},
};
