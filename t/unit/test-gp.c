/* The solvers against textbook formulas, and the approximations against quadrature and MCMC. */
#include "expect.h"
#include "infer/mcmc/sampler.h"
#include "kinds/gp/parts.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

#include <stdlib.h>

enum { N = 70, N_NEW = 6, ALL = N + N_NEW };

#define MEAN "; Intercept ~ normal(0.5, 2)"

struct gp_case {
    const char *text, *settings, *family, *link;
    const struct solver_methods *way; /* that it must take; or NULL */
};

/* A wave in x, a slope in z, a grouping g with many duplicates, and an outcome b of 0 or 1. */
static struct table *make_table(struct trial *t, size_t n)
{
    const char *columns[] = {"x=", "z=", "g=", "y=", "b="};
    for (size_t i = 0; i < n; i++) {
        double x = 2 * random_uniform(&t->random), z = random_normal(&t->random);
        double f = sin(3 * x) + z / 3;
        double values[] = {x, z, (double)(i % 3), f + 0.3 * random_normal(&t->random),
                           random_uniform(&t->random) < inv_logit(3 * f)};
        for (size_t k = 0; k < LENGTH(columns); k++)
            columns[k] = text_format(t->arena, "%s%s%.6f", columns[k], i ? "," : "", values[k]);
    }
    return table_from_values(&(struct strings){LENGTH(columns), columns}, NULL, &t->status);
}

static struct gp *build(struct trial *t, const struct gp_case *c, size_t n, enum plan_kind plan)
{
    struct table *table = make_table(t, n);
    struct model_request request = {.family = c->family,
                                    .link = c->link,
                                    .kind = "gp",
                                    .settings = text_split(t->arena, c->settings, ';'),
                                    .table = table,
                                    .plan = plan};
    t->subject = text_format(t->arena, "%s with %s", c->text, c->settings);
    parse_statements(t->arena, NULL, c->text, NULL, &request.statements, &t->status);
    request.n_own = request.statements.count;
    struct model *model = model_new(t->arena, &request, &t->status);
    table_free(table);
    return (struct gp *)model;
}

static const struct gp_case regressions[] = {
    {"y ~ x + z" MEAN, "kernel=matern32", .way = &dense_methods},
    {"y ~ 0 + x + z", "kernel=se(x) * rq(z) + arccos(depth = 2)", .way = &dense_methods},
    {"y ~ x; lengthscale ~ lognormal(1, 0.1)" MEAN, "kernel=se", .way = &low_rank_methods},
    {"y ~ g + z; Intercept ~ constant(1)", "kernel=linear(g) * linear(z) + linear",
     .way = &low_rank_methods},
    {"y ~ x + z" MEAN, "kernel=matern52;inducing=9", .way = &low_rank_methods},
};

static const struct gp_case others[] = {
    {"y ~ x; Intercept ~ flat; sigma ~ uniform(0.1, 2)", "kernel=periodic", .way = NULL},
    {"b ~ x + z", "latent=laplace", "bernoulli", .way = &dense_methods},
    {"b ~ x + z", "latent=laplace;inducing=7", "bernoulli", "probit", &low_rank_methods},
    {"b ~ x + z", "latent=ep", "bernoulli", "probit", &dense_methods},
    {"b ~ 0 + g", "latent=ep", "bernoulli", .way = &low_rank_methods},
};

static void check_gradient(struct trial *t, const struct gp_case *c)
{
    const struct gp *gp = build(t, c, N, PLAN_COLLAPSED);
    REQUIRE(t, gp);
    size_t d = gp->model.target.dimension;
    struct gp_workspace *work = gp_workspace_new(gp, t->arena);
    double *x = arena_vector(t->arena, d), *gradient = arena_vector(t->arena, d);
    vector_fill(d, 0.2, x);
    gp_log_density(work, x, gradient);
    EXPECT(t, !c->way || work->latent.solver.methods == c->way);
    for (size_t k = 0; k < d; k++) {
        x[k] += 1e-4;
        double above = gp_log_density(work, x, NULL);
        x[k] -= 2e-4;
        double slope = (above - gp_log_density(work, x, NULL)) / 2e-4;
        x[k] += 1e-4;
        /* EP's sites settle to 1e-3 each, which shows in the gradient but not in the value. */
        EXPECT_NEAR(t, gradient[k], slope,
                    gp->latent == LATENT_EP ? 1e-3 * sqrt(N) : 1e-5 * (1 + fabs(slope)));
    }
}

static void gradients_match_differences(struct trial *t)
{
    for (size_t c = 0; c < LENGTH(regressions); c++)
        check_gradient(t, &regressions[c]);
    for (size_t c = 0; c < LENGTH(others); c++)
        check_gradient(t, &others[c]);
}

