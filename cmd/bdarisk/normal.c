/* Risk for a normal mean. In several dimensions a rule takes a share h(S) off the observed mean,
 * whose squared length S is, in standard errors, chi-square with dim + 2 J degrees of freedom,
 * where J is Poisson. Given J the risk is dim + E[h^2 S - 2 h S + 4 J h], whatever theta is. */
#include "bdarisk/parts.h"

#include "dist/entry.h"
#include "num/scalar.h"
#include "num/sort.h"
#include "num/vector.h"

#define FAR 12.0 /* standard deviations, past which only a steep loss counts */

struct setting {
    const struct rule *rule;
    double theta, target; /* in one dimension */
    double j, freedom;    /* in several */
    struct belief scalar_prior;
};

static double phi(double z)
{
    return exp(-z * z / 2 - LOG_SQRT_2PI);
}

static double estimate_at(const struct setting *setting, double z)
{
    return rule_apply(setting->rule, setting->theta + z * problem_error(setting->rule->problem));
}

static double past_target(double z, void *context)
{
    const struct setting *setting = context;
    return estimate_at(setting, z) - setting->target;
}

static double sampled_loss(double z, void *context)
{
    const struct setting *setting = context;
    double estimate = estimate_at(setting, z);
    return isnan(estimate)
               ? NAN
               : phi(z) * loss_at(&setting->rule->problem->loss, setting->theta, estimate);
}

static double over_scores(double (*integrand)(double, void *), struct setting *setting,
                          size_t n_cuts, const double *cuts)
{
    return scalar_open_integral(scalar_as_batch(&(struct scalar_function){integrand, setting}),
                                n_cuts, cuts, (double[]){-UNDERFLOW_SCORE, UNDERFLOW_SCORE});
}

/* The integral is cut where the estimate crosses a kink or a step of the loss. */
static double line_risk(const struct rule *rule, double theta)
{
    enum { CELLS = 48 };
    const struct loss *loss = &rule->problem->loss;
    if (rule->kind == RULE_LINEAR && loss->kind != LOSS_WRITTEN) {
        struct belief error = {
            &dist_normal,
            {(rule->slope - 1) * theta + rule->offset, rule->slope * problem_error(rule->problem)}};
        return loss_expected(loss, &error, 0);
    }
    struct setting setting = {.rule = rule, .theta = theta};
    double estimates[CELLS + 1], ordered[CELLS + 1], places[MOST_CUTS], width = 2 * FAR / CELLS;
    struct points grid = {0, ordered}, targets = {0, places};
    for (int i = 0; i <= CELLS; i++)
        if (isfinite(estimates[i] = estimate_at(&setting, i * width - FAR)))
            vector_insert(&grid.count, ordered, estimates[i]);
    for (int side = -1; side <= 1; side += 2)
        vector_insert(&targets.count, places, theta + side * loss->tolerance);
    loss_add_breaks(loss, &theta, NULL, grid, MOST_CUTS, &targets);

    double cuts[MOST_CUTS] = {-FAR, -FAR / 4, FAR / 4, FAR};
    size_t n_cuts = 4;
    for (size_t k = 0; k < targets.count; k++) {
        setting.target = places[k];
        for (int i = 0; i < CELLS && n_cuts < MOST_CUTS; i++) {
            if ((estimates[i] > setting.target) == (estimates[i + 1] > setting.target))
                continue;
            double z = scalar_root((struct scalar_function){past_target, &setting}, i * width - FAR,
                                   (i + 1) * width - FAR);
            if (isfinite(z))
                vector_insert(&n_cuts, cuts, z);
        }
    }
    return over_scores(sampled_loss, &setting, n_cuts, cuts);
}

static double chi_square_tail(double x, double freedom, enum tail tail)
{
    return exp(dist_log_cdf(&dist_chi_square, x, (double[DIST_ARGUMENTS]){freedom}, tail));
}

/* The density of the length, which unlike that of its square tames the pole of 1 / S. */
static double chi_density(double r, double freedom)
{
    double arguments[DIST_ARGUMENTS] = {freedom};
    return 2 * r * exp(dist_log_density(&dist_chi_square, r * r, arguments, NULL));
}

static double over_lengths(double (*integrand)(double, void *), struct setting *setting)
{
    double middle = sqrt(setting->freedom), cuts[] = {fmax(0, middle - FAR), middle, middle + FAR};
    return scalar_open_integral(scalar_as_batch(&(struct scalar_function){integrand, setting}),
                                LENGTH(cuts), cuts, (double[]){cuts[0], middle + UNDERFLOW_SCORE});
}

