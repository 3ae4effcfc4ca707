/* Families for successes, where mu is the chance of one. */
#include "base/simd.h"
#include "dist/family/methods.h"

/* A row's log likelihood is logit_linear less n times the log of logit_factor, 1 + exp(-|eta|). */
INLINE double logit_linear(double y, double n, double eta)
{
    return (y - (eta > 0 ? n : 0)) * eta;
}

INLINE double logit_factor(double y, double n, double eta, double *partial)
{
    double odds = exp_minus_abs(eta), smaller = n * odds / (1 + odds);
    *partial = y - (eta > 0 ? n : 0) + (eta > 0 ? smaller : -smaller);
    return 1 + odds;
}

/* The product of BLOCK factors of at most 2 cannot overflow, so one log serves them all. */
static double unweighted_bernoulli(size_t count, const double *y, const double *eta,
                                   double *partials)
{
    double sum = 0, product = 1;
    PRAGMA(omp simd reduction(+ : sum) reduction(* : product))
    for (size_t i = 0; i < count; i++) {
        sum += logit_linear(y[i], 1, eta[i]);
        product *= logit_factor(y[i], 1, eta[i], partials + i);
    }
    return sum - log(product);
}

static double logit_fused(const struct family_rows *rows, double *partials)
{
    const struct likelihood *l = rows->likelihood;
    const double *y = rows_of(rows, l->y), *eta = rows->operands->values;
    size_t count = rows->count;
    if (!l->trials && !l->weights)
        return unweighted_bernoulli(count, y, eta, partials);
    const double *n = rows_or_ones(rows, l->trials), *weights = rows_or_ones(rows, l->weights);
    double sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < count; i++) {
        double successes = weights[i] * y[i], trials = weights[i] * n[i];
        sum += logit_linear(successes, trials, eta[i]);
        sum -= trials * log(logit_factor(successes, trials, eta[i], partials + i));
    }
    return sum;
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
    .parameters = {UNIT_MU, ZERO_CHANCE("zi")},
    .links = UNIT_LINKS,
    .needs = ADDITION_TRIALS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_binomial_logit, .slots = {2, 0}),
};
