/* Coverage against brute force: every interval from scratch, and plain sums of libRmath's masses.
 */
#include "expect.h"

#include "bdacover/parts.h"
#include "dist/entry.h"
#include "num/scalar.h"

static const struct example {
    enum cover_model model;
    const char *methods;
} examples[] = {
    {COVER_BINOMIAL, "wald;wilson;agresti-coull;clopper-pearson;mid-p;jeffreys;uniform;beta(0,0);"
                     "beta(2.3,7);pinned-jeffreys;hpd-jeffreys;hpd-beta(0.2,3)"},
    {COVER_POISSON, "wald;score;garwood;mid-p;jeffreys;gamma(2,1);pinned-uniform;hpd-jeffreys"},
};

typedef void method_check(struct trial *t, const struct coverage_study *study,
                          const struct method *method);

static void check_methods(struct trial *t, struct coverage_study study, const char *list,
                          method_check *check)
{
    struct strings names = text_split(t->arena, list, ';');
    for (size_t i = 0; i < names.count; i++) {
        struct method method;
        t->subject = text_format(t->arena, "model %d, %s, n = %g, level %g, side %d", study.model,
                                 names.items[i], study.n, study.level, study.side);
        bool known = cover_method(t->arena, &study, names.items[i], &method, &t->status);
        if (EXPECT(t, known == (study.side == SIDE_BOTH || !text_starts(method.name, "hpd"))) &&
            known)
            check(t, &study, &method);
    }
}

static void check_examples(struct trial *t, double n, double level, enum cover_side side,
                           method_check *check)
{
    for (size_t i = 0; i < LENGTH(examples); i++)
        check_methods(t, (struct coverage_study){examples[i].model, n, NAN, NAN, level, side},
                      examples[i].methods, check);
}

static double mass(const struct coverage_study *study, double k, double theta)
{
    return study->model == COVER_POISSON ? dpois(k, study->n * theta, false)
                                         : dbinom(k, study->n, theta, false);
}

static double at_most(const struct coverage_study *study, double k, double theta)
{
    return study->model == COVER_POISSON ? ppois(k, study->n * theta, true, false)
                                         : pbinom(k, study->n, theta, true, false);
}

static double posterior(const struct coverage_study *study, const struct method *method, double k,
                        double x, bool density)
{
    double a = k + method->prior[0], b = study->n + method->prior[1];
    if (study->model == COVER_POISSON)
        return density ? dgamma(x, a, 1 / b, false) : pgamma(x, a, 1 / b, true, false);
    return density ? dbeta(x, a, b - k, false) : pbeta(x, a, b - k, true, false);
}

static void check_definition(struct trial *t, const struct coverage_study *study,
                             const struct method *method, double k, struct interval x)
{
    double tail = (1 - study->level) / 2, within = 1e-8 * tail + 1e-13, z = qnorm(tail, 0, 1, 0, 0);
    double share = method->kind == METHOD_MID_P ? 0.5 : 1, c = study->model == COVER_BINOMIAL;
    if (method->kind == METHOD_EXACT || method->kind == METHOD_MID_P) {
        EXPECT_NEAR(t, 1 - at_most(study, k, x.lower) + share * mass(study, k, x.lower), tail,
                    within);
        EXPECT_NEAR(t, at_most(study, k - 1, x.upper) + share * mass(study, k, x.upper), tail,
                    within);
    } else if (method->kind == METHOD_SCORE) {
        EXPECT_NEAR(t, k - study->n * x.lower, z * sqrt(study->n * x.lower * (1 - c * x.lower)),
                    1e-7);
        EXPECT_NEAR(t, study->n * x.upper - k, z * sqrt(study->n * x.upper * (1 - c * x.upper)),
                    1e-7);
    } else if (method->kind >= METHOD_CENTRAL) {
        double below = posterior(study, method, k, x.lower, false);
        EXPECT_NEAR(t, posterior(study, method, k, x.upper, false) - below, study->level, within);
        if (method->kind != METHOD_HPD)
            EXPECT_NEAR(t, below, tail, within);
        else
            EXPECT_NEAR(t,
                        posterior(study, method, k, x.lower, true) /
                            posterior(study, method, k, x.upper, true),
                        1, 1e-7);
    }
}

static void check_limits(struct trial *t, const struct coverage_study *study,
                         const struct method *method)
{
    size_t count = (size_t)study->n + 1;
    struct interval *limits = NEW(t->arena, struct interval, count);
    single_limits(study, method, (struct window){0, count}, limits);
    bool rising = true;
    for (size_t k = 1; k < count; k++)
        rising &= limits[k].lower >= limits[k - 1].lower && limits[k].upper >= limits[k - 1].upper;
    EXPECT(t, rising);
    for (size_t k = 0; k < count; k += 1 + k / 3) {
        struct interval alone = cover_interval(study, method, (double[]){k});
        EXPECT_NEAR(t, limits[k].lower, alone.lower, 1e-9 * alone.upper);
        EXPECT_NEAR(t, limits[k].upper, alone.upper, 1e-9 * alone.upper);
        if (k > 0 && k + 2 < count)
            check_definition(t, study, method, k, limits[k]);
    }
}

