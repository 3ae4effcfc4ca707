/* Integrals that rest on far tails or on narrow stretches, against closed forms. */
#include "dists.h"

#include "bdarisk/risk.h"
#include "calc/breaks.h"

/* The law of total variance, over the two sides of a quantile. */
static void check_halves(struct trial *t, const struct example *e, double p)
{
    const struct dist *dist = dist_find(t->subject = e->name);
    struct moments whole = dist_moments(dist, e->a), sum = {0};
    if (!isfinite(whole.variance))
        return;
    double cut = dist_quantile(dist, log(p), e->a, TAIL_LOWER);
    const struct interval halves[] = {{-INFINITY, cut}, {cut + dist->discrete, INFINITY}};
    for (size_t i = 0; i < LENGTH(halves); i++) {
        double mass = exp(dist_log_mass(dist, halves[i], e->a, NULL));
        if (!(mass > 0))
            continue;
        double gap = dist_truncated_mean(dist, halves[i], e->a) - whole.mean;
        sum.mean += mass * gap;
        sum.variance += mass * (dist_truncated_variance(dist, halves[i], e->a) + gap * gap);
    }
    EXPECT_NEAR(t, sum.mean, 0, 1e-7 * sqrt(whole.variance));
    EXPECT_NEAR(t, sum.variance, whole.variance, 1e-6 * whole.variance);
}

static void truncated_moments_add_up_to_the_whole(struct trial *t)
{
    static const struct example heavy[] = {
        {"student_t", {2.001, 3, 2}, true}, {"student_t", {2.3, 0, 1}, true},
        {"pareto", {1, 2.01}, true},        {"inv_gamma", {2.05, 1}, true},
        {"lognormal", {0, 8}, true},        {"sqrt_inv_gamma", {1.02, 1}, true},
        {"weibull", {0.05, 1}, true},       {"inv_chi_square", {4.1}, true}};
    for (int tenths = 1; tenths < 10; tenths += 4) {
        for (size_t i = 0; i < LENGTH(examples); i++)
            if (!examples[i].extreme)
                check_halves(t, &examples[i], tenths / 10.0);
        for (size_t i = 0; i < LENGTH(heavy); i++)
            check_halves(t, &heavy[i], tenths / 10.0);
    }
}

static void a_far_bound_gives_a_cauchy_its_moments(struct trial *t)
{
    const struct dist *cauchy = dist_find("cauchy");
    const double standard[DIST_ARGUMENTS] = {0, 1};
    for (int digits = 1; digits < 40; digits += 6) {
        struct interval range = {0, pow(10, digits)};
        double mean = log1p(range.upper * range.upper) / 2 / atan(range.upper);
        double variance = range.upper / atan(range.upper) - 1 - mean * mean;
        EXPECT_NEAR(t, dist_truncated_mean(cauchy, range, standard) / mean, 1, 1e-8);
        EXPECT_NEAR(t, dist_truncated_variance(cauchy, range, standard) / variance, 1, 1e-8);
    }
}

static void steep_and_narrow_losses_have_their_risks(struct trial *t)
{
    const double density_at_1 = exp(-0.5) / sqrt(2 * M_PI);
    const struct {
        enum risk_model model;
        double n, theta; /* NaN for the Bayes risk */
        const char *loss, *rule;
        double risk;
    } cases[] = {
        {RISK_NORMAL, 1, 0, "exp(20 * (a - theta))", "mle", exp(200)},
        {RISK_NORMAL, 1, NAN, "exp(12 * (theta - a))", "mle", exp(72)},
        {RISK_NORMAL, 1, 0, "exp(0.49 * (a - theta)^2)", "mle", sqrt(50)},
        {RISK_NORMAL, 1, 0, "exp(0.5 * (a - theta)^2)", "mle", INFINITY},
        {RISK_NORMAL, 1, 0, "squared", "exp(6 * x)", exp(72)},
        {RISK_NORMAL, 1, 0, "a - theta > 15", "mle", erfc(15 * M_SQRT1_2) / 2},
        {RISK_NORMAL, 1, 0, "1e5 * (abs(a - theta - 1) < 1e-5)", "mle", 2 * density_at_1},
        {RISK_NORMAL, 1, NAN, "1e5 * (abs(a - theta - 1) < 1e-5)", "mle", 2 * density_at_1},
        {RISK_POISSON, 1, 2, "exp(3 * (a - theta))", "mle", exp(2 * (exp(3) - 4))},
        {RISK_POISSON, 1, 3, "squared", "3^k", exp(24) - 6 * exp(6) + 9},
        {RISK_POISSON, 1, NAN, "exp(a - theta)", "mle", 1 / (3 - M_E)},
        {RISK_BINOMIAL, 400, 0.3, "exp(400 * (theta - a))", "mle",
         exp(120) * pow(0.7 + 0.3 / M_E, 400)},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct problem problem = {cases[i].model, .n = cases[i].n, .sd = 1, .dim = 1};
        double theta = cases[i].theta, at = isnan(theta) ? 1 : theta;
        struct rule rule;
        REQUIRE(t,
                problem_prepare(t->arena, &problem, NULL, t->subject = cases[i].loss, &t->status) &&
                    rule_new(t->arena, &problem, cases[i].rule, (struct interval){at, at},
                             isnan(theta), &rule, &t->status));
        double risk = isnan(theta) ? rule_bayes_risk(&rule) : rule_risk(&rule, theta);
        EXPECT_NEAR(t, risk == cases[i].risk ? 1 : risk / cases[i].risk, 1, 1e-7);
    }
}

static void a_narrow_stretch_is_found_however_it_is_written(struct trial *t)
{
    static const char *const texts[] = {
        "abs(x - c) < 1e-6", "(x - c)^2 < 1e-12", "x * x - 2 * c * x + c * c < 1e-12",
        "ifelse(x < c - 1e-6 | x > c + 1e-6, 0, 1)", "round((x - c) / 2e-6) == 0"};
    const double centre = 0.3, grid[] = {-2, -1, 0, 1, 2};
    struct strings names = text_split(t->arena, "x,c", ',');
    for (size_t i = 0; i < LENGTH(texts); i++) {
        size_t count, n_ends = 0;
        const struct break_point *found =
            breaks_find(breaks_new(t->arena, &names, t->subject = texts[i]),
                        (const double *[]){NULL, &centre}, LENGTH(grid), grid, &count);
        for (size_t k = 0; k < count; k++)
            if (found[k].kind == BREAK_SWITCH)
                EXPECT_NEAR(t, found[k].x, centre + (n_ends++ ? 1e-6 : -1e-6), 1e-10);
        EXPECT(t, n_ends == 2);
    }
}

const struct test tests[] = {
    TEST(truncated_moments_add_up_to_the_whole),
    TEST(a_far_bound_gives_a_cauchy_its_moments),
    TEST(steep_and_narrow_losses_have_their_risks),
    TEST(a_narrow_stretch_is_found_however_it_is_written),
    {0},
};
