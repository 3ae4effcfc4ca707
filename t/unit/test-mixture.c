#include "expect.h"
#include "geweke.h"

#include "infer/mcmc/sampler.h"
#include "infer/smc/bridge.h"
#include "io/number.h"
#include "kinds/mixture/mixture.h"
#include "kinds/mixture/partition.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

#include <stdlib.h>
#include <string.h>

enum { N = 8, N_SUBSETS = 1 << N };

static const double X[N] = {-2.1, -1.6, -1.2, 0.1, 0.4, 1.9, 2.3, 4};
static const double Y[N] = {0.3, -0.8, 0.5, 1.4, 1.1, -0.9, 0.2, 2};
static const double COUNTS[N] = {0, 1, 0, 2, 5, 7, 4, 12};
static const double FLAGS[2][N] = {{0, 0, 0, 1, 1, 1, 1, 0}, {0, 0, 1, 1, 1, 1, 0, 0}};

static struct model *build(struct trial *t, const char *family, const char *settings,
                           const char *text, enum plan_kind plan)
{
    struct table *table = table_new(N);
    table_set_numbers(table, "x", X);
    table_set_numbers(table, "y", Y);
    table_set_numbers(table, "c", COUNTS);
    table_set_numbers(table, "a", FLAGS[0]);
    table_set_numbers(table, "b", FLAGS[1]);
    struct model_request request = {.family = family,
                                    .kind = "mixture",
                                    .settings = text_split(t->arena, settings, ' '),
                                    .table = table,
                                    .plan = plan};
    t->subject = text_format(t->arena, "%s: %s", settings, text);
    bool parsed = parse_statements(t->arena, NULL, text, NULL, &request.statements, &t->status);
    request.n_own = request.statements.count;
    struct model *model = parsed ? model_new(t->arena, &request, &t->status) : NULL;
    table_free(table);
    return model;
}

/* The log marginal likelihoods of the rows in a set, worked out apart from the library. */

static double normal_rows(unsigned set, double sd)
{
    double n = 0, sum = 0, squares = 0, v = sd * sd;
    for (size_t i = 0; i < N; i++)
        if (set >> i & 1)
            n++, sum += X[i] - 1, squares += (X[i] - 1) * (X[i] - 1);
    return -n * log(sd * sqrt(2 * M_PI)) - log1p(n * 9 / v) / 2 -
           (squares - 9 * sum * sum / (v + 9 * n)) / (2 * v);
}

static double known_sd(unsigned set)
{
    return normal_rows(set, 0.8);
}

/* By the trapezoid rule in the log of the sd. */
static double integrate_sd(unsigned set, const char *name, double a, double b)
{
    double sum = 0;
    for (int i = -200; i < 120; i++) {
        double sd = exp(i * 0.05);
        sum += 0.05 * sd *
               exp(dist_log_density(dist_find(name), sd, (double[]){a, b}, NULL) +
                   normal_rows(set, sd));
    }
    return log(sum);
}

static double conjugate_sd(unsigned set)
{
    return integrate_sd(set, "sqrt_inv_gamma", 2, 1);
}

static double lognormal_sd(unsigned set)
{
    return integrate_sd(set, "lognormal", -0.5, 0.7);
}

/* The rows of x and y are jointly normal. */
static double known_covariance(unsigned set)
{
    const double within[2][2] = {{1, 0.3}, {0.3, 0.25}}, between[2] = {9, 1};
    double values[2 * N], covariance[4 * N * N], sum = 0;
    size_t m = 0;
    for (size_t i = 0; i < N; i++)
        if (set >> i & 1)
            values[m++] = X[i] - 1, values[m++] = Y[i];
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < m; j++)
            covariance[i * m + j] =
                (i / 2 == j / 2) * within[i % 2][j % 2] + (i % 2 == j % 2) * between[i % 2];
    matrix_cholesky(m, covariance);
    matrix_solve_lower(m, covariance, values);
    for (size_t i = 0; i < m; i++)
        sum -= LOG_SQRT_2PI + log(covariance[i * m + i]) + values[i] * values[i] / 2;
    return sum;
}

static double poisson_rows(unsigned set)
{
    double shape = 2, rate = 0.5, sum = shape * log(rate) - lgamma(shape);
    for (size_t i = 0; i < N; i++)
        if (set >> i & 1)
            shape += COUNTS[i], rate++, sum -= lgamma(COUNTS[i] + 1);
    return sum + lgamma(shape) - shape * log(rate);
}

