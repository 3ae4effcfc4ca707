/* What must hold for every family, link and addition. */
#include "expect.h"

#include "base/text.h"
#include "dist/family/family.h"
#include "num/vector.h"

#include <string.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

enum { N = 21, K = 3, MOST_OPERANDS = 12 };

/* A likelihood with data simulated from its own operands. */
struct example {
    struct likelihood l;
    size_t n_operands;
    struct operand operands[MOST_OPERANDS];
    double values[MOST_OPERANDS][N], partials[MOST_OPERANDS][N];
    double y[K * N], trials[N], se[N], weights[N], codes[N], ends[N], lower[N], upper[N];
};

static const double knots[] = {-2.5, -1.5, -1, 0.2};

#define EACH_FAMILY(f) for (const struct family *const *(f) = family_table; *(f); (f)++)

static double typical_value(struct trial *t, const struct family_parameter *parameter, size_t index)
{
    static const double factor[] = {1, 0.6, 0.8, -0.48, 0.6, 0.64};
    double u = random_uniform(&t->random);
    switch (parameter->support) {
    case SUPPORT_POSITIVE:
        return (text_equal(parameter->name, "nu") ? 8
                : parameter->is_floor             ? 0.05
                : parameter->response_scale       ? 0.4
                                                  : 2) *
               (1 + u);
    case SUPPORT_UNIT:
        return 0.25 + 0.4 * u;
    case SUPPORT_SLOPES:
        return 0.8 + 0.5 * (index % 2) + 0.1 * index;
    case SUPPORT_THRESHOLDS:
        return 0.7 - 0.4 * index;
    case SUPPORT_ORDERED:
        return 0.2 + index;
    case SUPPORT_CHOLESKY:
        return factor[index];
    default:
        return 0.5 + u / 2;
    }
}

/* The parameters in `per_row`, as bits, get predictors. With `alike`, all rows get the same one. */
static void set_operands(struct trial *t, struct example *e, unsigned per_row, bool alike)
{
    const struct family *family = e->l.family;
    for (size_t p = 0; p < family->n_parameters; p++)
        for (size_t k = 0; k < likelihood_parameter_size(&e->l, p); k++) {
            size_t j = e->n_operands++;
            bool varies = per_row >> p & 1 && family->parameters[p].support <= SUPPORT_UNIT;
            e->operands[j] = (struct operand){e->values[j], varies, e->partials[j]};
            for (size_t i = 0; i < N; i++) {
                double value = typical_value(t, &family->parameters[p], k);
                e->values[j][i] = alike && i ? e->values[j][0]
                                  : varies   ? link_apply(likelihood_link(&e->l, p), value)
                                             : value;
            }
        }
}

static void censor(struct example *e)
{
    bool discrete = family_is_discrete(e->l.family);
    for (size_t i = 0; i < N; i++) {
        e->codes[i] = (double)(i % 4) - 1;
        e->ends[i] = e->y[i] + (discrete ? 2 : 0.1);
        if (discrete && e->codes[i] > 0 && e->y[i] >= 5)
            e->y[i] = 4;
        if (!discrete && e->codes[i] > 0 && e->y[i] == 1)
            e->y[i] = 0.5, e->ends[i] = 1;
    }
    e->l.censoring = e->codes;
    e->l.censored_upper = e->ends;
}

static struct example *example_new(struct trial *t, const struct family *family, enum link link,
                                   unsigned additions, unsigned per_row, bool alike)
{
    struct example *e = NEW(t->arena, struct example, 1);
    bool discrete = family_is_discrete(family);
    t->subject = text_format(t->arena, "%s, %s, additions %u, predictors %u", family->name,
                             link_name(link), additions, per_row);
    for (size_t i = 0; i < N; i++) {
        size_t kind = alike ? additions % 3 : i;
        e->trials[i] = 7 + kind % 3;
        e->se[i] = 0.3 + 0.1 * (kind % 4);
        e->weights[i] = 0.7 * (i % 5);
        e->lower[i] = kind % 3 == 0 ? -INFINITY : discrete ? 1 : 0.2;
        e->upper[i] = kind % 4 == 1 ? INFINITY : discrete ? 5 : 0.9;
    }
    e->l = (struct likelihood){
        .family = family,
        .link = link,
        .n_rows = N,
        .n_categories = K,
        .n_knots = family->parameters[1].size == SIZE_KNOTS ? LENGTH(knots) : 0,
        .knots = knots,
        .trials = (family->needs | family->allows) & ADDITION_TRIALS ? e->trials : NULL,
        .weights = additions & ADDITION_WEIGHTS ? e->weights : NULL,
        .se = additions & ADDITION_SE ? e->se : NULL,
        .se_with_sigma = per_row != 1,
        .lower = additions & ADDITION_TRUNC ? e->lower : NULL,
        .upper = additions & ADDITION_TRUNC ? e->upper : NULL};
    set_operands(t, e, per_row, alike);
    EXPECT(t, likelihood_prepare(t->arena, &e->l, &t->status));
    likelihood_simulate(&e->l, 0, N, e->operands, &t->random, e->y);
    e->l.y = e->y;
    if (additions & ADDITION_CENS)
        censor(e);
    expect_at(t, likelihood_prepare(t->arena, &e->l, &t->status), __FILE__, __LINE__, "%s",
              t->status.message);
    return e;
}

