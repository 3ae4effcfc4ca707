/* A formula and its written-out form are one model: they have the same density, with all its
 * constants, the same gradient, and the same likelihood for each row. */
#include "sides.h"

#include <string.h>

#define COEFFICIENTS "b_Intercept ~ normal(0.3, 1); b_x ~ student_t(4, 0, 0.7)"
#define ETA "(b_Intercept + b_x * x)"
#define SIGMA "; sigma ~ exponential(1)"
#define SD "; sd_g__Intercept ~ lognormal(0, 1)"
#define EFFECTS "; r_g__Intercept[g] ~ normal(0, sd_g__Intercept)"

#define TILT "(alpha * sqrt(2 / pi / (1 + alpha^2)))"
#define THRESHOLDS "; b_Intercept ~ normal(0, 2)"
#define CUT(k) "(b_Intercept[" #k "] - b_x * x)"
#define STEPS(cdf)                                                                                 \
    "c ~ categorical([" cdf CUT(1) ", " cdf "(-" CUT(1) ") * " cdf CUT(2) ", " cdf "(-" CUT(       \
        1) ") * " cdf "(-" CUT(2) ")]); b_Intercept[1:2] ~ normal(0, 2)"

#define COVARIANCE(a, b, r) "[[" a "^2, " r " * " a " * " b "], [" r " * " a " * " b ", " b "^2]]"

#define AT(time) " + err__[" #time "] * (t == " #time ")"
#define STEP(from, to) "; err__[" #to "] ~ normal(ar[1] * err__[" #from "], sderr)"

