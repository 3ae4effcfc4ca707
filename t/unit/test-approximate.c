/* The approximations, on densities whose integrals and moments are known. */
#include "expect.h"

#include "flow/fit/methods.h"
#include "infer/grid.h"
#include "infer/mode/laplace.h"
#include "infer/smc/importance.h"
#include "infer/vi/advi.h"
#include "infer/vi/ep.h"
#include "infer/vi/pathfinder.h"
#include "num/special.h"
#include "num/vector.h"

enum { MOST = 4 }; /* dimensions */

/* Each is normalised. */
struct shape {
    const char *name;
    size_t d;
    double (*log_density)(const double *x);
    double q90; /* of the first coordinate */
};

static double normal(double x, double mean, double sd)
{
    return -pow((x - mean) / sd, 2) / 2 - log(sd) - LOG_SQRT_2PI;
}

static double correlated(const double *x)
{
    return normal(x[0], 1, 1) + normal(x[1], 0.9 * x[0], sqrt(0.19));
}

static double badly_scaled(const double *x)
{
    return normal(x[0], 30, 1e-3) + normal(x[1], 1e3 * (x[0] - 30), 0.01) + normal(x[2], 0, 50);
}

static double cauchy(const double *x)
{
    return -log(M_PI * (1 + x[0] * x[0]));
}

static double log_of_gamma(const double *x) /* of shape 0.1 */
{
    return 0.1 * x[0] - exp(x[0]) - lgamma(0.1);
}

static double kinked(const double *x)
{
    return -fabs(x[0] - 2) - M_LN2;
}

static double banana(const double *x)
{
    return normal(x[0], 0, 1) + normal(x[1], x[0] * x[0], 0.5);
}

static double two_modes(const double *x)
{
    return log_add_exp(log(0.8) + normal(x[0], 0, 1), log(0.2) + normal(x[0], 30, 1));
}

static double two_modes_of_four(const double *x)
{
    return two_modes(x) + normal(x[1], 0, 1) + normal(x[2], 0, 1) + normal(x[3], 0, 1);
}

static double funnel(const double *x)
{
    double sd = exp(x[0] / 2);
    return normal(x[0], 0, 3) + normal(x[1], 0, sd) + normal(x[2], 0, sd) + normal(x[3], 0, sd);
}

static double improper(const double *x)
{
    return -log_1p_exp(x[0]);
}

static const struct shape shapes[] = {
    {"correlated", 2, correlated, 2.281552}, {"badly scaled", 3, badly_scaled, 30.00128155},
    {"Cauchy", 1, cauchy, 3.077684},         {"log of a gamma", 1, log_of_gamma, -1.323678},
    {"kinked", 1, kinked, 3.609438},         {"banana", 2, banana, 1.281552},
    {"two modes", 1, two_modes, 30},
};

static void *workspace_new(const void *shape, struct arena *arena)
{
    (void)arena;
    return (void *)shape;
}

static double log_density(void *workspace, const double *x, double *gradient)
{
    const struct shape *shape = workspace;
    double moved[MOST], step = 1e-5;
    vector_copy(shape->d, x, moved);
    for (size_t i = 0; i < shape->d; moved[i] = x[i], i++) {
        moved[i] = x[i] + step;
        gradient[i] = shape->log_density(moved);
        moved[i] = x[i] - step;
        gradient[i] = (gradient[i] - shape->log_density(moved)) / (2 * step);
    }
    return shape->log_density(x);
}

static struct target target_of(const struct shape *shape)
{
    static const double centre[MOST] = {0.3}, spread[MOST] = {2, 2, 2, 2};
    return (struct target){.dimension = shape->d,
                           .n_unscaled = shape->d,
                           .centre = centre,
                           .spread = spread,
                           .model = shape,
                           .workspace_new = workspace_new,
                           .log_density = log_density};
}