static bool takes(const struct family *family, unsigned additions)
{
    return !(additions & (ADDITION_TRIALS | ~family->allows));
}

/* Call `check` for every family with every set of additions, under its default link. */
static void each_model(struct trial *t, unsigned additions, bool alike,
                       void (*check)(struct trial *, struct example *))
{
    EACH_FAMILY(f)
    for (unsigned chosen = 0; chosen <= additions; chosen++)
        if (takes(*f, chosen) && !(chosen & ~additions))
            check(t, example_new(t, *f, (*f)->parameters[0].link, chosen,
                                 1 + 2 * random_below(&t->random, 4), alike));
}

enum { ALL_ADDITIONS = ADDITION_SE | ADDITION_WEIGHTS | ADDITION_CENS | ADDITION_TRUNC };

/* Each operand is moved in a random direction, which tests all its partials at once. */
static void check_partials(struct trial *t, struct example *e)
{
    const double h = 1e-6;
    double pointwise[N], sum = likelihood_evaluate(&e->l, 0, N, e->operands, pointwise);
    EXPECT_NEAR(t, sum,
                e->l.weights ? vector_dot(N, pointwise, e->weights) : vector_sum(N, pointwise),
                1e-11);
    for (size_t j = 0; j < e->n_operands; j++) {
        size_t count = e->operands[j].per_row ? N : 1;
        double direction[N];
        random_normals(&t->random, count, direction);
        EXPECT_NEAR(t, likelihood_evaluate(&e->l, 0, N, e->operands, NULL), sum, 1e-11);
        double slope = vector_dot(count, direction, e->partials[j]);
        vector_axpy(count, h, direction, e->values[j]);
        double rise = likelihood_evaluate(&e->l, 0, N, e->operands, pointwise);
        vector_axpy(count, -2 * h, direction, e->values[j]);
        rise -= likelihood_evaluate(&e->l, 0, N, e->operands, pointwise);
        vector_axpy(count, h, direction, e->values[j]);
        EXPECT_NEAR(t, slope, rise / (2 * h), 1e-6 * (1 + fabs(slope)));
    }
}

static void partials_match_differences(struct trial *t)
{
    EACH_FAMILY(f)
    for (enum link link = 0; link < N_LINKS; link++)
        for (unsigned additions = 0; (*f)->links >> link & 1 && additions <= ALL_ADDITIONS;
             additions++)
            for (unsigned per_row = 0; takes(*f, additions) && per_row < 1U << (*f)->n_parameters;
                 per_row++)
                check_partials(t, example_new(t, *f, link, additions, per_row, false));
}

static double with_zeros(double y, double mass, double chance, double at_zero)
{
    return log(chance * (y == 0) +
               (1 - chance) * (at_zero > 0 && y == 0 ? 0 : mass / (1 - at_zero)));
}

static double multi_normal_reference(const double *y, const double *v)
{
    /* The correlations of typical_value's factor, and the inverse by cofactors. */
    double r = 0.6, s = -0.48, u = 0.192, z[K],
           determinant = 1 + 2 * r * s * u - r * r - s * s - u * u;
    for (size_t k = 0; k < K; k++)
        z[k] = (y[k * N] - v[k]) / v[K + k];
    double form =
        (1 - u * u) * z[0] * z[0] + (1 - s * s) * z[1] * z[1] + (1 - r * r) * z[2] * z[2] +
        2 * ((s * u - r) * z[0] * z[1] + (r * u - s) * z[0] * z[2] + (r * s - u) * z[1] * z[2]);
    return -form / determinant / 2 - log(sqrt(determinant) * v[3] * v[4] * v[5]) -
           K * M_LN_SQRT_2PI;
}

