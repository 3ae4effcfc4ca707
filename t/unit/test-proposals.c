/* Independence proposals, on a target whose every margin is known. */
#include "expect.h"

#include "flow/sample/row-store.h"
#include "infer/mcmc/sampler.h"
#include "infer/mvt-regression.h"
#include "num/vector.h"
#include "stats/series.h"

#include <gsl/gsl_cdf.h>

enum { N_SLOW = 2, DIMENSION = 12 };

/* The first coordinate is the log of an exponential variate, which has one long tail. The second is
 * normal in a funnel about it. The others are normal, and follow the first by the tie. */
static double log_density(void *workspace, const double *x, double *gradient)
{
    double tie = *(const double *)workspace, narrowing = exp(x[0] / 4), scaled = x[1] * narrowing;
    double sum = x[0] - exp(x[0]) + x[0] / 4 - scaled * scaled / 2;
    gradient[0] = 1 - exp(x[0]) + (1 - scaled * scaled) / 4;
    gradient[1] = -scaled * narrowing;
    for (size_t i = N_SLOW; i < DIMENSION; i++) {
        gradient[i] = tie * x[0] - x[i];
        gradient[0] -= tie * gradient[i];
        sum -= gradient[i] * gradient[i] / 2;
    }
    return sum;
}

/* What need not be right is wrong. */
static double slow_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    double value = log_density(workspace, x, gradient);
    vector_fill(batch.value_only ? DIMENSION : batch.holds_slow ? N_SLOW : 0, NAN, gradient);
    return value;
}

static void *share_model(const void *model, struct arena *arena)
{
    (void)arena;
    return (void *)model;
}

static double uniform_of(const double *x, size_t i, double tie)
{
    return i ? gsl_cdf_ugaussian_P(i == 1 ? x[1] * exp(x[0] / 4) : x[i] - tie * x[0])
             : -expm1(-exp(x[0]));
}

/* Returns the mean number of densities that a draw took. */
static double expect_margins(struct trial *t, double tie, bool has_groups, double least_ess)
{
    double *spread = arena_vector(t->arena, DIMENSION);
    vector_fill(DIMENSION, 2, spread);
    struct target target = {DIMENSION,
                            N_SLOW,
                            .centre = arena_vector(t->arena, DIMENSION),
                            .n_independent_blocks = has_groups,
                            .independent_blocks =
                                &(struct independent_block){N_SLOW, 1, DIMENSION - N_SLOW},
                            .spread = spread,
                            .model = &tie,
                            .workspace_new = share_model,
                            .log_density = log_density,
                            .n_slow = N_SLOW,
                            .slow_costs = {1, 1, 0},
                            .slow_density = slow_density};
    struct sampler_options options = sampler_defaults();
    options.n_draws = effort(10000);
    size_t total = options.n_chains * options.n_draws;
    const struct trace *traces = sampler_run(t->arena, &target, &options, &t->status);
    if (!EXPECT(t, traces && traces->moves))
        return NAN;
    struct series *series = series_new(t->arena, total, options.n_chains, NULL);
    double *uniforms = NEW(t->arena, double, total), ess = least_ess * (double)total;
    for (size_t i = 0; i <= N_SLOW; i++) {
        for (size_t draw = 0; draw < total; draw++)
            uniforms[draw] = uniform_of(traces->points + draw * DIMENSION, i, tie);
        series_load(series, uniforms);
        const double levels[] = {0.005, 0.05, 0.25, 0.5, 0.75, 0.95, 0.995};
        for (const double *p = levels; p < levels + LENGTH(levels); p++)
            EXPECT_NEAR(t, series_quantile(series, *p), *p, 4 * sqrt(*p * (1 - *p) / ess));
        EXPECT(t, series_ess_bulk(series) > ess && series_ess_tail(series) > ess);
    }
    return vector_mean(total, traces->columns[SAMPLER_N_LEAPFROG]);
}

static void proposals_between_paths_keep_the_target(struct trial *t)
{
    EXPECT(t, expect_margins(t, 0.1, true, 0.15) > 3);
}

static void so_do_those_joined_to_paths(struct trial *t)
{
    EXPECT(t, expect_margins(t, 0.02, false, 0.5) < 2.5);
}

static void a_mixture_is_found_from_its_values(struct trial *t)
{
    enum { COUNT = 400 };
    struct mvt parts[] = {mvt_new(t->arena, 2, (double[]){0, 0}),
                          mvt_new(t->arena, 2, (double[]){1.5, -1})};
    struct mvt wide = mvt_copy(t->arena, parts);
    parts[0].df = parts[1].df = 20;
    parts[1].log_weight = -1;
    REQUIRE(t, mvt_set_axes(&parts[1], (double[]){0.5, 0.4, 0, 0.8}));
    vector_fill(2, 1.6, wide.metric.scales);
    struct mvt_mixture truth = {2, .mvts = parts}, drawn = {1, .mvts = &wide};
    double points[2 * COUNT], log_drawn[COUNT], log_wanted[COUNT], scratch[2];
    for (size_t i = 0; i < COUNT; i++) {
        log_drawn[i] = mvt_mixture_draw(&drawn, &t->random, points + 2 * i, scratch);
        log_wanted[i] = mvt_mixture_log_density(&truth, points + 2 * i, scratch);
    }
    struct mvt_mixture found = mvt_regress(
        t->arena, &drawn, 2, 20, &(struct mvt_evidence){COUNT, points, log_drawn, log_wanted});
    for (size_t i = 0; i < 50; i++) {
        double want = mvt_mixture_draw(&truth, &t->random, points, scratch);
        EXPECT_NEAR(t, mvt_mixture_log_density(&found, points, scratch), want, 0.1);
    }
}

static void many_rows_are_kept_in_a_file(struct trial *t)
{
    enum { WIDTH = 3, MANY = 12000000 };
    struct row_store store = {t->arena, .width = WIDTH};
    REQUIRE(t, row_store_reserve(&store, MANY, &t->status) && !store.rows);
    row_store_put(&store, MANY - 1, (double[]){4, 5, 6});
    row_store_put(&store, MANY - 2, (double[]){1, 2, 3});
    double rows[2 * WIDTH];
    row_store_get(&store, MANY - 2, rows);
    row_store_get(&store, MANY - 1, rows + WIDTH);
    for (size_t i = 0; i < LENGTH(rows); i++)
        EXPECT(t, rows[i] == (double)i + 1);
    spool_close(&store.spool);
}

const struct test tests[] = {TEST(proposals_between_paths_keep_the_target),
                             TEST(so_do_those_joined_to_paths),
                             TEST(a_mixture_is_found_from_its_values),
                             TEST(many_rows_are_kept_in_a_file),
                             {0}};