static void grids_integrate_every_shape(struct trial *t)
{
    for (const struct shape *shape = shapes; shape < shapes + LENGTH(shapes); shape++) {
        t->subject = shape->name;
        struct target target = target_of(shape);
        struct mode_set modes = laplace_modes(t->arena, &target, RANK_BY_MASS, &t->random);
        struct grid *grid = grid_new(t->arena, &target, &modes, 0, 1, &t->status);
        REQUIRE(t, grid);
        EXPECT_NEAR(t, grid_log_mass(grid), 0, 1e-4);
        double x[MOST], n = 20000, below = 0;
        for (int i = 0; i < n; i++) {
            grid_draw(grid, (i + 0.5) / n, &t->random, x);
            below += x[0] < shape->q90;
        }
        EXPECT_NEAR(t, below / n, 0.9, shape->d == 1 ? 2e-4 : 0.007);
    }
}

static void laplace_is_exact_for_normals(struct trial *t)
{
    for (size_t i = 0; i < 2; i++) {
        struct target target = target_of(&shapes[i]);
        struct mode_set modes = laplace_modes(t->arena, &target, RANK_BY_MASS, &t->random);
        EXPECT(t, modes.items->smooth && modes.count == 1);
        EXPECT_NEAR(t, mode_log_mass(modes.items), 0, 1e-4);
    }
}

/* If draws follow the stated density, the weights' mean is the target's integral. */
static void mvts_draw_from_their_densities(struct trial *t)
{
    struct target target = target_of(&shapes[0]);
    struct mvt mvts[3];
    for (size_t k = 0; k < LENGTH(mvts); k++) {
        mvts[k] = mvt_new(t->arena, 2, (double[]){1.2, 0.7});
        REQUIRE(t, mvt_set_axes(&mvts[k], (double[]){1.2, 1, 0.1, 0.7}));
    }
    mvts[1].df = mvts[2].df = 3;
    mvts[2].split = (double[][2]){{0.8, 1.5}, {1.3, 1}};
    const struct mvt_mixture mvt_mixtures[] = {
        {1, .mvts = mvts}, {1, .mvts = mvts + 1}, {1, .mvts = mvts + 2}, {3, .mvts = mvts}};
    for (size_t k = 0; k < LENGTH(mvt_mixtures); k++) {
        struct proposals proposals = {
            .arena = t->arena, .target = &target, .mixture = mvt_mixtures[k]};
        proposals_draw(&proposals, 20000, &t->random);
        proposals_weigh(&proposals, 20000);
        EXPECT_NEAR(t, proposals_judge(&proposals).log_mass, 0, 0.025);
        EXPECT_NEAR(t, mvt_mixture_log_density(&mvt_mixtures[k], proposals.points, (double[2]){0}),
                    proposals.log_q[0], 1e-10);
    }
}

/* With correlation 0.9, the best product has sds sqrt(0.19), and its ELBO is log sqrt(0.19). */
static void variational_fits_reach_the_optimum(struct trial *t)
{
    struct target target = target_of(&shapes[0]);
    for (int kind = 0; kind < 4; kind++) {
        struct advi_options options = {kind % 2, kind / 2, 1};
        struct mvt mvt = mvt_new(t->arena, 2, (double[]){-2, 3});
        double elbo, within = options.by_score ? 0.02 : 1e-4, sd = options.full ? 1 : sqrt(0.19);
        REQUIRE(t, advi_fit(&target, &options, &t->random, &mvt, &elbo, &t->status));
        EXPECT_NEAR(t, mvt.centre[0], 1, within);
        EXPECT_NEAR(t, mvt.metric.scales[1], sd, within);
        EXPECT_NEAR(t, elbo, log(sd), within);
    }
}

static void pathfinder_comes_near_a_normal(struct trial *t)
{
    struct target target = target_of(&shapes[0]);
    double elbo;
    struct proposals proposals = {.arena = t->arena, .target = &target};
    proposals.mixture = pathfinder(t->arena, &target, 8, &t->random, &elbo);
    proposals_draw(&proposals, 2000, &t->random);
    proposals_weigh(&proposals, 2000);
    EXPECT_NEAR(t, proposals_judge(&proposals).elbo, 0, 0.05);
}