static double skew_reference(double y, const double *v)
{
    double delta = v[2] / hypot(1, v[2]), omega = v[1] / sqrt(1 - 2 * delta * delta / M_PI);
    double z = (y - v[0]) / omega + delta * sqrt(2 / M_PI);
    return log(2 / omega * dnorm(z, 0, 1, false) * pnorm(v[2] * z, 0, 1, true, false));
}

/* The slope of the log cumulative hazard runs straight from knot to knot. */
static double cox_reference(double y, const double *v)
{
    double u = log(y), level = 0, slope = u < knots[0] ? v[1] : v[LENGTH(knots)];
    for (size_t k = 0; k + 1 < LENGTH(knots); k++) {
        double from = knots[k], to = fmin(fmax(u, from), knots[k + 1]), width = knots[k + 1] - from;
        double reached = v[k + 1] + (v[k + 2] - v[k + 1]) * (to - from) / width;
        level += (to - from) * (v[k + 1] + reached) / 2 - (k ? 0 : width * (v[1] + v[2]) / 2);
        slope = u >= from && u == to ? reached : slope;
    }
    level += slope * (u - fmin(fmax(u, knots[0]), knots[LENGTH(knots) - 1]));
    return log(v[0] * slope / y) + level - v[0] * exp(level);
}

/* From the chances of stopping at the first two categories. */
static double sequential_reference(double y, double first, double second)
{
    return log(y == 1 ? first : (1 - first) * (y == 2 ? second : 1 - second));
}

static double adjacent_reference(double y, double first, double second)
{
    double weights[K] = {first * second, (1 - first) * second, (1 - first) * (1 - second)};
    return log(weights[(size_t)y - 1] / vector_sum(K, weights));
}

static double dirichlet_reference(const double *y, const double *v)
{
    double total = 1 + exp(v[0]) + exp(v[1]), sum = lgamma(v[2]);
    for (size_t k = 0; k < K; k++) {
        double shape = v[2] * (k ? exp(v[k - 1]) : 1) / total;
        sum += (shape - 1) * log(y[k * N]) - lgamma(shape);
    }
    return sum;
}

/* One row's log likelihood from brms's definitions, given its natural parameters v. */
static double reference(const struct example *e, size_t i, const double *v)
{
    double y = e->y[i], n = e->trials[i], total = 1 + exp(v[0]) + exp(v[1]);
    enum link link = e->l.link;
    double a = v[0] * v[1], b = (1 - v[0]) * v[1];
#define CASE(wanted, value)                                                                        \
    if (text_equal(e->l.family->name, wanted))                                                     \
    return value
    CASE("gaussian",
         dnorm(y, v[0], e->l.se ? hypot(e->se[i], e->l.se_with_sigma ? v[1] : 0) : v[1], true));
    CASE("student", dt((y - v[0]) / v[1], v[2], true) - log(v[1]));
    CASE("lognormal", dlnorm(y, v[0], v[1], true));
    CASE("gamma", dgamma(y, v[1], v[0] / v[1], true));
    CASE("exponential", dexp(y, v[0], true));
    CASE("weibull", dweibull(y, v[1], v[0] / tgamma(1 + 1 / v[1]), true));
    CASE("beta", dbeta(y, a, b, true));
    CASE("bernoulli", dbinom(y, 1, v[0], true));
    CASE("binomial", dbinom(y, n, v[0], true));
    CASE("beta_binomial", lchoose(n, y) + lbeta(y + a, n - y + b) - lbeta(a, b));
    CASE("poisson", dpois(y, v[0], true));
    CASE("negbinomial", dnbinom_mu(y, v[1], v[0], true));
    CASE("zero_inflated_poisson", with_zeros(y, dpois(y, v[0], false), v[1], 0));
    CASE("zero_inflated_negbinomial", with_zeros(y, dnbinom_mu(y, v[1], v[0], false), v[2], 0));
    CASE("zero_inflated_binomial", with_zeros(y, dbinom(y, n, v[0], false), v[1], 0));
    CASE("hurdle_poisson", with_zeros(y, dpois(y, v[0], false), v[1], exp(-v[0])));
    CASE("hurdle_negbinomial",
         with_zeros(y, dnbinom_mu(y, v[1], v[0], false), v[2], dnbinom_mu(0, v[1], v[0], false)));
    CASE("categorical", (y == 1 ? 0 : v[(size_t)y - 2]) - log(total));
    CASE("multinomial",
         dbinom(y, n, 1 / total, true) + dbinom(e->y[N + i], n - y, exp(v[0]) / (total - 1), true));
    CASE("cumulative", log((y == K ? 1 : link_invert(e->l.link, v[(size_t)y] - v[0])) -
                           (y == 1 ? 0 : link_invert(e->l.link, v[(size_t)y - 1] - v[0]))));
    CASE("skew_normal", skew_reference(y, v));
    CASE("asym_laplace", log(v[2] * (1 - v[2]) / v[1]) - (y - v[0]) / v[1] * (v[2] - (y < v[0])));
    CASE("von_mises", v[1] * cos(y - v[0]) - log(2 * M_PI * bessel_i(v[1], 0, 1)));
    CASE("shifted_lognormal", dlnorm(y - v[2], v[0], v[1], true));
    CASE("cox", cox_reference(y, v));
    CASE("hurdle_lognormal", y == 0 ? log(v[2]) : log1p(-v[2]) + dlnorm(y, v[0], v[1], true));
    CASE("hurdle_gamma", y == 0 ? log(v[2]) : log1p(-v[2]) + dgamma(y, v[1], v[0] / v[1], true));
    CASE("zero_inflated_beta", y == 0 ? log(v[2]) : log1p(-v[2]) + dbeta(y, a, b, true));
    CASE("zero_one_inflated_beta", y == 0 || y == 1 ? log(v[2] * (y == 1 ? v[3] : 1 - v[3]))
                                                    : log1p(-v[2]) + dbeta(y, a, b, true));
    CASE("dirichlet", dirichlet_reference(e->y + i, v));
    CASE("sratio",
         sequential_reference(y, link_invert(link, v[1] - v[0]), link_invert(link, v[2] - v[0])));
    CASE("cratio", sequential_reference(y, 1 - link_invert(link, v[0] - v[1]),
                                        1 - link_invert(link, v[0] - v[2])));
    CASE("acat", adjacent_reference(y, 1 - link_invert(link, v[0] - v[1]),
                                    1 - link_invert(link, v[0] - v[2])));
    CASE("multi_normal", multi_normal_reference(e->y + i, v));
    return NAN;
}

