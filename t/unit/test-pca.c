#include "geweke.h"

#include "dist/variate.h"
#include "flow/refit.h"
#include "kinds/pca/parts.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

#include <stdlib.h>

/* Rows from a point, by columns. Cells that are NaN stay so. */
static void draw_values(const struct pca_point *point, size_t n, struct random *random,
                        double *values)
{
    double z[32] = {1};
    for (size_t i = 0; i < n; i++) {
        random_normals(random, point->n_factors, z + 1);
        for (size_t j = 0; j < point->n_columns; j++) {
            double x = sqrt(point->variance) * random_normal(random);
            for (size_t k = 0; k <= point->n_factors; k++)
                x += z[k] * pca_vector(point, k)[j];
            values[j * n + i] = isnan(values[j * n + i]) ? NAN : x;
        }
    }
}

struct joint {
    struct arena *arena; /* of the summary */
    struct pca_data data;
    double *values;
    struct pca_summary summary;
    struct pca_posterior posterior;
    struct pca_point *point;
    struct pca_chain *chain;
};

static void joint_prior(void *context, struct random *random)
{
    const struct joint *joint = context;
    const struct pca_prior *prior = &joint->posterior.prior;
    struct pca_point *point = joint->point;
    do
        point->n_factors = (size_t)variate_poisson(prior->expected, random);
    while (point->n_factors > prior->most);
    point->variance = prior->noise_rate / variate_gamma(prior->noise_shape, random);
    for (size_t k = 0; k <= point->n_factors; k++) {
        double precision = k ? variate_gamma(prior->relevance_shape, random) / prior->relevance_rate
                             : prior->mean_precision;
        random_normals(random, point->n_columns, pca_vector(point, k));
        vector_scale(point->n_columns, sqrt(point->variance / precision), pca_vector(point, k));
    }
}

static void joint_data(void *context, struct random *random)
{
    struct joint *joint = context;
    draw_values(joint->point, joint->data.n_rows, random, joint->values);
}

static void joint_summarise(struct joint *joint)
{
    arena_free(joint->arena);
    joint->arena = arena_new();
    joint->summary = pca_summarise(joint->arena, &joint->data);
}

static void joint_sweep(void *context, struct random *random)
{
    struct joint *joint = context;
    joint_summarise(joint);
    pca_sweep(joint->chain, random);
}

static const char *const statistics[] = {"factors", "none",   "noise", "mean", "strength",
                                         "weakest", "angles", "fit",   "miss", NULL};

static void joint_measure(void *context, double *out)
{
    const struct joint *joint = context;
    const struct pca_point *point = joint->point;
    size_t d = point->n_columns, q = point->n_factors, n = joint->data.n_rows;
    double strength = 0, angles = 0, fit = 0;
    for (size_t k = 1; k <= q; k++) {
        const double *w = pca_vector(point, k);
        strength += log(pca_square(point, k) / point->variance);
        for (size_t l = 0; l < k; l++)
            angles += fabs(vector_dot(d, w, pca_vector(point, l))) /
                      sqrt(pca_square(point, k) * pca_square(point, l));
        fit += w[0] * w[1] / point->variance;
    }
    double miss = (joint->values[0] - point->vectors[0]) / sqrt(point->variance);
    fit *= miss * (joint->values[n] - point->vectors[1]);
    const double all[] = {(double)q,
                          q == 0,
                          log(point->variance),
                          log(pca_square(point, 0)),
                          strength,
                          q ? log(pca_square(point, pca_shortest(point))) : 0,
                          angles,
                          tanh(fit),
                          log1p(miss * miss)};
    vector_copy(LENGTH(all), all, out);
}