/* Independent latent values, each normal(1, 3). */
static double independent_marginals(void *context, const struct ep_sites *sites, double *means,
                                    double *variances)
{
    double log_integral = 0;
    for (size_t i = 0; i < *(size_t *)context; i++) {
        variances[i] = 1 / (1.0 / 9 + sites->precisions[i]);
        means[i] = variances[i] * (1.0 / 9 + sites->shifts[i]);
        log_integral += (log(variances[i] / 9) + means[i] * means[i] / variances[i] - 1.0 / 9) / 2;
    }
    return log_integral;
}

/* With one site for each value, EP has the exact evidence and moments. */
static void ep_is_exact_for_single_sites(struct trial *t)
{
    const double successes[] = {1, 0, 0.3}, trials[] = {1, 1, 0.3};
    size_t n = LENGTH(trials);
    for (int probit = 0; probit < 2; probit++) {
        double precisions[3] = {0}, shifts[3] = {0}, log_evidence = 0;
        double got =
            ep_settle(&(struct binary_outcomes){n, successes, trials, probit},
                      independent_marginals, &n, 1e-7, &(struct ep_sites){precisions, shifts});
        for (size_t i = 0; i < n; i++) {
            double mass = 0, first = 0, sign = successes[i] ? 1 : -1;
            for (int k = -3000; k < 3000; k++) {
                double f = k / 100.0;
                double chance = probit ? erfc(-sign * f * M_SQRT1_2) / 2 : 1 / (1 + exp(-sign * f));
                double weight = exp(normal(f, 1, 3)) * pow(chance, trials[i]) / 100;
                mass += weight;
                first += weight * f;
            }
            log_evidence += log(mass);
            EXPECT_NEAR(t, (1.0 / 9 + shifts[i]) / (1.0 / 9 + precisions[i]), first / mass, 1e-5);
        }
        EXPECT_NEAR(t, got, log_evidence, 1e-5);
    }
}

static void complete(void *workspace, const double *x, struct random *random, double *row)
{
    (void)workspace, (void)random;
    *row = *x;
}

/* The share of the default method's draws below q90; NaN if it refuses. */
static double share_below(struct trial *t, const struct shape *shape, uint64_t seed)
{
    static const struct model_methods methods = {.complete = complete};
    struct model model = {
        .methods = &methods, .variables = {1, (const char *[]){"x"}}, .target = target_of(shape)};
    struct fit_job job = {.arena = t->arena, .options = fit_defaults(), .models = {&model}};
    struct fit fit;
    job.request.statements = (struct statements){1, &(struct statement){.kind = STATEMENT_TARGET}};
    job.options.seed = seed;
    job.options.threads = 1;
    t->subject = shape->name;
    if (!fit_run(&job, NULL, &fit, &t->status))
        return NAN;
    double row[3], below = 0;
    for (size_t i = 0; i < fit.n_draws; i++) {
        fit.draw(fit.state, (void *)shape, i, &t->random, row);
        below += row[fit.leading.count] < shape->q90;
    }
    return below / (double)fit.n_draws;
}

static void the_default_is_right_or_refuses(struct trial *t)
{
    const struct shape hard[] = {{"two modes of four", 4, two_modes_of_four, 30},
                                 {"funnel", 4, funnel, 3.844655}};
    for (uint64_t seed = 0; seed < 3; seed++) {
        for (size_t i = 0; i < LENGTH(shapes); i++)
            EXPECT_NEAR(t, share_below(t, &shapes[i], seed), 0.9, 0.02);
        for (size_t i = 0; i < LENGTH(hard); i++)
            EXPECT(t, !(fabs(share_below(t, &hard[i], seed) - 0.9) > 0.02));
    }
    EXPECT(t, isnan(share_below(t, &(struct shape){"improper", 1, improper, 0}, 1)));
}

const struct test tests[] = {
    TEST(grids_integrate_every_shape),     TEST(laplace_is_exact_for_normals),
    TEST(mvts_draw_from_their_densities),  TEST(variational_fits_reach_the_optimum),
    TEST(pathfinder_comes_near_a_normal),  TEST(ep_is_exact_for_single_sites),
    TEST(the_default_is_right_or_refuses), {0},
};