/* Rows are taken one at a time, so that first_row is tested too. */
static void check_reference(struct trial *t, struct example *e)
{
    enum response response = e->l.family->response;
    bool categories = response >= RESPONSE_CATEGORY && response <= RESPONSE_SHARES;
    for (size_t i = 0; i < N; i++) {
        struct operand row[MOST_OPERANDS];
        double natural[MOST_OPERANDS] = {0};
        for (size_t p = 0, j = 0; p < e->l.family->n_parameters; p++)
            for (size_t k = 0; k < likelihood_parameter_size(&e->l, p); k++, j++) {
                bool per_row = e->operands[j].per_row;
                row[j] = (struct operand){e->values[j] + (per_row ? i : 0), per_row, NULL};
                natural[j] = link_invert(per_row && (p || !categories) ? likelihood_link(&e->l, p)
                                                                       : LINK_IDENTITY,
                                         *row[j].values);
            }
        EXPECT_NEAR(t, likelihood_evaluate(&e->l, i, 1, row, NULL), reference(e, i, natural),
                    1e-12);
    }
}

static void likelihoods_match_definitions(struct trial *t)
{
    EACH_FAMILY(f)
    for (enum link link = 0; link < N_LINKS; link++)
        for (unsigned per_row = 0; (*f)->links >> link & 1 && per_row < 1U << (*f)->n_parameters;
             per_row++)
            check_reference(t, example_new(t, *f, link, 0, per_row, false));
    for (unsigned per_row = 0; per_row < 4; per_row++)
        check_reference(
            t, example_new(t, family_table[0], LINK_IDENTITY, ADDITION_SE, per_row, false));
}

/* The likelihood of each row is the step or the slope of the CDF, or what censoring leaves of it.
 */