static void sweeps_keep_the_joint_distribution(struct trial *t)
{
    static const struct {
        const char *name;
        size_t n, d, most, gap_every;
    } cases[] = {{"wide", 4, 6, 2, 0},
                 {"compressed", 12, 4, 3, 0},
                 {"with gaps", 16, 3, 2, 2},
                 {"with strays", 6, 4, 2, 2}};
    for (size_t c = 0; c < LENGTH(cases); c++) {
        size_t n = cases[c].n, d = cases[c].d;
        double *values = NEW(t->arena, double, n *d), *ones = NEW(t->arena, double, d);
        vector_fill(d, 1, ones);
        for (size_t i = 1; cases[c].gap_every && i < n; i += cases[c].gap_every)
            values[2 * n + i] = values[(i == 1 ? 0 : 2) * n + i] = NAN;
        struct pca_point first = pca_point_new(t->arena, d, cases[c].most);
        struct joint joint = {
            arena_new(),
            {n, d, values, NEW(t->arena, double, d), ones},
            values,
            .posterior = {.summary = &joint.summary, .prior = {0, cases[c].most, 2, 2, 1, 3, 2, 2}},
            .point = &first};
        joint_prior(&joint, &t->random);
        joint_data(&joint, &t->random);
        joint_summarise(&joint);
        joint.posterior.spectrum = pca_spectrum_new(t->arena, &joint.summary);
        EXPECT(t, pca_spectrum_find(&joint.summary, &first, &joint.posterior.spectrum));
        joint.chain = pca_chain_new(t->arena, &joint.posterior);
        joint.point = &joint.chain->point;
        t->subject = cases[c].name;
        geweke_expect(t, &(struct geweke){500, 40, statistics, joint_prior, joint_data, joint_sweep,
                                          joint_measure, &joint});
        arena_free(joint.arena);
    }
}

struct layout {
    const char *name;
    size_t n, d, rank;
    double loading, missing; /* the sd of loadings, beside noise of sd 1; a share of the cells */
};

struct planted {
    double *whole, *values; /* the second has the gaps */
    const struct pca *pca;
    struct refit fit;
};

static bool plant(struct trial *t, struct layout plan, const char *settings, size_t n_draws,
                  struct planted *planted)
{
    size_t n = plan.n, d = plan.d;
    struct pca_point truth = pca_point_new(t->arena, d, plan.rank);
    truth.n_factors = plan.rank;
    truth.variance = 1;
    random_normals(&t->random, (plan.rank + 1) * d, truth.vectors);
    vector_scale(plan.rank * d, plan.loading, pca_vector(&truth, 1));
    planted->whole = NEW(t->arena, double, n *d);
    draw_values(&truth, n, &t->random, planted->whole);
    planted->values = COPY(t->arena, double, planted->whole, n *d);
    for (size_t i = 0; i < n * d; i++)
        if (random_uniform(&t->random) < plan.missing && i / n != i % n % d)
            planted->values[i] = NAN;
    struct table *table = table_new(n);
    for (size_t j = 0; j < d; j++)
        table_set_numbers(table, text_format(t->arena, "x%zu", j), planted->values + j * n);
    struct model_request request = {
        .kind = "pca", .settings = text_split(t->arena, settings, ' '), .table = table};
    const struct model *model = model_new(t->arena, &request, &t->status);
    table_free(table);
    struct sampler_options options = sampler_defaults();
    options.n_chains = 1;
    options.n_draws = n_draws;
    options.warmup.iterations = 20;
    options.key = random_bits(&t->random);
    t->subject = plan.name;
    planted->pca = model ? model->target.model : NULL;
    return model && refit_run(t->arena, model, &options, &planted->fit, &t->status);
}

