/* Families for successes, where mu is the chance of one. */
#include "dist/family/methods.h"
#include "dist/logit.h"

static double logit_fused(const struct family_rows *rows, double *partials)
{
    const struct likelihood *l = rows->likelihood;
    return logit_total(
        rows->count, rows_of(rows, l->y), l->trials ? rows_of(rows, l->trials) : NULL,
        l->weights ? rows_of(rows, l->weights) : NULL, rows->operands->values, partials);
}

static double log_choose(double y, double trials)
{
    return lgamma1p(trials) - lgamma1p(y) - lgamma1p(trials - y);
}

const struct family family_bernoulli = {
    .name = "bernoulli",
    .response = RESPONSE_BINARY,
    .n_parameters = 1,
    .parameters = {UNIT_MU},
    .links = UNIT_LINKS,
    .allows = ADDITION_WEIGHTS,
    .methods = UNIVARIATE(.dist = &dist_bernoulli_logit, .slots = {1}, .linear = true,
                          .fused = logit_fused),
};

const struct family family_binomial = {
    .name = "binomial",
    .response = RESPONSE_COUNT,
    .n_parameters = 1,
    .parameters = {UNIT_MU},
    .links = UNIT_LINKS,
    .needs = ADDITION_TRIALS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_binomial_logit, .slots = {2}, .linear = true,
                          .fused = logit_fused, .fused_constant = log_choose),
};

const struct family family_zero_inflated_binomial = {
    .name = "zero_inflated_binomial",
    .response = RESPONSE_COUNT,
    .n_parameters = 2,
    .parameters = {UNIT_MU, CHANCE("zi")},
    .links = UNIT_LINKS,
    .needs = ADDITION_TRIALS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_binomial_logit, .slots = {2, 0}),
};
