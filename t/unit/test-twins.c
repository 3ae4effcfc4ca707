/* A formula and its written-out form are one model: they have the same density, with all its
 * constants, the same gradient, and the same likelihood for each row. */
#include "expect.h"

#include "base/simd.h"
#include "model/request.h"
#include "num/linalg.h"
#include "num/vector.h"

#define COEFFICIENTS "b_Intercept ~ normal(0.3, 1); b_x ~ student_t(4, 0, 0.7)"
#define ETA "(b_Intercept + b_x * x)"
#define SIGMA "; sigma ~ exponential(1)"
#define SD "; sd_g__Intercept ~ lognormal(0, 1)"
#define EFFECTS "; r_g__Intercept[g] ~ normal(0, sd_g__Intercept)"

static const char *const columns[] = {"x=-1.2,0.4,0.9,-0.3,1.5,0.1",
                                      "s=0.5,1,2,1.5,0.7,1.1",
                                      "g=a,b,c,a,b,c",
                                      "n=5,4,6,3,7,4",
                                      "y=0.7,2.1,0.2,1.3,3.4,0.9",
                                      "k=0,2,5,1,3,0",
                                      "p=0.2,0.5,0.9,0.3,0.6,0.1",
                                      "z=0,1,1,0,1,0",
                                      "c=1,3,2,1,3,2"};

static const struct twin {
    const char *family, *link, *formula, *written;
    const char *priors; /* of both, beside those of the coefficients */
} twins[] = {
    {"gaussian", NULL, "y ~ x", "y ~ normal(" ETA ", sigma)", SIGMA},
    {"gaussian", "log", "y ~ x", "y ~ normal(exp" ETA ", sigma)", SIGMA},
    {"student", NULL, "y ~ x", "y ~ student_t(nu, " ETA ", sigma)", SIGMA "; nu ~ gamma(2, 0.1)"},
    {"lognormal", NULL, "y ~ x", "y ~ lognormal(" ETA ", sigma)", SIGMA},
    {"gamma", NULL, "y ~ x", "y ~ gamma(shape, shape / exp" ETA ")", "; shape ~ gamma(2, 1)"},
    {"weibull", NULL, "y ~ x", "y ~ weibull(shape, exp(" ETA " - lgamma(1 + 1 / shape)))",
     "; shape ~ gamma(2, 1)"},
    {"exponential", NULL, "y ~ x", "y ~ exponential(exp(-" ETA "))", ""},
    {"beta", NULL, "p ~ x", "p ~ beta(phi * inv_logit" ETA ", phi * inv_logit(-" ETA "))",
     "; phi ~ gamma(2, 1)"},
    {"bernoulli", NULL, "z ~ x", "z ~ bernoulli(inv_logit" ETA ")", ""},
    {"bernoulli", "cloglog", "z ~ x", "z ~ bernoulli(-expm1(-exp" ETA "))", ""},
    {"binomial", "probit", "k | trials(n) ~ x", "k ~ binomial(n, Phi" ETA ")", ""},
    {"beta_binomial", NULL, "k | trials(n) ~ x",
     "k ~ beta_binomial(n, phi * inv_logit" ETA ", phi * inv_logit(-" ETA "))",
     "; phi ~ gamma(2, 1)"},
    {"poisson", NULL, "k ~ x + offset(log(s))", "k ~ poisson(s * exp" ETA ")", ""},
    {"negbinomial", NULL, "k ~ x", "k ~ neg_binomial_2(exp" ETA ", shape)",
     "; shape ~ gamma(2, 1)"},

    {"gaussian", NULL, "y | se(s) ~ x", "y ~ normal(" ETA ", s)", ""},
    {"poisson", NULL, "k | trunc(ub = 6) ~ x", "k ~ poisson(exp" ETA ") T[, 6]", ""},
    {"gaussian", NULL, "y ~ x; sigma ~ 0 + s", "y ~ normal(" ETA ", exp(b_sigma_s * s))",
     "; b_sigma_s ~ normal(0, 1)"},
    {"gaussian", NULL, "y ~ x + x:s", "y ~ normal(" ETA " + `b_x:s` * x * s, sigma)",
     SIGMA "; `b_x:s` ~ normal(0, 1)"},
    {"gaussian", NULL, "y ~ x + (1 | g)", "y ~ normal(" ETA " + r_g__Intercept[g], sigma)" EFFECTS,
     SIGMA SD},
    {"poisson", NULL, "k ~ x + (1 + x || g)",
     "k ~ poisson(exp(" ETA " + r_g__Intercept[g] + r_g__x[g] * x))" EFFECTS
     "; r_g__x[g] ~ normal(0, sd_g__x)",
     SD "; sd_g__x ~ exponential(1)"},
    {"bernoulli", NULL, "z ~ x + (1 | g) + (1 | c)",
     "z ~ bernoulli(inv_logit(" ETA " + r_g__Intercept[g] + r_c__Intercept[c]))" EFFECTS
     "; r_c__Intercept[c] ~ normal(0, sd_c__Intercept)",
     SD "; sd_c__Intercept ~ exponential(1)"},
};