static double bernoulli_rows(unsigned set)
{
    double sum = 0;
    for (size_t j = 0; j < 2; j++) {
        double shapes[] = {0.4, 0.6};
        for (size_t i = 0; i < N; i++) {
            if (set >> i & 1) {
                double total = shapes[0] + shapes[1];
                sum += log(shapes[!FLAGS[j][i]]++ / total);
            }
        }
    }
    return sum;
}

/* The prior probabilities of a partition into clusters of these sizes. */

static double urn_chance(size_t count, const int *sizes, double concentration, double discount)
{
    double chance = tgamma(concentration + 1) / tgamma(concentration + N);
    for (size_t k = 0; k < count; k++)
        chance *= (k ? concentration + discount * (double)k : 1) * tgamma(sizes[k] - discount) /
                  tgamma(1 - discount);
    return chance;
}

static double dp(size_t count, const int *sizes)
{
    return urn_chance(count, sizes, 0.7, 0);
}

static double py(size_t count, const int *sizes)
{
    return urn_chance(count, sizes, 0.7, 0.3);
}

static double three(size_t count, const int *sizes)
{
    return count > 3 ? 0 : urn_chance(count, sizes, 3 * 0.7, -0.7);
}

static double mfm(size_t count, const int *sizes)
{
    double chance = 0;
    for (int k = (int)count; k < 25; k++)
        chance += exp(-2) * pow(2, k - 1) / tgamma(k) * urn_chance(count, sizes, k * 0.7, -0.7);
    return chance;
}

/* With alpha uniform on (0, 4). */
static double vague_dp(size_t count, const int *sizes)
{
    double chance = 0;
    for (int i = 0; i < 50; i++)
        chance += urn_chance(count, sizes, (i + 0.5) * 4 / 50, 0) / 50;
    return chance;
}

#define MEANS "x; mu ~ normal(1, 3); "
#define KNOWN MEANS "sigma ~ constant(0.8); "
#define CONJUGATE MEANS "sigma ~ sqrt_inv_gamma(2, 1); "
#define LOGNORMAL MEANS "sigma ~ lognormal(-0.5, 0.7); "
#define PAIRED                                                                                     \
    "x + y; mu_x ~ normal(1, 3); mu_y ~ normal(0, 1); sigma_x ~ constant(1); "                     \
    "sigma_y ~ constant(0.5); cor ~ constant(0.6); "
#define POISSON "c; mu ~ gamma(2, 0.5); "
#define BERNOULLI "a + b; mu ~ beta(0.4, 0.6); "
#define ALPHA "alpha ~ constant(0.7)"

static const struct small_case {
    const char *family, *settings, *text;
    double (*log_marginal)(unsigned set);
    double (*chance)(size_t count, const int *sizes);
} small_cases[] = {
    {NULL, "process=dp", KNOWN ALPHA, known_sd, dp},
    {NULL, "process=py", KNOWN ALPHA "; discount ~ constant(0.3)", known_sd, py},
    {NULL, "process=mfm", KNOWN ALPHA "; n_extra ~ poisson(2)", known_sd, mfm},
    {NULL, "process=dp", CONJUGATE "alpha ~ uniform(0, 4)", conjugate_sd, vague_dp},
    {NULL, "process=dp", LOGNORMAL ALPHA, lognormal_sd, dp},
    {NULL, "process=dp", PAIRED ALPHA, known_covariance, dp},
    {"poisson", "process=dp", POISSON ALPHA, poisson_rows, dp},
    {"bernoulli", "process=dp", BERNOULLI ALPHA, bernoulli_rows, dp},
    {NULL, "components=3", LOGNORMAL ALPHA, lognormal_sd, three},
    {NULL, "components=3", PAIRED ALPHA, known_covariance, three},
    {"poisson", "components=3", POISSON ALPHA, poisson_rows, three},
    {"bernoulli", "components=3", BERNOULLI ALPHA, bernoulli_rows, three},
};

/* Indicators of each number of clusters, and then of each pair's being together. */
enum { N_EVENTS = N + N * (N - 1) / 2 };

static void add_events(const size_t *labels, size_t count, double weight, double *events)
{
    events[count - 1] += weight;
    events += N;
    for (size_t i = 0; i < N; i++)
        for (size_t j = i + 1; j < N; j++)
            *events++ += labels[i] == labels[j] ? weight : 0;
}

struct enumeration {
    const struct small_case *small;
    double log_marginals[N_SUBSETS], events[N_EVENTS], evidence;
    size_t labels[N];
};

