#include "dist/logit.h"

#include "base/simd.h"
#include "num/special.h"
#include "num/vector.h"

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
    _Alignas(64) double terms[BLOCK], factors[BLOCK];
    SIMD
    for (size_t i = 0; i < count; i++) {
        terms[i] = logit_linear(y[i], 1, eta[i]);
        factors[i] = logit_factor(y[i], 1, eta[i], partials + i);
    }
    return vector_sum(count, terms) - log(vector_product(count, factors));
}

double logit_total(size_t count, const double *y, const double *trials, const double *weights,
                   const double *eta, double *partials)
{
    if (!trials && !weights)
        return unweighted_bernoulli(count, y, eta, partials);
    double sum = 0, ones[BLOCK];
    vector_fill(count, 1, ones);
    trials = trials ? trials : ones;
    weights = weights ? weights : ones;
    SIMD_SUM(sum)
    for (size_t i = 0; i < count; i++) {
        double successes = weights[i] * y[i], n = weights[i] * trials[i];
        sum += logit_linear(successes, n, eta[i]);
        sum -= n * log(logit_factor(successes, n, eta[i], partials + i));
    }
    return sum;
}