/* Models whose likelihood has no written-out distribution, and is a term of the target instead. */
#define ZERO_INFLATED(lpmf) "target += log((k == 0) * zi + (1 - zi) * exp(" lpmf "))"
#define HURDLE(name, arguments)                                                                    \
    "target += ifelse(k == 0, log(hu), log1p(-hu) + " name "_lpmf(k, " arguments ") - " name       \
    "_lccdf(0, " arguments "))"

static const struct twin twins_by_terms[] = {
    {"zero_inflated_poisson", NULL, "k ~ x", ZERO_INFLATED("poisson_lpmf(k, exp" ETA ")"),
     "; zi ~ beta(2, 2)"},
    {"zero_inflated_negbinomial", NULL, "k ~ x",
     ZERO_INFLATED("neg_binomial_2_lpmf(k, exp" ETA ", shape)"),
     "; zi ~ beta(2, 2); shape ~ gamma(2, 1)"},
    {"zero_inflated_binomial", NULL, "k | trials(n) ~ x",
     ZERO_INFLATED("binomial_lpmf(k, n, inv_logit" ETA ")"), "; zi ~ beta(2, 2)"},
    {"hurdle_poisson", NULL, "k ~ x", HURDLE("poisson", "exp" ETA), "; hu ~ beta(2, 2)"},
    {"hurdle_negbinomial", NULL, "k ~ x", HURDLE("neg_binomial_2", "exp" ETA ", shape"),
     "; hu ~ beta(2, 2); shape ~ gamma(2, 1)"},
    {"gaussian", NULL, "y | cens(z) ~ x",
     "target += ifelse(z, normal_lccdf(y, " ETA ", sigma), normal_lpdf(y, " ETA ", sigma))", SIGMA},
    {"poisson", NULL, "k | weights(s) ~ x", "target += s * poisson_lpmf(k, exp" ETA ")", ""},
};

struct side {
    const struct model *model;
    void *workspace;
};

static struct side build(struct trial *t, const struct twin *twin, bool written,
                         enum purpose purpose, const struct header *stored)
{
    struct model_request request = {.family = written ? NULL : twin->family,
                                    .link = written ? NULL : twin->link,
                                    .purpose = purpose,
                                    .stored = stored};
    const char *text = text_format(t->arena, "%s; " COEFFICIENTS "%s",
                                   written ? twin->written : twin->formula, twin->priors);
    struct table *table = table_from_values(
        &(struct strings){LENGTH(columns), (const char **)columns}, NULL, &t->status);
    request.table = table;
    bool parsed = parse_statements(t->arena, NULL, text, NULL, &request.statements, &t->status);
    request.n_own = request.statements.count;
    const struct model *model = parsed ? model_new(t->arena, &request, &t->status) : NULL;
    table_free(table);
    return (struct side){model,
                         model ? model->target.workspace_new(model->target.model, t->arena) : NULL};
}

/* The other side's row for a point of one side. */
static const double *row_across(struct trial *t, struct side from, const double *x, struct side to)
{
    const struct strings *names = &to.model->variables;
    double *own = NEW(t->arena, double, from.model->variables.count),
           *row = NEW(t->arena, double, names->count);
    from.model->methods->complete(from.workspace, x, &t->random, own);
    for (size_t v = 0; v < names->count; v++) {
        ptrdiff_t found = strings_find(&from.model->variables, names->items[v]);
        row[v] = found < 0 ? NAN : own[found];
    }
    return row;
}

