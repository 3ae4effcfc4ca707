/* Exact risk of rules that estimate a proportion, a Poisson rate or a normal mean. */
#ifndef BDARISK_RISK_H
#define BDARISK_RISK_H

#include "bdarisk/loss.h"
#include "calc/counts.h"

enum risk_model { RISK_BINOMIAL, RISK_POISSON, RISK_NORMAL };

/* In several dimensions theta is the length of the mean, and the loss adds up over them. */
struct problem {
    enum risk_model model;
    double n;   /* trials, exposure, or observations */
    double sd;  /* of one normal observation */
    size_t dim; /* 1 unless normal */
    struct belief prior;
    struct loss loss;
};

/* Complete a problem that has its model and numbers. The prior may be NULL, for the usual one. */
bool problem_prepare(struct arena *arena, struct problem *problem, const char *prior,
                     const char *loss, struct status *status);

struct interval problem_space(const struct problem *problem);

/* The standard error of a normal mean. */
static inline double problem_error(const struct problem *problem)
{
    return problem->sd / sqrt(problem->n);
}

static inline bool problem_is_proper(const struct problem *problem)
{
    return dist_accepts(problem->prior.law, problem->prior.arguments);
}

/* The list of rules that is compared by default. */
const char *problem_usual_rules(const struct problem *problem, bool prior_given);

enum rule_kind { RULE_LINEAR, RULE_BAYES, RULE_STEIN, RULE_POSITIVE_PART, RULE_WRITTEN };

struct rule {
    const struct problem *problem;
    const char *name;
    enum rule_kind kind;
    double slope, offset; /* if linear in the count or the mean */
    struct belief prior;  /* if Bayes */
    struct machine *written;

    /* For each count of the window, the estimate; or in several dimensions, the risk given that
     * count in the Poisson mixture of chi-squares, and NaN until it is needed. */
    struct window window;
    double *values, *masses;
};

/* Read a rule, and make it ready for any theta in the range, and if `for_prior` for
 * rule_bayes_risk. */
bool rule_new(struct arena *arena, const struct problem *problem, const char *name,
              struct interval range, bool for_prior, struct rule *rule, struct status *status);

/* Both are NaN if the loss is undefined or its integral does not settle. At an end of the space
 * where the loss is undefined, the risk is its limit. */
double rule_risk(const struct rule *rule, double theta);
double rule_bayes_risk(const struct rule *rule);

/* For the two James-Stein rules, the probability that shrinkage would pass the origin; else NaN. */
double rule_overshoot(const struct rule *rule, double theta);

#endif