/* Priors that start so stand in the place of those of the coefficients. */
#define OWN " "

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
    {"gaussian", NULL, "y ~ x + (1 | g/h)",
     "y ~ normal(" ETA " + r_g__Intercept[g] + `r_g:h__Intercept`[g:h], sigma)" EFFECTS
     "; `r_g:h__Intercept`[g:h] ~ normal(0, `sd_g:h__Intercept`)",
     SIGMA SD "; `sd_g:h__Intercept` ~ gamma(2, 2)"},
    {"gaussian", NULL, "y ~ x + (1 + x | g); cor ~ lkj(1)",
     "y ~ normal(" ETA
     " + r_g__Intercept[g] + r_g__x[g] * x, sigma); cor_g__Intercept__x ~ uniform(-1, 1); "
     "(r_g__Intercept[g], r_g__x[g]) ~ multi_normal([0, 0], " COVARIANCE(
         "sd_g__Intercept", "sd_g__x", "cor_g__Intercept__x") ")",
     SIGMA SD "; sd_g__x ~ exponential(1)"},
    {"gaussian", NULL, "y ~ x + h", "y ~ normal(" ETA " + `b_h[q]` * (h == \"q\"), sigma)",
     SIGMA "; `b_h[q]` ~ normal(0, 1)"},
    {"zero_inflated_poisson", NULL, "k ~ x", "k ~ zero_inflated_poisson(exp" ETA ", zi)",
     "; zi ~ beta(2, 2)"},
    {"zero_inflated_negbinomial", NULL, "k ~ x; zi ~ 0 + s",
     "k ~ zero_inflated_negbinomial(exp" ETA ", shape, inv_logit(b_zi_s * s))",
     "; b_zi_s ~ normal(0, 1); shape ~ gamma(2, 1)"},
    {"zero_inflated_binomial", NULL, "k | trials(n) ~ x",
     "k ~ zero_inflated_binomial(n, inv_logit" ETA ", zi)", "; zi ~ beta(2, 2)"},
    {"hurdle_poisson", NULL, "k ~ x", "k ~ hurdle_poisson(exp" ETA ", hu)", "; hu ~ beta(2, 2)"},
    {"hurdle_negbinomial", NULL, "k ~ x", "k ~ hurdle_negbinomial(exp" ETA ", shape, hu)",
     "; hu ~ beta(2, 2); shape ~ gamma(2, 1)"},
    {"hurdle_lognormal", NULL, "k ~ x", "k ~ hurdle_lognormal(" ETA ", sigma, hu)",
     SIGMA "; hu ~ beta(2, 2)"},
    {"hurdle_gamma", NULL, "k ~ x", "k ~ hurdle_gamma(exp" ETA ", shape, hu)",
     "; hu ~ beta(2, 2); shape ~ gamma(2, 1)"},
    {"zero_inflated_beta", NULL, "p ~ x", "p ~ zero_inflated_beta(inv_logit" ETA ", phi, zi)",
     "; zi ~ beta(2, 2); phi ~ gamma(2, 1)"},
    {"skew_normal", NULL, "y ~ x",
     "y ~ skew_normal(" ETA " - sigma * " TILT " / sqrt(1 - " TILT "^2), sigma / sqrt(1 - " TILT
     "^2), alpha)",
     SIGMA "; alpha ~ normal(0, 2)"},
    {"asym_laplace", NULL, "y ~ x", "y ~ asym_laplace(" ETA ", sigma, quantile)",
     SIGMA "; quantile ~ beta(3, 3)"},
    {"shifted_lognormal", NULL, "y ~ x", "y ~ shifted_lognormal(" ETA ", sigma, ndt)",
     SIGMA "; ndt ~ uniform(0, 0.01)"},
    {"von_mises", "tan_half", "p ~ x", "p ~ von_mises(2 * atan" ETA ", kappa)",
     "; kappa ~ gamma(2, 1)"},
    {"sratio", NULL, "c ~ x" THRESHOLDS, STEPS("inv_logit"), OWN "b_x ~ normal(0, 1)"},
    {"cratio", "probit", "c ~ x" THRESHOLDS, STEPS("Phi"), OWN "b_x ~ normal(0, 1)"},
    {"acat", NULL, "c ~ x" THRESHOLDS,
     "c ~ categorical_logit([0, -" CUT(1) ", -" CUT(1) " - " CUT(
         2) "]); b_Intercept[1:2] ~ normal(0, 2)",
     OWN "b_x ~ normal(0, 1)"},
    {"gamma", NULL, "y | cens(z) + weights(w) ~ x",
     "y | cens(z) + weights(w) ~ gamma(shape, shape / exp" ETA ")", "; shape ~ gamma(2, 1)"},
    {"cumulative", NULL, "c ~ x; b_Intercept ~ normal(0, 2)",
     "c ~ ordered_logistic(b_x * x, b_Intercept); b_Intercept[1:2] ~ ordered(normal(0, 2))",
     OWN "b_x ~ normal(0, 1)"},
    {"cumulative", "probit", "c ~ x; b_Intercept ~ normal(0, 2)",
     "c ~ categorical([Phi(b_Intercept[1] - b_x * x), Phi(b_Intercept[2] - b_x * x) - "
     "Phi(b_Intercept[1] - b_x * x), Phi(b_x * x - b_Intercept[2])]); b_Intercept[1:2] ~ "
     "ordered(normal(0, 2))",
     OWN "b_x ~ normal(0, 1)"},
    {"categorical", NULL, "g ~ 0 + x", "g ~ categorical([1, exp(b_mub_x * x), exp(b_muc_x * x)])",
     OWN "(b_mub_x, b_muc_x) ~ normal(0, 1)"},
    {"categorical", NULL, "g ~ 0 + x",
     "g ~ categorical_logit([s, s + b_mub_x * x, s + b_muc_x * x])",
     OWN "(b_mub_x, b_muc_x) ~ normal(0, 1)"},
    {"multinomial", NULL, "cbind(k, z, c) ~ 0 + x",
     "(k, z, c) ~ multinomial([1, exp(b_muz_x * x), exp(b_muc_x * x)])",
     OWN "(b_muz_x, b_muc_x) ~ normal(0, 1)"},
    {"multinomial", NULL, "cbind(k, z, c) ~ 0 + x",
     "(k, z, c) ~ multinomial_logit([0, b_muz_x * x, b_muc_x * x])",
     OWN "(b_muz_x, b_muc_x) ~ normal(0, 1)"},
    {"gaussian", NULL, "mvbind(y, p) ~ 0 + x; rescor ~ lkj(1)",
     "(y, p) ~ multi_normal([b_y_x * x, b_p_x * x], " COVARIANCE(
         "sigma_y", "sigma_p", "rescor__y__p") "); rescor__y__p ~ uniform(-1, 1)",
     OWN "(b_y_x, b_p_x) ~ normal(0, 1); (sigma_y, sigma_p) ~ gamma(2, 2)"},

    /* The basis of gp() is on [-2.55, 2.85], and that of s() is put in the place of %s. */
    {"gaussian", NULL, "y ~ x + gp(x, k = 2, c = 2)",
     "y ~ normal(" ETA " + (`gp(x)__`[1] * sin(pi * (x + 2.55) / 5.4) + `gp(x)__`[2] * sin(2 * pi "
     "* (x + 2.55) / 5.4)) / sqrt(2.7), sigma); "
     "`gp(x)__`[1:2] ~ normal(0, `sdgp_gp(x)` * sqrt(sqrt(2 * pi) * `lscale_gp(x)` * "
     "exp(-(`lscale_gp(x)` * [1, 2] * pi / 5.4)^2 / 2)))",
     SIGMA "; (`sdgp_gp(x)`, `lscale_gp(x)`) ~ lognormal(0, 0.3)"},
    {"gaussian", NULL, "y ~ x + s(s, k = 4)",
     "y ~ normal(" ETA
     " + `b_s(s)` * (s - mean(s)) + %s, sigma); `s(s)__`[1:2] ~ normal(0, `sds_s(s)`)",
     SIGMA "; `b_s(s)` ~ normal(0, 1); `sds_s(s)` ~ gamma(2, 2)"},
    {"poisson", NULL, "k ~ x + rw(c)",
     "k ~ poisson(exp(" ETA
     " + `rw(c)__`[1] * (c == 1) + `rw(c)__`[2] * (c == 2) + `rw(c)__`[3] * (c == 3))); "
     "`rw(c)__`[1] ~ normal(0, `sd_rw(c)`); `rw(c)__`[2] ~ normal(`rw(c)__`[1], `sd_rw(c)`); "
     "`rw(c)__`[3] ~ normal(`rw(c)__`[2], `sd_rw(c)`)",
     "; `sd_rw(c)` ~ gamma(2, 2)"},
    {"poisson", NULL, "k ~ x + ar(t, 1)",
     "k ~ poisson(exp(" ETA AT(1) AT(2) AT(3) AT(4) AT(5)
         AT(6) ")); err__[1] ~ normal(0, sderr / sqrt(1 - ar[1]^2))" STEP(1, 2) STEP(2, 3)
             STEP(3, 4) STEP(4, 5) STEP(5, 6),
     "; ar[1] ~ uniform(-1, 1); sderr ~ gamma(2, 2)"},
    {"gaussian", NULL, "y ~ x + ar(t, 1)",
     "y ~ normal(" ETA " + (t > 1) * ar[1] * (y_before - b_Intercept - b_x * x_before), sigma / "
     "sqrt(1 - (t == 1) * ar[1]^2))",
     SIGMA "; ar[1] ~ uniform(-1, 1)"},
    {"gaussian", NULL, "y ~ 0 + x + s; b ~ horseshoe(3, 0.5, 3)",
     "y ~ normal(b_x * x + b_s * s, sigma); hs_global ~ student_t(3, 0, 0.5) T[0, ]; hs_slab ~ "
     "inv_gamma(2, 2); hs_local__[1:2] ~ student_t(3, 0, 1) T[0, ]; "
     "(b_x, b_s) ~ normal(0, 1 / sqrt(1 / (hs_global * sigma * hs_local__)^2 + 1 / (4 * hs_slab)))",
     OWN "sigma ~ exponential(1)"},
    {"gaussian", NULL, "y ~ 0 + x + s; b ~ r2d2(0.5, 6, 2)",
     "y ~ normal(b_x * x + b_s * s, sigma); r2d2_R2 ~ beta(3, 3); r2d2_weight__[1:2] ~ gamma(2, "
     "1); "
     "(b_x, b_s) ~ normal(0, sigma * sqrt(r2d2_R2 / (1 - r2d2_R2) * r2d2_weight__ / "
     "sum(r2d2_weight__)))",
     OWN "sigma ~ exponential(1)"},
};