static void limits_meet_their_definitions(struct trial *t)
{
    check_examples(t, 7, 0.5, SIDE_BOTH, check_limits);
    check_examples(t, 300, 0.999999, SIDE_BOTH, check_limits);
    check_examples(t, 20000, 0.95, SIDE_BOTH, check_limits);
}

struct brute {
    const struct coverage_study *study;
    size_t count;
    struct interval *limits;
    size_t k;
};

static double brute_coverage(const struct brute *brute, double theta)
{
    double total = 0;
    for (size_t k = 0; k < brute->count; k++)
        if (brute->limits[k].lower <= theta && theta <= brute->limits[k].upper)
            total += mass(brute->study, k, theta);
    return total;
}

static double mass_of_k(double theta, void *context)
{
    const struct brute *brute = context;
    return mass(brute->study, brute->k, theta);
}

static double mean_mass(struct brute *brute, struct interval range, double lower, double upper)
{
    double cuts[] = {fmax(lower, range.lower), fmin(upper, range.upper)};
    return scalar_integral((struct scalar_function){mass_of_k, brute}, 2, cuts) /
           (range.upper - range.lower);
}

static void check_range(struct trial *t, struct brute *brute, const struct method *method,
                        struct interval range)
{
    const double hair = 1e-10;
    struct cover_summary got =
        cover_summarise(brute->study, method, &(struct region){.range = range});
    struct points grid = points_spaced(t->arena, range, 200);
    const struct coverage *curve = cover_at(t->arena, brute->study, method, grid);
    double least = 1, mean = 0, width = 0, worst_error = 0;
    for (size_t i = 0; i < grid.count; i++) {
        double coverage = brute_coverage(brute, grid.values[i]);
        least = fmin(least, coverage);
        worst_error = fmax(worst_error, fabs(curve[i].coverage - coverage));
    }
    for (brute->k = 0; brute->k < brute->count; brute->k++) {
        struct interval x = brute->limits[brute->k];
        double sides[] = {x.lower * (1 - hair), x.upper * (1 + hair) + 1e-30};
        for (size_t i = 0; i < LENGTH(sides); i++)
            if (sides[i] > range.lower && sides[i] < range.upper)
                least = fmin(least, brute_coverage(brute, sides[i]));
        mean += mean_mass(brute, range, x.lower, x.upper);
        width += mean_mass(brute, range, 0, INFINITY) * (x.upper - x.lower);
    }
    EXPECT_NEAR(t, worst_error, 0, 1e-12);
    EXPECT_NEAR(t, got.min_coverage, least, 1e-8);
    EXPECT_NEAR(t, got.mean_coverage, mean, 1e-9);
    EXPECT(t, got.mean_width == width || fabs(got.mean_width - width) < 1e-9);
    double left = fmax(range.lower, got.min_at * (1 - hair));
    double right = fmin(range.upper, got.min_at * (1 + hair) + 1e-30);
    EXPECT_NEAR(t, fmin(brute_coverage(brute, left), brute_coverage(brute, right)), least, 1e-8);
}

static void check_summary(struct trial *t, const struct coverage_study *study,
                          const struct method *method)
{
    size_t count = study->model == COVER_POISSON ? 30 + 2 * (size_t)study->n : (size_t)study->n + 1;
    struct brute brute = {study, count, .limits = NEW(t->arena, struct interval, count)};
    for (size_t k = 0; k < count; k++)
        brute.limits[k] = cover_interval(study, method, (double[]){k});
    check_range(t, &brute, method, (struct interval){0, 1});
    check_range(t, &brute, method, (struct interval){0.13, 0.71});
}

static void summaries_match_brute_force(struct trial *t)
{
    check_examples(t, 1, 0.95, SIDE_BOTH, check_summary);
    check_examples(t, 6, 0.2, SIDE_BOTH, check_summary);
    check_examples(t, 11, 0.9, SIDE_LOWER, check_summary);
    check_examples(t, 12, 0.99, SIDE_UPPER, check_summary);
    check_examples(t, 41, 0.95, SIDE_BOTH, check_summary);
}

/* A credible interval covers with its level, on average over its own prior. */
static void uniform_intervals_average_their_level(struct trial *t)
{
    for (size_t n = 1; n <= 100000; n *= 10)
        for (enum cover_side side = SIDE_BOTH; side <= SIDE_UPPER; side++) {
            struct coverage_study study = {COVER_BINOMIAL, n, NAN, NAN, 0.95, side};
            struct method method = {"", side ? METHOD_CENTRAL : METHOD_HPD, {1, 1}};
            struct region whole = {.range = {0, 1}};
            EXPECT_NEAR(t, cover_summarise(&study, &method, &whole).mean_coverage, 0.95, 1e-11);
        }
}