static double *point_across(struct trial *t, struct side from, const double *x, struct side to)
{
    double *point = arena_vector(t->arena, to.model->target.dimension);
    to.model->methods->locate(to.workspace, row_across(t, from, x, to), point, &t->status);
    return point;
}

/* The other side's log density, in this side's coordinates. */
static double density_across(struct trial *t, struct side from, const double *x, struct side to)
{
    const double step = 1e-4;
    size_t d = from.model->target.dimension;
    double *slopes = arena_vector(t->arena, d * d), *square = arena_vector(t->arena, d * d);
    for (size_t i = 0; i < 2 * d; i++) {
        double *moved = COPY(t->arena, double, x, d), sign = i % 2 ? 1 : -1;
        moved[i / 2] += sign * step;
        vector_axpy(d, sign / (2 * step), point_across(t, from, moved, to), slopes + i / 2 * d);
    }
    matrix_multiply_transposed(d, d, d, slopes, slopes, square);
    double sum = matrix_cholesky(d, square) ? 0 : NAN;
    for (size_t i = 0; i < d; i++)
        sum += log(square[i * d + i]);
    return sum + to.model->target.log_density(to.workspace, point_across(t, from, x, to), slopes);
}

static double *near_centre(struct trial *t, const struct target *target)
{
    double *x = arena_vector(t->arena, target->dimension);
    target_scatter(target, 0.5, &t->random, x);
    return x;
}

static void expect_same_target(struct trial *t, struct side from, struct side to)
{
    const double step = 1e-3;
    const struct target *target = &from.model->target;
    size_t d = target->dimension;
    double *x = near_centre(t, target), *gradient = arena_vector(t->arena, d);
    EXPECT_NEAR(t, target->log_density(from.workspace, x, gradient), density_across(t, from, x, to),
                1e-6);
    for (size_t i = 0; i < d; i++) {
        x[i] += step;
        double above = density_across(t, from, x, to);
        x[i] -= 2 * step;
        EXPECT_NEAR(t, gradient[i], (above - density_across(t, from, x, to)) / (2 * step),
                    1e-4 * (1 + fabs(gradient[i])));
        x[i] += step;
    }
}

static void check_targets(struct trial *t, const struct twin *twin)
{
    t->subject = twin->written;
    struct side formula = build(t, twin, false, PURPOSE_PLAIN_POSTERIOR, NULL);
    struct side written = build(t, twin, true, PURPOSE_PLAIN_POSTERIOR, NULL);
    REQUIRE(t, formula.model && written.model &&
                   formula.model->target.dimension == written.model->target.dimension);
    expect_same_target(t, formula, written);
    expect_same_target(t, written, formula);
}

static void twins_have_one_density_and_gradient(struct trial *t)
{
    for (size_t i = 0; i < LENGTH(twins); i++)
        check_targets(t, &twins[i]);
    for (size_t i = 0; i < LENGTH(twins_by_terms); i++)
        check_targets(t, &twins_by_terms[i]);
}

static void twins_score_rows_alike(struct trial *t)
{
    enum { N_ROWS = 6 };
    for (const struct twin *twin = twins; twin < twins + LENGTH(twins); twin++) {
        t->subject = twin->written;
        struct side first = build(t, twin, false, PURPOSE_PLAIN_POSTERIOR, NULL);
        REQUIRE(t, first.model);
        const double *x = near_centre(t, &first.model->target);
        double log_lik[2][BLOCK];
        for (int written = 0; written < 2; written++) {
            struct side fit = build(t, twin, written, PURPOSE_PLAIN_POSTERIOR, NULL);
            REQUIRE(t, fit.model);
            struct side scorer = build(t, twin, written, PURPOSE_SCORE, &fit.model->description);
            REQUIRE(t, scorer.model);
            scorer.model->methods->load(scorer.workspace, row_across(t, first, x, scorer), 0);
            scorer.model->methods->evaluate(scorer.workspace, QUANTITY_LOG_LIK, 0, N_ROWS, NULL,
                                            log_lik[written]);
        }
        for (size_t i = 0; i < N_ROWS; i++)
            EXPECT_NEAR(t, log_lik[0][i], log_lik[1][i], 1e-9);
    }
}

const struct test tests[] = {
    TEST(twins_have_one_density_and_gradient), TEST(twins_score_rows_alike), {0}};