static void planted_ranks_are_recovered(struct trial *t)
{
    static const struct layout plans[] = {{"noise alone", 300, 20, 0, 0, 0},
                                          {"plain", 300, 20, 4, 1, 0},
                                          {"faint", 3000, 20, 2, 0.2, 0},
                                          {"nearly full", 200, 8, 6, 30, 0},
                                          {"wide", 30, 200, 3, 1, 0},
                                          {"square", 40, 40, 3, 1, 0},
                                          {"noiseless", 100, 10, 3, 1e9, 0},
                                          {"with gaps", 150, 15, 3, 1, 0.3},
                                          {"clear, with gaps", 120, 30, 10, 30, 0.1},
                                          {"wide, with gaps", 30, 80, 2, 1, 0.2}};
    enum { DRAWS = 10 };
    size_t n_tables = effort(3);
    for (size_t p = 0; p < LENGTH(plans); p++) {
        double hits = 0;
        for (size_t r = 0; r < n_tables; r++) {
            struct planted planted;
            REQUIRE(t, plant(t, plans[p], "", DRAWS, &planted));
            for (size_t s = 0; s < DRAWS; s++)
                hits += planted.fit.rows[s * planted.pca->model.variables.count + PCA_N_FACTORS] ==
                        (double)plans[p].rank;
        }
        EXPECT_NEAR(t, hits / (double)(n_tables * DRAWS), 1, 0.5);
    }
}

/* The true cell's place among its imputations is uniform. */
static void imputations_are_calibrated(struct trial *t)
{
    enum { DRAWS = 99, BINS = 10 };
    static const struct layout plan = {"small", 30, 6, 2, 1.5, 0.2};
    size_t cells = plan.n * plan.d;
    double counts[BINS] = {0}, *out = NEW(t->arena, double, cells);
    for (size_t r = effort(30); r--;) {
        struct planted planted;
        REQUIRE(t, plant(t, plan, "", DRAWS, &planted));
        void *workspace = pca_workspace_new(planted.pca, t->arena);
        size_t *ranks = NEW(t->arena, size_t, cells);
        for (size_t s = 0; s < DRAWS; s++) {
            pca_load(workspace, planted.fit.rows + s * planted.pca->model.variables.count,
                     random_bits(&t->random));
            pca_evaluate(workspace, QUANTITY_RESPONSE, 0, plan.n, &t->random, out);
            for (size_t i = 0; i < cells; i++)
                ranks[i] += out[i] < planted.whole[i];
        }
        for (size_t i = 0; i < cells; i++)
            counts[ranks[i] * BINS / (DRAWS + 1)] += isnan(planted.values[i]) != 0;
    }
    double expected = vector_mean(BINS, counts);
    for (size_t b = 0; b < BINS; b++)
        EXPECT_NEAR(t, counts[b], expected, 4 * sqrt(expected));
}

static double covariance(const struct pca *pca, const double *row, size_t a, size_t b)
{
    size_t d = pca->data.n_columns;
    const double *loadings = row + pca_first_mean(pca) + d;
    double sum = a == b ? row[PCA_SIGMA] * row[PCA_SIGMA] : 0;
    for (size_t k = 0; k < pca->most; k++)
        sum += loadings[k * d + a] * loadings[k * d + b];
    return sum * pca->data.scales[a] * pca->data.scales[b];
}

/* From the whole covariance matrix of the cells that are there. */
static double dense_log_likelihood(const struct pca *pca, const double *row, size_t i)
{
    size_t columns[8], m = 0;
    double x[8], lower[8 * 8], sum = 0;
    for (size_t j = 0; j < pca->data.n_columns; j++) {
        x[m] = pca->data.values[j * pca->data.n_rows + i] - row[pca_first_mean(pca) + j];
        columns[m] = j;
        m += !isnan(x[m]);
    }
    for (size_t a = 0; a < m * m; a++)
        lower[a] = covariance(pca, row, columns[a / m], columns[a % m]);
    matrix_cholesky(m, lower);
    matrix_solve_lower(m, lower, x);
    for (size_t a = 0; a < m; a++)
        sum -= LOG_SQRT_2PI + log(lower[a * m + a]) + x[a] * x[a] / 2;
    return sum;
}

static void likelihoods_are_multivariate_normal(struct trial *t)
{
    enum { N = 40 };
    struct planted planted;
    REQUIRE(t, plant(t, (struct layout){"scaled", N, 6, 2, 2, 0.2}, "scale=yes", 5, &planted));
    void *workspace = pca_workspace_new(planted.pca, t->arena);
    for (size_t s = 0; s < planted.fit.n_draws; s++) {
        const double *row = planted.fit.rows + s * planted.pca->model.variables.count;
        double out[N];
        pca_load(workspace, row, 0);
        pca_evaluate(workspace, QUANTITY_LOG_LIK, 0, N, NULL, out);
        for (size_t i = 0; i < N; i++)
            EXPECT_NEAR(t, out[i], dense_log_likelihood(planted.pca, row, i), 1e-10);
    }
}