static void check_cdf(struct trial *t, struct example *e)
{
    if (!family_has_cdf(e->l.family))
        return;
    bool discrete = family_is_discrete(e->l.family);
    double pointwise[N], before[N], at[N], after[N], at_end[N];
    bool is_mass[N];
    for (size_t i = 0; i < N; i++) {
        double h = 1e-5 * fmin(fabs(e->y[i]), fabs(1 - e->y[i]));
        is_mass[i] = discrete || h == 0;
        before[i] = discrete ? e->y[i] - 1 : nextafter(e->y[i] - h, -INFINITY);
        after[i] = e->y[i] + (discrete ? 0 : h);
    }
    double cdf_before[N], cdf_after[N];
    likelihood_evaluate(&e->l, 0, N, e->operands, pointwise);
    likelihood_cdf(&e->l, 0, N, e->operands, before, cdf_before);
    likelihood_cdf(&e->l, 0, N, e->operands, after, cdf_after);
    likelihood_cdf(&e->l, 0, N, e->operands, e->y, at);
    likelihood_cdf(&e->l, 0, N, e->operands, e->ends, at_end);
    for (size_t i = 0; i < N; i++) {
        double wants[] = {at[i],
                          (cdf_after[i] - cdf_before[i]) / (is_mass[i] ? 1 : after[i] - before[i]),
                          1 - at[i], at_end[i] - at[i]};
        double want = wants[(int)e->codes[i] + 1];
        EXPECT_NEAR(t, exp(pointwise[i]), want, discrete ? 1e-12 : 1e-6 * (1 + want));
    }
}

static void likelihoods_match_cdfs(struct trial *t)
{
    each_model(t, ALL_ADDITIONS, false, check_cdf);
}

/* The rows are alike, so their simulations pool. */
static void check_simulation(struct trial *t, struct example *e)
{
    enum { ROUNDS = 200, DRAWS = ROUNDS * N };
    size_t n_means = likelihood_n_means(&e->l);
    bool labels = n_means > likelihood_n_columns(&e->l);
    double means[K * N], drawn[K * N], *columns = arena_vector(t->arena, (size_t)K * DRAWS),
                                       below = 0, cdf[N];
    likelihood_mean(&e->l, 0, N, e->operands, means);
    for (size_t round = 0; round < ROUNDS; round++) {
        likelihood_simulate(&e->l, 0, N, e->operands, &t->random, drawn);
        for (size_t i = 0; i < N; i++) {
            below += drawn[i] <= e->y[0];
            for (size_t k = 0; k < n_means; k++)
                columns[k * DRAWS + round * N + i] = labels ? drawn[i] == k + 1.0
                                                     : e->l.family->response == RESPONSE_ANGLE
                                                         ? *means + sin(drawn[i] - *means)
                                                         : drawn[k * N + i];
        }
    }
    for (size_t k = 0; k < n_means; k++) {
        const double *column = columns + k * DRAWS;
        EXPECT_NEAR(t, vector_mean(DRAWS, column), means[k * N],
                    4.5 * sqrt(vector_variance(DRAWS, column) / DRAWS));
    }
    if (family_has_cdf(e->l.family)) {
        likelihood_cdf(&e->l, 0, N, e->operands, e->y, cdf);
        EXPECT_NEAR(t, below / DRAWS, cdf[0], 4.5 * sqrt(cdf[0] * (1 - cdf[0]) / DRAWS) + 1e-12);
    }
}

/* The score has mean 0 under the distribution that the likelihood describes. */
static void check_score(struct trial *t, struct example *e)
{
    enum { ROUNDS = 100 };
    double scores[MOST_OPERANDS][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        likelihood_simulate(&e->l, 0, N, e->operands, &t->random, e->y);
        REQUIRE(t, likelihood_prepare(t->arena, &e->l, &t->status));
        likelihood_evaluate(&e->l, 0, N, e->operands, NULL);
        for (size_t j = 0; j < e->n_operands; j++)
            scores[j][round] = vector_sum(e->operands[j].per_row ? N : 1, e->partials[j]);
    }
    for (size_t j = 0; j < e->n_operands; j++)
        EXPECT_NEAR(t, vector_mean(ROUNDS, scores[j]), 0,
                    4.5 * sqrt(vector_variance(ROUNDS, scores[j]) / ROUNDS) + 1e-12);
}

static void simulations_match_the_model(struct trial *t)
{
    each_model(t, ADDITION_SE | ADDITION_TRUNC, true, check_simulation);
    each_model(t, ADDITION_SE | ADDITION_TRUNC, false, check_score);
}

