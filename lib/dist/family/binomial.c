/* Families for successes, where mu is the chance of one. */
#include "dist/family/methods.h"

/* With e = exp(-|eta|), a row's log likelihood is y eta - n max(eta, 0) - n log(1 + e). This gives
 * all but the last term, and sets the partial and 1 + e. */
INLINE double logit_row(double y, double n, double eta, double *partial, double *one_plus_e)
{
    double e = exp_minus_abs(eta), smaller = n * e / (1 + e), excess = y - (eta > 0 ? n : 0);
    *partial = excess + (eta > 0 ? smaller : -smaller);
    *one_plus_e = 1 + e;
    return excess * eta;
}

INLINE double weighted_row(double y, double n, double weight, double eta, double *partial)
{
    double one_plus_e, linear = logit_row(weight * y, weight * n, eta, partial, &one_plus_e);
    return linear - weight * n * log(one_plus_e);
}

/* The product of BLOCK factors of at most 2 cannot overflow, so one log serves them all. */
VECTORIZED static double unweighted_bernoulli(size_t count, const double *y, const double *eta,
                                              double *partials)
{
    _Alignas(64) double factors[BLOCK], terms[BLOCK];
    SIMD
    for (size_t i = 0; i < count; i++)
        terms[i] = logit_row(y[i], 1, eta[i], partials + i, factors + i);
    double sum = 0, product = 1;
    PRAGMA(omp simd reduction(+ : sum) reduction(* : product))
    for (size_t i = 0; i < count; i++) {
        sum += terms[i];
        product *= factors[i];
    }
    return sum - log(product);
}

VECTORIZED static double logit_fused(const struct rows *rows, double *partials)
{
    const struct likelihood *l = rows->likelihood;
    const double *y = rows_of(rows, l->y), *eta = rows->operands->values;
    size_t count = rows->count;
    if (!l->trials && !l->weights)
        return unweighted_bernoulli(count, y, eta, partials);
    const double *n = rows_or_ones(rows, l->trials), *weights = rows_or_ones(rows, l->weights);
    double sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < count; i++)
        sum += weighted_row(y[i], n[i], weights[i], eta[i], partials + i);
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