/* Of the latent values at all points but the inducing ones, with the mean's variance in it. */
static double *plain_covariance(struct arena *arena, const struct gp_workspace *work)
{
    const struct solver *solver = &work->latent.solver;
    size_t m = solver->n_inducing, n = solver->n_fitted + solver->n_new;
    double *k = arena_vector(arena, n * n), *lower = arena_vector(arena, m * m);
    double *features = arena_vector(arena, n * m);
    for (size_t j = 0; j < m; j++)
        covariance_column(&solver->covariance, j, 0, m, lower + j * m);
    matrix_cholesky(m, lower);
    for (size_t i = 0; i < n; i++) {
        covariance_column(&solver->covariance, m + i, m, n, k + i * n);
        covariance_column(&solver->covariance, m + i, 0, m, features + i * m);
        matrix_solve_lower(m, lower, features + i * m);
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            k[i * n + j] =
                work->latent.prior.variance +
                (m && i != j ? vector_dot(m, features + i * m, features + j * m) : k[i * n + j]);
    return k;
}

struct plain {
    double *covariance, means[ALL], log_likelihood;
};

/* Condition on the fitted rows but one, a row at a time. */
static struct plain condition_plainly(struct arena *arena, const struct gp_workspace *work,
                                      size_t left_out)
{
    struct plain plain = {.covariance = plain_covariance(arena, work)};
    size_t n = N + work->latent.solver.n_new;
    vector_fill(n, work->latent.prior.mean, plain.means);
    for (size_t i = 0; i < N; i++) {
        double *gain = COPY(arena, double, plain.covariance + i * n, n);
        double variance = gain[i] + work->latent.noise, miss = work->gp->own.y[i] - plain.means[i];
        if (i == left_out)
            continue;
        plain.log_likelihood -= (miss * miss / variance + log(2 * M_PI * variance)) / 2;
        vector_axpy(n, miss / variance, gain, plain.means);
        for (size_t j = 0; j < n; j++)
            vector_axpy(n, -gain[j] / variance, gain, plain.covariance + j * n);
    }
    return plain;
}

static void expect_outlook(struct trial *t, const struct outlook *outlook, double level_variance,
                           const struct plain *plain, size_t first)
{
    for (size_t i = 0; i < N_NEW; i++) {
        EXPECT_NEAR(t, outlook->means[i], plain->means[first + i], 1e-8);
        for (size_t j = 0; j <= i; j++) {
            double sum = level_variance * outlook->slopes[i] * outlook->slopes[j] +
                         (i == j) * outlook->spread.variances[i];
            for (size_t k = 0; k < outlook->spread.rank; k++)
                sum += outlook->spread.rows[k * N_NEW + i] * outlook->spread.rows[k * N_NEW + j];
            EXPECT_NEAR(t, sum, plain->covariance[(first + i) * ALL + first + j], 1e-8);
        }
    }
}

static void solvers_match_plain_conditioning(struct trial *t)
{
    for (const struct gp_case *c = regressions; c < regressions + LENGTH(regressions); c++) {
        const struct gp *gp = build(t, c, N, PLAN_COLLAPSED);
        REQUIRE(t, gp);
        struct gp_workspace work;
        struct latent *latent = &work.latent;
        double points[2 * N_NEW], means[N], variances[N], rows[ALL * N_NEW];
        struct outlook outlook = {means, .spread = {0, rows, variances}};
        random_normals(&t->random, LENGTH(points), points);
        gp_workspace_start(&work, gp, N_NEW, t->arena);
        gp_place(&work, &(struct gp_rows){N_NEW, points, NULL}, 0, N_NEW, gp->inducing.count + N);
        gp_log_density(&work, gp->model.target.centre, NULL);
        EXPECT(t, latent->solver.methods == c->way);

        struct plain all = condition_plainly(t->arena, &work, N);
        EXPECT_NEAR(t, work.log_likelihood, all.log_likelihood, 1e-7);
        latent_forecast(latent, true, &outlook);
        expect_outlook(t, &outlook, latent->level.variance, &all, N);
        latent_smooth(latent, 20, N_NEW, &outlook);
        expect_outlook(t, &outlook, latent->level.variance, &all, 20);

        struct plain rest = condition_plainly(t->arena, &work, 7);
        latent_leave_out(latent, means, variances);
        EXPECT_NEAR(t, means[7], rest.means[7], 1e-8);
        EXPECT_NEAR(t, variances[7], rest.covariance[7 * ALL + 7], 1e-8);
    }
}

enum { N_SMALL = 16 };

static double log_likelihood_of(const struct gp *gp, const double *f)
{
    double sum = 0;
    for (size_t i = 0; i < N_SMALL; i++)
        sum += ep_log_chance(gp->probit, (2 * gp->own.y[i] - 1) * f[i], 0);
    return sum;
}

/* Elliptical slice sampling (Murray, Adams and MacKay 2010), given a draw from the prior. */
static void slide(const struct gp *gp, const double *other, struct random *random, double *f)
{
    double floor = log_likelihood_of(gp, f) + log(random_uniform(random)), next[N_SMALL];
    double angle = 2 * M_PI * random_uniform(random), ends[] = {angle - 2 * M_PI, angle};
    do {
        vector_copy(N_SMALL, f, next);
        vector_scale(N_SMALL, cos(angle), next);
        vector_axpy(N_SMALL, sin(angle), other, next);
        ends[angle > 0] = angle;
        angle = ends[0] + (ends[1] - ends[0]) * random_uniform(random);
    } while (log_likelihood_of(gp, next) < floor);
    vector_copy(N_SMALL, next, f);
}

struct long_run {
    double means[N_SMALL], squares[N_SMALL], evidence;
};

static struct long_run run_long(struct trial *t, const struct gp_workspace *work)
{
    struct long_run run = {0};
    double *lower = plain_covariance(t->arena, work), f[N_SMALL] = {0}, z[N_SMALL], other[N_SMALL];
    size_t n = effort(40000);
    matrix_cholesky(N_SMALL, lower);
    for (size_t s = 0; s < n; s++) {
        random_normals(&t->random, N_SMALL, z);
        matrix_multiply_transposed(1, N_SMALL, N_SMALL, z, lower, other);
        run.evidence += exp(log_likelihood_of(work->gp, other)) / (double)n;
        slide(work->gp, other, &t->random, f);
        vector_axpy(N_SMALL, 1 / (double)n, f, run.means);
        vector_multiply(N_SMALL, f, f, z);
        vector_axpy(N_SMALL, 1 / (double)n, z, run.squares);
    }
    return run;
}

static void ep_matches_long_mcmc(struct trial *t)
{
    static const char *const links[] = {"logit", "probit"};
    for (size_t k = 0; k < LENGTH(links); k++) {
        const struct gp *gp = build(
            t,
            &(struct gp_case){"b ~ x + z; lengthscale ~ constant(0.8); amplitude ~ constant(1.5); "
                              "Intercept ~ normal(0, 1)",
                              "latent=ep", "bernoulli", links[k], NULL},
            N_SMALL, PLAN_COLLAPSED);
        REQUIRE(t, gp);
        struct gp_workspace *work = gp_workspace_new(gp, t->arena);
        double log_evidence = gp_log_density(work, NULL, NULL);
        struct long_run run = run_long(t, work);
        EXPECT_NEAR(t, log_evidence, log(run.evidence), 0.15);
        for (size_t i = 0; i < N_SMALL; i++) {
            double room[2], row, own, sd = sqrt(run.squares[i] - pow(run.means[i], 2));
            struct outlook outlook = {room, .spread = {0, &row, &own}};
            latent_smooth(&work->latent, i, 1, &outlook);
            EXPECT_NEAR(t, outlook.means[0], run.means[i], 0.07 * sd);
            EXPECT_NEAR(t,
                        sqrt(row * row + work->latent.level.variance * pow(outlook.slopes[0], 2)),
                        sd, 0.05 * sd);
        }
    }
}

/* So few rows leave a posterior with arms, where either the amplitude or the noise is small. */
static void draws_match_quadrature(struct trial *t)
{
    enum { SIDE = 30, D = 3, N_DRAWS = 16000 };
    const struct gp *gp = build(
        t,
        &(struct gp_case){"y ~ x; lengthscale ~ lognormal(-1, 1); amplitude ~ lognormal(-1, 1); "
                          "sigma ~ lognormal(-1, 1)" MEAN,
                          .settings = "kernel=se"},
        8, PLAN_COLLAPSED);
    REQUIRE(t, gp);
    struct gp_workspace *work = gp_workspace_new(gp, t->arena);
    double mass = 0, sums[D] = {0}, squares[D] = {0}, step = 9.0 / SIDE;
    for (size_t node = 0; node < (size_t)SIDE * SIDE * SIDE; node++) {
        double x[D], logs[D];
        for (size_t k = 0, rest = node; k < D; k++, rest /= SIDE) {
            logs[k] = -5.5 + step * (double)(rest % SIDE);
            x[k] = gp_coordinate(&gp->hypers[k], exp(logs[k]));
        }
        double weight = exp(gp_log_density(work, x, NULL)) * pow(step, D);
        mass += weight;
        for (size_t k = 0; k < D; k++)
            sums[k] += weight * logs[k], squares[k] += weight * logs[k] * logs[k];
    }
    struct sampler_options options = sampler_defaults();
    struct model_draws draws = {.n_chains = 4, .n_draws = N_DRAWS / 4, .comments.arena = t->arena};
    REQUIRE(t, gp_sample(&gp->model, t->arena, &options, &draws, &t->status));
    EXPECT_NEAR(t, strtod(header_get(&draws.comments, "log_evidence"), NULL), log(mass), 0.02);
    for (size_t k = 0; k < D; k++) {
        double logs[N_DRAWS], mean = sums[k] / mass, sd = sqrt(squares[k] / mass - mean * mean);
        for (size_t i = 0; i < LENGTH(logs); i++)
            logs[i] = log(draws.rows[i * (D + 1) + k]);
        EXPECT_NEAR(t, vector_mean(LENGTH(logs), logs), mean, 0.04 * sd);
        EXPECT_NEAR(t, sqrt(vector_variance(LENGTH(logs), logs)), sd, 0.04 * sd);
    }
}

const struct test tests[] = {TEST(gradients_match_differences),
                             TEST(solvers_match_plain_conditioning),
                             TEST(ep_matches_long_mcmc),
                             TEST(draws_match_quadrature),
                             {0}};