static void check_merge(struct trial *t, struct example *e)
{
    double keys[N][K + LIKELIHOOD_KEY_EXTRA], want[MOST_OPERANDS];
    size_t groups[N], n_groups = 0;
    for (size_t i = 0; i < N; i++) {
        size_t length = likelihood_merge_key(&e->l, i, keys[n_groups]), group = 0;
        while (memcmp(keys[group], keys[n_groups], length * sizeof(double)) != 0)
            group++;
        groups[i] = group;
        n_groups += group == n_groups;
    }
    double sum = likelihood_evaluate(&e->l, 0, N, e->operands, NULL);
    for (size_t j = 0; j < e->n_operands; j++)
        want[j] = vector_sum(e->operands[j].per_row ? N : 1, e->partials[j]);
    struct likelihood merged = likelihood_merge(t->arena, &e->l, groups, n_groups);
    for (int pointwise = 0; pointwise < 2; pointwise++) {
        double rows[N],
            got = likelihood_evaluate(&merged, 0, n_groups, e->operands, pointwise ? rows : NULL);
        EXPECT_NEAR(t, merged.constant + got, sum, 1e-10);
        for (size_t j = 0; j < e->n_operands; j++)
            EXPECT_NEAR(t, vector_sum(e->operands[j].per_row ? n_groups : 1, e->partials[j]),
                        want[j], 1e-8);
    }
}

static void merging_changes_nothing(struct trial *t)
{
    each_model(t, ALL_ADDITIONS, true, check_merge);
    check_merge(t, example_new(t, family_lookup("binomial", &t->status), LINK_CLOGLOG,
                               ADDITION_WEIGHTS, 1, true));
}

/* Guesses are a place to start from, even if every response is the same. */
static void check_guess(struct trial *t, struct example *e)
{
    for (int constant = 0; constant < 2; constant++) {
        struct guess guesses[MOST_OPERANDS];
        for (size_t k = 0; constant && k < likelihood_n_columns(&e->l); k++)
            vector_fill(N, e->l.family->response == RESPONSE_COUNT ? 0 : e->y[k * N], e->y + k * N);
        e->l.trials = e->l.family->needs ? e->trials : NULL;
        REQUIRE(t, likelihood_prepare(t->arena, &e->l, &t->status));
        likelihood_guess(&e->l, guesses);
        for (size_t j = 0; j < e->n_operands; j++) {
            EXPECT(t, isfinite(guesses[j].scale) && guesses[j].scale > 0);
            vector_fill(N, guesses[j].location, e->values[j]);
        }
        EXPECT(t, isfinite(likelihood_evaluate(&e->l, 0, N, e->operands, NULL)));
    }
}

static void guesses_are_possible(struct trial *t)
{
    EACH_FAMILY(f)
    for (enum link link = 0; link < N_LINKS; link++)
        if ((*f)->links >> link & 1)
            check_guess(t, example_new(t, *f, link, link % 2 ? ADDITION_WEIGHTS : 0, ~0U, false));
}

/* However far out a sampler strays, it must find no spurious peak; and it must have a gradient
 * wherever the likelihood is large enough for its log to hold a fraction. */
static void check_far_out(struct trial *t, struct example *e)
{
    static const double far[] = {-1e9, -800, -300, -45, 45, 300, 800, 1e9};
    double ceiling = family_is_discrete(e->l.family) ? 1e-9 : 1e3;
    for (size_t j = 0; j < e->n_operands; j++)
        for (size_t f = 0; e->operands[j].per_row && f < LENGTH(far); f++) {
            double kept[N], pointwise[N];
            vector_copy(N, e->values[j], kept);
            vector_fill(N, far[f], e->values[j]);
            double sum = likelihood_evaluate(&e->l, 0, N, e->operands, NULL);
            likelihood_evaluate(&e->l, 0, N, e->operands, pointwise);
            bool sound = sum < ceiling;
            for (size_t i = 0; i < N; i++)
                sound &= pointwise[i] < ceiling &&
                         (fabs(far[f]) > 50 || pointwise[i] < -1e15 || isfinite(e->partials[j][i]));
            expect_at(t, sound, __FILE__, __LINE__, "operand %zu at %g gives %g", j, far[f], sum);
            vector_copy(N, kept, e->values[j]);
        }
}

static void extreme_predictors_are_safe(struct trial *t)
{
    EACH_FAMILY(f)
    for (enum link link = 0; link < N_LINKS; link++)
        for (unsigned additions = 0; (*f)->links >> link & 1 && additions <= ADDITION_CENS;
             additions += ADDITION_CENS)
            if (takes(*f, additions))
                check_far_out(t, example_new(t, *f, link, additions, ~0U, false));
}

const struct test tests[] = {
    TEST(partials_match_differences),  TEST(likelihoods_match_definitions),
    TEST(likelihoods_match_cdfs),      TEST(simulations_match_the_model),
    TEST(merging_changes_nothing),     TEST(guesses_are_possible),
    TEST(extreme_predictors_are_safe), {0},
};
