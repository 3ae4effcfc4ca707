/* A formula and its written-out form are one model: they have the same density, with all its
 * constants, the same gradient, and the same likelihood for each row. */
#include "sides.h"

#define COEFFICIENTS "b_Intercept ~ normal(0.3, 1); b_x ~ student_t(4, 0, 0.7)"
#define ETA "(b_Intercept + b_x * x)"
#define SIGMA "; sigma ~ exponential(1)"
#define SD "; sd_g__Intercept ~ lognormal(0, 1)"
#define EFFECTS "; r_g__Intercept[g] ~ normal(0, sd_g__Intercept)"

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

static struct side build(struct trial *t, const struct twin *twin, bool written,
                         enum plan_kind plan, const struct header *stored)
{
    struct model_request request = {.family = written ? NULL : twin->family,
                                    .link = written ? NULL : twin->link,
                                    .plan = plan,
                                    .stored = stored};
    const char *text = text_format(t->arena, "%s; " COEFFICIENTS "%s",
                                   written ? twin->written : twin->formula, twin->priors);
    return side_new(t, text, request);
}

static void check_targets(struct trial *t, const struct twin *twin)
{
    t->subject = twin->written;
    struct side formula = build(t, twin, false, PLAN_PLAIN, NULL);
    struct side written = build(t, twin, true, PLAN_PLAIN, NULL);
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
        struct side first = build(t, twin, false, PLAN_PLAIN, NULL);
        REQUIRE(t, first.model);
        const double *x = scattered_point(t, &first.model->target);
        double log_lik[2][BLOCK];
        for (int written = 0; written < 2; written++) {
            struct side fit = build(t, twin, written, PLAN_PLAIN, NULL);
            REQUIRE(t, fit.model);
            struct side scorer = build(t, twin, written, PLAN_NONE, &fit.model->description);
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