static void visit_partitions(struct enumeration *e, size_t row, size_t count)
{
    for (size_t k = 0; row < N && k <= count; k++) {
        e->labels[row] = k;
        visit_partitions(e, row + 1, count + (k == count));
    }
    if (row < N)
        return;
    unsigned sets[N] = {0};
    int sizes[N] = {0};
    for (size_t i = 0; i < N; i++)
        sets[e->labels[i]] |= 1U << i, sizes[e->labels[i]]++;
    double weight = e->small->chance(count, sizes);
    for (size_t k = 0; k < count; k++)
        weight *= exp(e->log_marginals[sets[k]]);
    add_events(e->labels, count, weight, e->events);
    e->evidence += weight;
}

static struct enumeration enumerate(const struct small_case *small)
{
    struct enumeration e = {small, .evidence = 0};
    for (unsigned set = 1; set < N_SUBSETS; set++)
        e.log_marginals[set] = small->log_marginal(set);
    visit_partitions(&e, 0, 0);
    vector_scale(N_EVENTS, 1 / e.evidence, e.events);
    return e;
}

/* The error comes from the means of batches, with a floor for events too rare to have been seen. */
static void expect_chain_matches(struct trial *t, const struct model *model, const double *exact,
                                 void (*move)(struct partition *partition))
{
    enum { N_BATCHES = 40 };
    size_t length = effort(150), labels[N];
    struct partition *partition = partition_new(t->arena, mixture_of(model), &t->random);
    double batches[N_BATCHES][N_EVENTS] = {{0}}, column[N_BATCHES];
    partition_start(partition);
    for (size_t step = 0; step < N_BATCHES * length; step++) {
        move(partition);
        for (size_t i = 0; i < N; i++)
            labels[i] = partition->homes[i]->label;
        add_events(labels, partition->n_occupied, 1 / (double)length, batches[step / length]);
    }
    for (size_t event = 0; event < N_EVENTS; event++) {
        for (size_t b = 0; b < N_BATCHES; b++)
            column[b] = batches[b][event];
        EXPECT_NEAR(t, vector_mean(N_BATCHES, column), exact[event],
                    5 * sqrt(vector_variance(N_BATCHES, column) / N_BATCHES) +
                        0.5 / (double)length);
    }
}

/* Alone, so that the other moves cannot hide a fault. */
static void only_split_or_merge(struct partition *partition)
{
    for (int i = 0; i < 4; i++)
        partition_split_or_merge(partition);
    urn_update(&partition->urn, partition->n_occupied, partition->clusters, partition->random);
}

static void mostly_exchange(struct partition *partition)
{
    for (int i = 0; i < 8; i++)
        partition_exchange(partition);
    partition_sweep(partition);
}

static void samplers_match_enumeration(struct trial *t)
{
    for (const struct small_case *c = small_cases; c < small_cases + LENGTH(small_cases); c++) {
        const struct model *model = build(t, c->family, c->settings, c->text, PLAN_COLLAPSED);
        REQUIRE(t, model);
        struct enumeration exact = enumerate(c);
        expect_chain_matches(t, model, exact.events, partition_sweep);
        if (c->chance != three) /* whose full partitions are too seldom merged */
            expect_chain_matches(t, model, exact.events, only_split_or_merge);
        else
            expect_chain_matches(t, model, exact.events, mostly_exchange);
    }
}

static struct model_draws fit(struct trial *t, const struct model *model, size_t n_draws)
{
    struct sampler_options options = sampler_defaults();
    options.n_chains = options.threads = 1;
    options.n_draws = n_draws;
    struct model_draws draws = {.n_chains = 1, .n_draws = n_draws, .comments.arena = t->arena};
    EXPECT(t, model->methods->sample(model, t->arena, &options, &draws, &t->status));
    return draws;
}

static double fit_elbo(struct trial *t, const struct model *model)
{
    struct model_draws draws = fit(t, model, 1);
    const char *text = header_get(&draws.comments, "elbo");
    double elbo = NAN;
    return text && number_parse(text, &elbo) ? elbo : NAN;
}

static void evidence_matches_enumeration(struct trial *t)
{
    for (const struct small_case *c = small_cases; c < small_cases + LENGTH(small_cases); c++) {
        if (c->chance != three)
            continue;
        const struct model *model = build(t, c->family, c->settings, c->text, PLAN_COLLAPSED);
        struct sampler_options options = sampler_defaults();
        struct bridge found;
        options.n_chains = options.threads = 1;
        REQUIRE(t, model && model->methods->evidence(model, &options, &found, &t->status));
        EXPECT(t, found.error < 0.05);
        EXPECT_NEAR(t, found.log_mass, log(enumerate(c).evidence), 4 * found.error);
    }
}

