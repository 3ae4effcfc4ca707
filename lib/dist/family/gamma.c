/* Families for positive responses, where mu is the mean. */
#include "base/simd.h"
#include "dist/family/methods.h"
#include "num/vector.h"

static void mean_to_rate(size_t count, struct parameter_rows *mu, UNUSED struct cross_slopes *cross)
{
    SIMD
    for (size_t i = 0; i < count; i++) {
        double rate = 1 / mu->values[i];
        mu->values[i] = rate;
        mu->logs[i] = -mu->logs[i];
        mu->slopes[i] = -mu->slopes[i] * rate * rate;
    }
}

const struct family family_exponential = {
    .name = "exponential",
    .response = RESPONSE_POSITIVE,
    .n_parameters = 1,
    .parameters = {POSITIVE_MU},
    .links = REAL_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_exponential, .slots = {1}, .convert = mean_to_rate),
};

/* Multiply the first parameter by a function of the second. */
static void scale_first(size_t count, struct parameter_rows *first,
                        const struct parameter_rows *factor, struct cross_slopes *cross)
{
    SIMD
    for (size_t i = 0; i < count; i++) {
        cross->first[i] = first->values[i] * factor->slopes[i];
        cross->second[i] = 0;
        first->values[i] *= factor->values[i];
        first->slopes[i] *= factor->values[i];
        first->logs[i] += factor->logs[i];
    }
    first->per_row |= factor->per_row;
}

/* rate = shape / mu */
static void gamma_convert(size_t count, struct parameter_rows *parameters,
                          struct cross_slopes *cross)
{
    mean_to_rate(count, &parameters[0], cross);
    scale_first(count, &parameters[0], &parameters[1], cross);
}

static double gamma_guess_shape(double mean, double variance)
{
    return mean * mean / variance;
}

const struct family family_gamma = {
    .name = "gamma",
    .response = RESPONSE_POSITIVE,
    .n_parameters = 2,
    .parameters = {POSITIVE_MU, SHAPE("shape")},
    .links = REAL_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_gamma, .slots = {2, 1}, .convert = gamma_convert,
                          .guess_shape = gamma_guess_shape),
};

const struct family family_hurdle_gamma = {
    .name = "hurdle_gamma",
    .response = RESPONSE_POSITIVE,
    .n_parameters = 3,
    .parameters = {POSITIVE_MU, SHAPE("shape"), CHANCE("hu")},
    .links = REAL_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_gamma, .slots = {2, 1, 0}, .convert = gamma_convert,
                          .guess_shape = gamma_guess_shape),
};

INLINE void weibull_factor(const struct parameter_rows *shape, size_t i,
                           struct parameter_rows *factor)
{
    double inverse = 1 / shape->values[i], digamma, log_factor = -log_gamma(1 + inverse, &digamma);
    factor->logs[i] = log_factor;
    factor->values[i] = exp_bounded(log_factor);
    factor->slopes[i] = factor->values[i] * digamma * inverse * inverse * shape->slopes[i];
}

/* scale = mu / gamma(1 + 1 / shape) */
static void weibull_convert(size_t count, struct parameter_rows *parameters,
                            struct cross_slopes *cross)
{
    struct parameter_rows factor;
    factor.per_row = parameters[1].per_row;
    size_t n_distinct = factor.per_row ? count : 1;
    SIMD
    for (size_t i = 0; i < n_distinct; i++)
        weibull_factor(&parameters[1], i, &factor);
    if (!factor.per_row) {
        vector_fill(count, factor.values[0], factor.values);
        vector_fill(count, factor.logs[0], factor.logs);
        vector_fill(count, factor.slopes[0], factor.slopes);
    }
    scale_first(count, &parameters[0], &factor, cross);
}

/* The shape is close to the inverse of the coefficient of variation. */
static double weibull_guess_shape(double mean, double variance)
{
    return mean / sqrt(variance);
}

const struct family family_weibull = {
    .name = "weibull",
    .response = RESPONSE_POSITIVE,
    .n_parameters = 2,
    .parameters = {POSITIVE_MU, SHAPE("shape")},
    .links = REAL_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_weibull, .slots = {2, 1}, .convert = weibull_convert,
                          .guess_shape = weibull_guess_shape),
};