/* The same likelihoods from their definitions, which cannot be scored by rows. */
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
    {"zero_one_inflated_beta", NULL, "ifelse(k > 1, p, z) ~ x",
     "target += ifelse(k > 1, log1p(-zoi) + beta_lpdf(p, phi * inv_logit" ETA
     ", phi * inv_logit(-" ETA ")), log(zoi) + bernoulli_lpmf(z, coi))",
     "; (zoi, coi) ~ beta(2, 2); phi ~ gamma(2, 1)"},
    {"dirichlet", NULL, "cbind(p, 1 - p) ~ 0 + x",
     "target += beta_lpdf(p, phi * inv_logit(-`b_mu1-p_x` * x), phi * inv_logit(`b_mu1-p_x` * x))",
     OWN "`b_mu1-p_x` ~ normal(0, 1); phi ~ gamma(2, 1)"},
    {"gaussian", NULL, "y | cens(z) ~ x",
     "target += ifelse(z, normal_lccdf(y, " ETA ", sigma), normal_lpdf(y, " ETA ", sigma))", SIGMA},
    {"poisson", NULL, "k | weights(s) ~ x", "target += s * poisson_lpmf(k, exp" ETA ")", ""},
};

static struct side build(struct trial *t, const struct twin *twin, bool written,
                         enum plan_kind plan, const struct header *stored);