static void rare_patterns_gain_as_patterns_do(struct trial *t)
{
    struct planted planted;
    REQUIRE(t,
            plant(t, (struct layout){"two chunks", 37, 20, 7, 2, 0.2}, "factors=7", 1, &planted));
    const struct pca_pilot *pilot = &planted.pca->pilot;
    struct pca_summary plain = planted.pca->summary;
    EXPECT(t, plain.n_rare_patterns > 32);
    plain.n_common = plain.n_patterns;
    plain.n_rare_patterns = 0;
    struct pca_chain *chains[] = {
        pca_chain_new(t->arena, &pilot->posterior),
        pca_chain_new(t->arena, &(struct pca_posterior){&plain, .prior = pilot->posterior.prior})};
    for (size_t c = 0; c < LENGTH(chains); c++) {
        pca_point_copy(&pilot->point, &chains[c]->point);
        pca_climb(chains[c]);
    }
    for (size_t first = 0; first < 7; first++)
        EXPECT_NEAR(t, pca_log_gain(chains[0], first), pca_log_gain(chains[1], first), 1e-7);
}

static void the_maximum_has_no_slope(struct trial *t)
{
    static const struct layout plans[] = {{"closed", 60, 5, 2, 2, 0},
                                          {"closed and wide", 6, 8, 2, 2, 0},
                                          {"by EM", 200, 4, 2, 2, 0.15}};
    const double step = 1e-5;
    for (size_t p = 0; p < LENGTH(plans); p++) {
        struct planted planted;
        REQUIRE(t, plant(t, plans[p], "factors=2 maximise=yes", 1, &planted));
        double *row = planted.fit.rows;
        for (size_t v = 0; v < planted.pca->model.variables.count; v++) {
            double rise = 0, kept = row[v];
            for (int sign = -1; sign <= 1; sign += 2) {
                row[v] = kept + sign * step;
                for (size_t i = 0; i < plans[p].n; i++)
                    rise += sign * dense_log_likelihood(planted.pca, row, i);
            }
            row[v] = kept;
            EXPECT_NEAR(t, rise / (2 * step), 0, 1e-4);
        }
    }
}

/* Unaligned, a loading would have a mean of 0 and an sd of its own size. */
static void loadings_are_aligned(struct trial *t)
{
    enum { DRAWS = 200, D = 8, RANK = 3 };
    struct planted planted;
    REQUIRE(t,
            plant(t, (struct layout){"plain", 2000, D, RANK, 3, 0}, "factors=3", DRAWS, &planted));
    const struct pca *pca = planted.pca;
    const struct pca_spectrum *spectrum = &pca->pilot.posterior.spectrum;
    double noise = vector_mean(D - RANK, spectrum->variances + RANK), column[DRAWS];
    for (size_t i = 0; i < (size_t)RANK * D; i++) {
        for (size_t s = 0; s < DRAWS; s++)
            column[s] =
                planted.fit.rows[s * pca->model.variables.count + pca_first_mean(pca) + D + i];
        double sd = sqrt(vector_variance(DRAWS, column));
        EXPECT(t, sd < 0.25);
        EXPECT_NEAR(t, vector_mean(DRAWS, column),
                    spectrum->axes[i] * sqrt(spectrum->variances[i / D] - noise), sd / 2);
    }
}

const struct test tests[] = {TEST(sweeps_keep_the_joint_distribution),
                             TEST(planted_ranks_are_recovered),
                             TEST(imputations_are_calibrated),
                             TEST(likelihoods_are_multivariate_normal),
                             TEST(rare_patterns_gain_as_patterns_do),
                             TEST(the_maximum_has_no_slope),
                             TEST(loadings_are_aligned),
                             {0}};