struct pair {
    const struct bump *x, *y;
    double gap;
};

static double below_gap(double u, void *context)
{
    const struct pair *pair = context;
    return pbeta(qbeta(u, pair->y->a, pair->y->b, true, false) + pair->gap, pair->x->a, pair->x->b,
                 true, false);
}

static void gaps_of_betas_match_quadrature(struct trial *t)
{
    static const double shapes[][2] = {{0.5, 1.5}, {0.5, 30.5}, {12.5, 0.5}, {3, 9}, {150.5, 99.5}};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        for (size_t j = 0; j < LENGTH(shapes); j++) {
            struct bump x = bump_new(shapes[i][0], shapes[i][1]),
                        y = bump_new(shapes[j][0], shapes[j][1]);
            struct pair pair = {&x, &y, x.a / (x.a + x.b) - y.a / (y.a + y.b) + 0.02};
            double density;
            EXPECT_NEAR(
                t, bump_gap_cdf(&x, &y, pair.gap, &density),
                scalar_integral((struct scalar_function){below_gap, &pair}, 2, (double[]){0, 1}),
                1e-8);
        }
}

static double pair_coverage(const struct coverage_study *study, const struct interval *limits,
                            double theta, double baseline)
{
    double total = 0, p = fmin(fmax(baseline + theta, 0), 1);
    for (int i = 0; i <= study->n; i++)
        for (int j = 0; j <= study->n2; j++, limits++)
            if (limits->lower <= theta && theta <= limits->upper)
                total += dbinom(i, study->n, p, false) * dbinom(j, study->n2, baseline, false);
    return total;
}

static void check_difference(struct trial *t, const struct coverage_study *study,
                             const struct method *method)
{
    enum { STEPS = 40, DRAWS = 20000 };
    size_t count = 0, n_outcomes = (size_t)((study->n + 1) * (study->n2 + 1));
    struct interval *limits = NEW(t->arena, struct interval, n_outcomes), range = {-0.3, 0.6};
    for (int i = 0; i <= study->n; i++)
        for (int j = 0; j <= study->n2; j++)
            limits[count++] = cover_interval(study, method, (double[]){i, j});
    struct cover_summary got = cover_summarise(study, method, &(struct region){.range = range});
    bool fixed = !isnan(study->baseline);
    double least = 1, mean = 0, n_inside = 0;
    for (size_t i = 0; i < 2 * count + 2; i++) {
        double theta = i < count       ? limits[i].lower - 1e-10
                       : i < 2 * count ? limits[i - count].upper + 1e-10
                       : i % 2         ? range.lower
                                       : range.upper;
        for (int j = 0; j <= STEPS && theta >= range.lower && theta <= range.upper; j++)
            least =
                fmin(least, pair_coverage(study, limits, theta,
                                          fixed ? study->baseline
                                                : fmax(0, -theta) + (1 - fabs(theta)) * j / STEPS));
    }
    EXPECT(t, got.min_coverage <= least + 1e-8);
    EXPECT_NEAR(t, got.min_coverage,
                fmin(pair_coverage(study, limits, got.min_at - 1e-10, got.min_baseline),
                     pair_coverage(study, limits, got.min_at + 1e-10, got.min_baseline)),
                1e-8);
    for (int i = 0; i < DRAWS; i++) { /* a Fibonacci lattice */
        double baseline = fixed ? study->baseline : fmod(i * 0.6180339887498949, 1);
        double theta = (i + 0.5) / DRAWS - baseline;
        if (theta >= range.lower && theta <= range.upper) {
            mean += pair_coverage(study, limits, theta, baseline);
            n_inside++;
        }
    }
    EXPECT_NEAR(t, got.mean_coverage, mean / n_inside, 3e-4);
}

static void differences_match_brute_force(struct trial *t)
{
    const char *methods = "wald;newcombe;agresti-caffo;jeffreys";
    check_methods(t, (struct coverage_study){COVER_DIFFERENCE, 3, 3, NAN, 0.95, SIDE_BOTH}, methods,
                  check_difference);
    check_methods(t, (struct coverage_study){COVER_DIFFERENCE, 5, 2, NAN, 0.9, SIDE_LOWER}, methods,
                  check_difference);
    check_methods(t, (struct coverage_study){COVER_DIFFERENCE, 2, 4, 0.35, 0.9, SIDE_BOTH}, methods,
                  check_difference);
}

const struct test tests[] = {
    TEST(limits_meet_their_definitions),         TEST(summaries_match_brute_force),
    TEST(uniform_intervals_average_their_level), TEST(gaps_of_betas_match_quadrature),
    TEST(differences_match_brute_force),         {0}};