/* The formula's last term, with its columns as lists. t/unit/test-basis.c has their truth. */
static const char *spell_basis(struct trial *t, const struct twin *twin)
{
    const struct graph *graph = build(t, twin, false, PLAN_PLAIN, NULL).model->plan->graph;
    const struct term *term = &graph->terms[graph->n_terms - 1];
    struct strings products = {0};
    for (size_t e = 0; e < term->width; e++) {
        struct strings cells = {0};
        for (size_t row = 0; row < graph->n_rows; row++)
            strings_add(t->arena, &cells, text_format(t->arena, "%.17g", term->columns[e][row]));
        strings_add(t->arena, &products,
                    text_format(t->arena, "`s(s)__`[%zu] * [%s]", e + 1,
                                strings_join(t->arena, &cells, ", ", SIZE_MAX)));
    }
    return strings_join(t->arena, &products, " + ", SIZE_MAX);
}

static struct side build(struct trial *t, const struct twin *twin, bool written,
                         enum plan_kind plan, const struct header *stored)
{
    struct model_request request = {.family = written ? NULL : twin->family,
                                    .link = written ? NULL : twin->link,
                                    .plan = plan,
                                    .stored = stored};
    const char *text = written ? twin->written : twin->formula, *mark = strchr(text, '%');
    if (mark)
        text = text_format(t->arena, "%.*s%s%s", (int)(mark - text), text, spell_basis(t, twin),
                           mark + 2);
    text = text_format(t->arena, "%s; %s%s", text,
                       text_starts(twin->priors, OWN) ? "" : COEFFICIENTS, twin->priors);
    return side_new(t, text, request);
}

static void check_targets(struct trial *t, const struct twin *twin)
{
    t->subject = twin->written;
    struct side formula = build(t, twin, false, PLAN_PLAIN, NULL);
    REQUIRE(t, formula.model);
    for (enum plan_kind plan = PLAN_WHITENED; plan <= PLAN_PLAIN; plan++) {
        struct side written = build(t, twin, true, plan, NULL);
        REQUIRE(t, written.model &&
                       formula.model->target.dimension == written.model->target.dimension);
        expect_same_target(t, formula, written);
        expect_same_target(t, written, formula);
    }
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
            scorer.model->methods->evaluate(scorer.workspace, QUANTITY_LOG_LIK_PAST, 0, N_ROWS,
                                            NULL, log_lik[written]);
        }
        for (size_t i = 0; i < N_ROWS; i++)
            EXPECT_NEAR(t, log_lik[0][i], log_lik[1][i], 1e-9);
    }
}

static bool has_twin(const struct family *family)
{
    for (const struct twin *twin = twins; twin < twins + LENGTH(twins); twin++)
        if (text_equal(twin->family, family->name) || strstr(twin->written, family->name))
            return true;
    for (const struct twin *twin = twins_by_terms; twin < twins_by_terms + LENGTH(twins_by_terms);
         twin++)
        if (text_equal(twin->family, family->name))
            return true;
    return text_equal(family->name, "cox"); /* whose definition is in test-family.c */
}

static void every_family_has_a_twin(struct trial *t)
{
    for (const struct family *const *family = family_table; *family; family++) {
        t->subject = (*family)->name;
        EXPECT(t, has_twin(*family));
    }
}

const struct test tests[] = {TEST(twins_have_one_density_and_gradient),
                             TEST(twins_score_rows_alike),
                             TEST(every_family_has_a_twin),
                             {0}};