/* With one component and a conjugate prior the variational family holds the posterior. */
static void elbo_bounds_the_evidence(struct trial *t)
{
    for (const struct small_case *c = small_cases; c < small_cases + LENGTH(small_cases); c++) {
        if (c->log_marginal == lognormal_sd || c->chance == py || c->chance == mfm)
            continue;
        const char *settings = text_format(t->arena, "%s method=cavi", c->settings);
        const struct model *model = build(t, c->family, settings, c->text, PLAN_COLLAPSED);
        REQUIRE(t, model);
        double gap = log(enumerate(c).evidence) - fit_elbo(t, model);
        EXPECT(t, gap > 0 && gap < 8);
        model = build(t, c->family, "components=1 method=cavi", c->text, PLAN_COLLAPSED);
        REQUIRE(t, model);
        gap = c->log_marginal(N_SUBSETS - 1) - fit_elbo(t, model);
        EXPECT(t, gap > -1e-5 && gap < (c->log_marginal == conjugate_sd ? 0.1 : 1e-5));
    }
}

static void pairs_match_enumeration(struct trial *t)
{
    for (const struct small_case *c = small_cases; c < small_cases + 3; c++) {
        const struct model *model = build(t, c->family, c->settings, c->text, PLAN_COLLAPSED);
        REQUIRE(t, model);
        struct model_draws draws = fit(t, model, 2000);
        struct enumeration exact = enumerate(c);
        struct report report = {.arena = t->arena};
        REQUIRE(t, mixture_report_pairs(&(struct mixture_fit){model, 2000, draws.rows, 1, 0},
                                        &report, &t->status));
        char *text = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&text, &size);
        report_write(&report, REPORT_CSV, out);
        fclose(out);
        struct strings lines = text_split(t->arena, text, '\n');
        free(text);
        for (size_t pair = 0; pair < N_EVENTS - N; pair++)
            EXPECT_NEAR(t, strtod(strrchr(lines.items[pair + 1], ',') + 1, NULL),
                        exact.events[N + pair], 0.03);
    }
}

/* For what no enumeration reaches: unknown covariance matrices, and priors on the urn. The data are
 * overwritten in place; the priors of the means make the samplers' units the data's. */
static void draw_state(void *context, struct random *random)
{
    struct partition *partition = context;
    const struct mixture *mixture = partition->mixture;
    struct cluster **clusters = partition->clusters;
    struct urn *urn = &partition->urn;
    *urn = urn_start(&mixture->urn, N, random);
    for (size_t k = 0; k <= partition->capacity; k++)
        cluster_clear(mixture, clusters[k]);
    clusters_propose(mixture, partition->capacity + 1, clusters, random);
    size_t n = 0;
    for (size_t i = 0; i < N; i++) {
        double opening = n ? urn_opening_given_k(urn, n) : 1, bonus = urn_bonus(urn);
        double u = random_uniform(random) * ((double)i + (double)n * bonus + opening);
        size_t k = 0;
        while (k < n && (u -= cluster_size(clusters[k]) + bonus) > 0)
            k++;
        partition->homes[i] = clusters[k];
        clusters[k]->cells[0]++;
        n += k == n;
    }
    partition->n_occupied = n;
    urn_draw_weights(urn, partition_count(partition), clusters, random);
}

static void draw_rows(void *context, struct random *random)
{
    struct partition *partition = context;
    const struct mixture *mixture = partition->mixture;
    for (size_t k = 0; k < partition->n_occupied; k++)
        cluster_clear(mixture, partition->clusters[k]);
    for (size_t i = 0; i < N; i++) {
        EACH_FACET(mixture)
            facet->methods->simulate(facet, partition->homes[i]->cells + facet->offset, random,
                                     (double *)mixture->data.x + facet->first * N + i, N);
        cluster_gather(mixture, partition->homes[i], points_part(mixture->data, i, 1), NULL);
    }
}

static void sweep_state(void *context, struct random *random)
{
    (void)random;
    partition_sweep(context);
}

