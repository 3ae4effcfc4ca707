#include "bdarisk/parts.h"

#include "dist/entry.h"

enum { MOST_DIMENSIONS = 1000000 };

static const struct family {
    const struct dist *conjugate;
    const char *usual_prior;
} families[] = {
    [RISK_BINOMIAL] = {&dist_beta, "uniform"},
    [RISK_POISSON] = {&dist_gamma, "gamma(1, 1)"},
    [RISK_NORMAL] = {&dist_normal, "normal(0, 1)"},
};

static bool check_normal(const struct problem *problem, struct status *status)
{
    if (problem->n < 1 || problem->n != floor(problem->n) || problem->n > 1e12)
        return MISUSE(status,
                      "the number of observations must be a whole number from 1 to 1e12, "
                      "not %g",
                      problem->n);
    if (!(problem->sd >= 1e-100 && problem->sd <= 1e100))
        return MISUSE(status, "the sd must be from 1e-100 to 1e100, not %g", problem->sd);
    if (problem->dim > MOST_DIMENSIONS)
        return MISUSE(status, "there may be at most %d dimensions", MOST_DIMENSIONS);
    if (problem->dim > 1 && problem->loss.kind > LOSS_WEIGHTED)
        return MISUSE(status, "in several dimensions the loss must be squared or weighted\n"
                              "with others, the risk depends on the direction of the mean");
    if (problem->dim > 1 && problem->prior.arguments[0] != 0)
        return MISUSE(status, "in several dimensions the prior's mean must be 0");
    return true;
}

bool problem_prepare(struct arena *arena, struct problem *problem, const char *prior,
                     const char *loss, struct status *status)
{
    const struct family *family = &families[problem->model];
    bool normal = problem->model == RISK_NORMAL;
    problem->prior.law = family->conjugate;
    problem->loss.variance[0] = normal ? problem->sd * problem->sd : 0;
    problem->loss.variance[1] = !normal;
    problem->loss.variance[2] = -(problem->model == RISK_BINOMIAL);
    return written_prior(arena, prior ? prior : family->usual_prior, family->conjugate,
                         problem->prior.arguments, status) &&
           loss_parse(arena, loss, &problem->loss, status) &&
           (normal ? check_normal(problem, status)
                   : counter_check(problem_counter(problem), (struct interval){0, 0}, MOST_COUNTS,
                                   status));
}

struct interval problem_space(const struct problem *problem)
{
    return problem->dim > 1 ? (struct interval){0, INFINITY} : problem->prior.law->support;
}

const char *problem_usual_rules(const struct problem *problem, bool prior_given)
{
    if (problem->dim > 2)
        return prior_given ? "mle,james-stein,positive-part,bayes"
                           : "mle,james-stein,positive-part";
    return problem->model == RISK_BINOMIAL && problem->loss.kind <= LOSS_WEIGHTED
               ? "mle,bayes,minimax"
               : "mle,bayes";
}

struct belief problem_update(const struct problem *problem, const struct belief *prior, double x)
{
    const double *a = prior->arguments;
    if (problem->model != RISK_NORMAL)
        return (struct belief){
            prior->law, {a[0] + x, a[1] + (problem->n - (problem->model == RISK_BINOMIAL) * x)}};
    double error = problem_error(problem), share = 1 / (1 + pow(error / a[1], 2));
    return (struct belief){prior->law, {share * x + (1 - share) * a[0], error * sqrt(share)}};
}

struct belief problem_marginal(const struct problem *problem)
{
    const double *a = problem->prior.arguments;
    if (problem->model == RISK_BINOMIAL)
        return (struct belief){&dist_beta_binomial, {problem->n, a[0], a[1]}};
    if (problem->model == RISK_POISSON)
        return (struct belief){&dist_neg_binomial, {a[0], a[1] / problem->n}};
    return (struct belief){&dist_normal, {a[0], hypot(a[1], problem_error(problem))}};
}

struct interval problem_likely_counts(const struct problem *problem)
{
    const double log_negligible = -42;
    if (problem->model == RISK_BINOMIAL)
        return (struct interval){0, problem->n};
    struct belief marginal = problem_marginal(problem);
    return (struct interval){
        0, dist_quantile(marginal.law, log_negligible, marginal.arguments, TAIL_UPPER)};
}