static double shrinkage_loss(double r, void *context)
{
    const struct setting *setting = context;
    const struct problem *problem = setting->rule->problem;
    double h = 1 - rule_apply(setting->rule, pow(r * problem_error(problem), 2));
    return chi_density(r, setting->freedom) *
           (problem->dim + h * ((h - 2) * r * r + 4 * setting->j));
}

static double risk_given(const struct rule *rule, double j)
{
    double dim = rule->problem->dim, freedom = dim + 2 * j, m = dim - 2, h = 1 - rule->slope;
    if (rule->kind == RULE_LINEAR)
        return dim * rule->slope * rule->slope + 2 * j * h * h;
    if (rule->kind == RULE_WRITTEN)
        return over_lengths(shrinkage_loss,
                            &(struct setting){.rule = rule, .j = j, .freedom = freedom});
    double cut = rule->kind == RULE_STEIN ? 0 : m; /* h is 1 below it, and m / S above */
    return dim - freedom * chi_square_tail(cut, freedom + 2, TAIL_LOWER) +
           (4 * j + 2 * m) * chi_square_tail(cut, freedom, TAIL_LOWER) - 2 * m +
           m * (m + 4 * j) / (freedom - 2) * chi_square_tail(cut, freedom - 2, TAIL_UPPER);
}

double normal_risk(const struct rule *rule, double theta)
{
    const struct problem *problem = rule->problem;
    if (problem->dim == 1)
        return line_risk(rule, theta);
    struct window window = counter_masses(problem_counter(problem), theta * theta, rule->masses);
    double *given = rule->values + (window.first - rule->window.first), total = 0;
    for (size_t i = 0; i < window.count && rule->masses[i] > 0 && !isnan(total); i++) {
        if (isnan(given[i]))
            given[i] = risk_given(rule, window.first + i);
        total += rule->masses[i] * given[i];
    }
    return total * loss_at(&problem->loss, 0, problem_error(problem));
}

double rule_overshoot(const struct rule *rule, double theta)
{
    if (rule->kind != RULE_STEIN && rule->kind != RULE_POSITIVE_PART)
        return NAN;
    /* In a far tail the small counts matter, however unlikely they are. */
    double dim = rule->problem->dim, total = 0, below = 1;
    double rate[DIST_ARGUMENTS] = {problem_counter(rule->problem).size * theta * theta};
    for (size_t j = 0; below > 1e-16 * total && below > 0; j++) {
        below = chi_square_tail(dim - 2, dim + 2.0 * j, TAIL_LOWER);
        total += below * exp(dist_log_density(&dist_poisson, j, rate, NULL));
    }
    return total;
}

static double posterior_loss(double z, void *context)
{
    const struct setting *setting = context;
    const struct problem *problem = setting->rule->problem;
    double x = setting->scalar_prior.arguments[0] + z * setting->scalar_prior.arguments[1];
    struct belief posterior = problem_update(problem, &problem->prior, x);
    return phi(z) * loss_expected(&problem->loss, &posterior, rule_apply(setting->rule, x));
}

/* The posterior variance, and the squared distance from the posterior mean. */
static double posterior_distance(double r, void *context)
{
    const struct setting *setting = context;
    const struct problem *problem = setting->rule->problem;
    double length = r * setting->scalar_prior.arguments[1];
    struct belief posterior = problem_update(problem, &problem->prior, length);
    double estimate = length * rule_apply(setting->rule, length * length);
    return chi_density(r, setting->freedom) *
           (problem->dim * loss_at(&problem->loss, 0, posterior.arguments[1]) +
            loss_at(&problem->loss, posterior.arguments[0], estimate));
}

double normal_bayes_risk(const struct rule *rule)
{
    const struct problem *problem = rule->problem;
    struct setting setting = {rule, .freedom = problem->dim,
                              .scalar_prior = problem_marginal(problem)};
    if (problem->dim > 1)
        return over_lengths(posterior_distance, &setting);
    /* Rules often treat a mean near 0 specially, on a scale that may be far finer than the prior's.
     */
    double zero = -setting.scalar_prior.arguments[0] / setting.scalar_prior.arguments[1];
    double near = FAR * problem_error(problem) / setting.scalar_prior.arguments[1];
    double cuts[] = {-FAR, 0, FAR, zero - near, zero, zero + near};
    for (size_t i = 0; i < LENGTH(cuts); i++)
        cuts[i] = fmin(fmax(cuts[i], -FAR), FAR);
    sort_doubles(LENGTH(cuts), cuts);
    return over_scores(posterior_loss, &setting, LENGTH(cuts), cuts);
}