static void measure_state(void *context, double *statistics)
{
    const struct partition *partition = context;
    const struct facet *facet = partition->mixture->facets;
    double values[9], d = (double)facet->d;
    facet->methods->write(facet, partition->homes[0]->cells, values, 1);
    double sd = values[facet->d], cor = d > 1 ? values[facet->stems.count - 1] : sd / (1 + sd);
    double score = (partition->mixture->data.x[0] - values[0]) / sd;
    double found[] = {(double)partition->n_occupied,
                      partition->homes[0] == partition->homes[1],
                      log(partition->urn.alpha) + partition->urn.discount +
                          (double)partition->urn.k,
                      values[0] * values[0],
                      log(sd),
                      log(sd) * log(sd),
                      cor * cor,
                      score * score};
    vector_copy(LENGTH(found), found, statistics);
}

static void sweeps_keep_the_joint_distribution(struct trial *t)
{
    static const char *const names[] = {"n_clusters",   "together", "the urn", "mu^2", "log sigma",
                                        "log(sigma)^2", "cor^2",    "score^2", NULL};
    static const char *const cases[][2] = {
        {"process=dp", "sigma ~ sqrt_inv_gamma(2, 0.5); alpha ~ gamma(2, 2)"},
        {"process=py covariance=shared", "sigma ~ sqrt_inv_gamma(2, 0.5); discount ~ beta(2, 2)"},
        {"process=mfm", "sigma ~ gamma(4, 8); cor ~ lkj(2); alpha ~ lognormal(0, 1)"},
        {"process=dp covariance=diagonal", "sigma ~ uniform(0.2, 1)"},
        {"components=3", "sigma ~ sqrt_inv_gamma(2, 0.5); alpha ~ gamma(2, 4)"},
        {"components=3 covariance=shared", "sigma ~ exponential(2); alpha ~ beta(2, 2)"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *text = text_format(t->arena, "x + y + c; mu ~ normal(0, 1); %s", cases[i][1]);
        const struct model *model = build(t, NULL, cases[i][0], text, PLAN_COLLAPSED);
        REQUIRE(t, model);
        geweke_expect(t, &(struct geweke){100, 10, names, draw_state, draw_rows, sweep_state,
                                          measure_state,
                                          partition_new(t->arena, mixture_of(model), &t->random)});
    }
}

/* The evidence is the prior mean of the likelihood. That checks the constants
 * of the inverse Wishart and of LKJ, and how rows are written and read. */
static void covariance_priors_are_normalised(struct trial *t)
{
    enum { N_DRAWS = 30000 };
    static const char *const priors[][2] = {
        {"components=1", "sigma ~ sqrt_inv_gamma(10, 10)"},
        {"components=1", "sigma ~ lognormal(0, 0.15); cor ~ lkj(8)"},
        {"components=2 covariance=shared", "sigma ~ sqrt_inv_gamma(10, 10)"}};
    for (size_t p = 0; p < LENGTH(priors); p++) {
        const char *text = text_format(
            t->arena, "(x / 2) + y + (c / 4 - 1); mu ~ normal(0.2, 0.3); alpha ~ gamma(2, 2); %s",
            priors[p][1]);
        const struct model *model = build(t, NULL, priors[p][0], text, PLAN_NONE);
        struct sampler_options options = sampler_defaults();
        struct bridge found;
        options.n_chains = options.threads = 1;
        REQUIRE(t, model && model->methods->evidence(model, &options, &found, &t->status));
        void *workspace = model->target.workspace_new(model->target.model, t->arena);
        double *row = arena_vector(t->arena, model->variables.count), logs[N];
        double *ratios = arena_vector(t->arena, N_DRAWS);
        for (size_t i = 0; i < N_DRAWS; i++) {
            model->methods->draw_prior(workspace, &t->random, row);
            model->methods->load(workspace, row, 0);
            model->methods->evaluate(workspace, QUANTITY_LOG_LIK, 0, N, NULL, logs);
            ratios[i] = exp(vector_sum(N, logs) - found.log_mass);
        }
        double error = hypot(sqrt(vector_variance(N_DRAWS, ratios) / N_DRAWS), found.error);
        EXPECT(t, error < 0.08);
        EXPECT_NEAR(t, vector_mean(N_DRAWS, ratios), 1, 4 * error);
    }
}

const struct test tests[] = {
    TEST(samplers_match_enumeration),
    TEST(evidence_matches_enumeration),
    TEST(elbo_bounds_the_evidence),
    TEST(pairs_match_enumeration),
    TEST(sweeps_keep_the_joint_distribution),
    TEST(covariance_priors_are_normalised),
    {0},
};
