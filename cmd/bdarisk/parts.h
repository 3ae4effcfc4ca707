/* What the files of the risk module share. */
#ifndef BDARISK_PARTS_H
#define BDARISK_PARTS_H

#include "bdarisk/risk.h"

/* The count; or in several dimensions the Poisson count that mixes the chi-squares, whose rate is
 * theta squared. */
static inline struct counter problem_counter(const struct problem *problem)
{
    if (problem->model == RISK_NORMAL)
        return (struct counter){false, problem->n / (2 * problem->sd * problem->sd)};
    return (struct counter){problem->model == RISK_BINOMIAL, problem->n};
}

/* The posterior, and the distribution of the count or the mean under the problem's prior. */
struct belief problem_update(const struct problem *problem, const struct belief *prior, double x);
struct belief problem_marginal(const struct problem *problem);

/* The counts that matter under the prior. */
struct interval problem_likely_counts(const struct problem *problem);

/* The estimate from a count or a mean; in several dimensions, the factor that multiplies a mean
 * whose squared length is x. */
double rule_apply(const struct rule *rule, double x);

/* rule_risk and rule_bayes_risk for a normal mean. */
double normal_risk(const struct rule *rule, double theta);
double normal_bayes_risk(const struct rule *rule);

#endif
