/* Families for counts without a limit, where mu is the mean before any extra zeros or hurdle. */
#include "dist/family/methods.h"

VECTORIZED static double poisson_fused(const struct rows *rows, double *partials)
{
    const double *y = rows_of(rows, rows->likelihood->y), *eta = rows->operands->values;
    const double *weights = rows_or_ones(rows, rows->likelihood->weights);
    size_t count = rows->count;
    double sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < count; i++) {
        double mean = exp_bounded(eta[i]);
        partials[i] = weights[i] * (y[i] - mean);
        sum += weights[i] * (y[i] * eta[i] - mean);
    }
    return sum;
}

static double minus_log_factorial(double y, UNUSED double trials)
{
    return -lgamma1p(y);
}

VECTORIZED static void poisson_log_zero(const struct lanes *lanes, struct densities *out)
{
    size_t count = lanes->count;
    SIMD
    for (size_t i = 0; i < count; i++) {
        out->values[i] = -lanes->values[1][i];
        out->partials[1][i] = -1;
    }
}

VECTORIZED static void negbinomial_log_zero(const struct lanes *lanes, struct densities *out)
{
    const double *mu = lanes->values[1], *shape = lanes->values[2];
    size_t count = lanes->count;
    SIMD
    for (size_t i = 0; i < count; i++) {
        double log_ratio = log_1p(mu[i] / shape[i]), total = mu[i] + shape[i];
        out->values[i] = -shape[i] * log_ratio;
        out->partials[1][i] = -shape[i] / total;
        out->partials[2][i] = mu[i] / total - log_ratio;
    }
}

static double negbinomial_guess_shape(double mean, double variance)
{
    return mean * mean / fmax(variance - mean, mean / 10);
}

/* What these families have in common. */
#define COUNTS .response = RESPONSE_COUNT, .links = COUNT_LINKS, .allows = USUAL_ADDITIONS

const struct family family_poisson = {
    .name = "poisson",
    COUNTS,
    .n_parameters = 1,
    .parameters = {POSITIVE_MU},
    .methods = UNIVARIATE(.dist = &dist_poisson, .slots = {1}, .linear = true,
                          .fused = poisson_fused, .fused_constant = minus_log_factorial),
};

const struct family family_zero_inflated_poisson = {
    .name = "zero_inflated_poisson",
    COUNTS,
    .n_parameters = 2,
    .parameters = {POSITIVE_MU, ZERO_CHANCE("zi")},
    .methods = UNIVARIATE(.dist = &dist_poisson, .slots = {1, 0}),
};

const struct family family_hurdle_poisson = {
    .name = "hurdle_poisson",
    COUNTS,
    .n_parameters = 2,
    .parameters = {POSITIVE_MU, ZERO_CHANCE("hu")},
    .methods = UNIVARIATE(.dist = &dist_poisson, .slots = {1, 0}, .log_zero = poisson_log_zero),
};

const struct family family_negbinomial = {
    .name = "negbinomial",
    COUNTS,
    .n_parameters = 2,
    .parameters = {POSITIVE_MU, SHAPE("shape")},
    .methods = UNIVARIATE(.dist = &dist_neg_binomial_2, .slots = {1, 2},
                          .guess_shape = negbinomial_guess_shape),
};

const struct family family_zero_inflated_negbinomial = {
    .name = "zero_inflated_negbinomial",
    COUNTS,
    .n_parameters = 3,
    .parameters = {POSITIVE_MU, SHAPE("shape"), ZERO_CHANCE("zi")},
    .methods = UNIVARIATE(.dist = &dist_neg_binomial_2, .slots = {1, 2, 0},
                          .guess_shape = negbinomial_guess_shape),
};

const struct family family_hurdle_negbinomial = {
    .name = "hurdle_negbinomial",
    COUNTS,
    .n_parameters = 3,
    .parameters = {POSITIVE_MU, SHAPE("shape"), ZERO_CHANCE("hu")},
    .methods = UNIVARIATE(.dist = &dist_neg_binomial_2, .slots = {1, 2, 0},
                          .log_zero = negbinomial_log_zero, .guess_shape = negbinomial_guess_shape),
};
