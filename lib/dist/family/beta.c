/* Families with a mean mu and a precision phi, whose beta shapes are mu phi and (1 - mu) phi. */
#include "base/simd.h"
#include "dist/family/methods.h"

INLINE void convert_row(struct parameter_rows *mu, struct parameter_rows *phi, size_t i,
                        struct cross_slopes *cross)
{
    struct chance mean = chance_from_logit(mu->values[i]);
    double precision = phi->values[i];
    mu->values[i] = mean.p * precision;
    phi->values[i] = mean.q * precision;
    mu->slopes[i] *= mean.p * mean.q * precision;
    cross->second[i] = -mu->slopes[i];
    cross->first[i] = mean.p * phi->slopes[i];
    phi->slopes[i] *= mean.q;
}

/* Neither distribution reads the logs of its shapes. */
static void beta_convert(size_t count, struct parameter_rows *parameters,
                         struct cross_slopes *cross)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        convert_row(&parameters[0], &parameters[1], i, cross);
    parameters[0].per_row = parameters[1].per_row = parameters[0].per_row || parameters[1].per_row;
}

static double beta_guess_shape(double mean, double variance)
{
    return fmax(mean * (1 - mean) / variance - 1, 1);
}

const struct family family_beta = {
    .name = "beta",
    .response = RESPONSE_UNIT,
    .n_parameters = 2,
    .parameters = {UNIT_MU, SHAPE("phi")},
    .links = UNIT_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_beta, .slots = {1, 2}, .convert = beta_convert,
                          .guess_shape = beta_guess_shape),
};

const struct family family_beta_binomial = {
    .name = "beta_binomial",
    .response = RESPONSE_COUNT,
    .n_parameters = 2,
    .parameters = {UNIT_MU, SHAPE("phi")},
    .links = UNIT_LINKS,
    .needs = ADDITION_TRIALS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_beta_binomial, .slots = {2, 3}, .convert = beta_convert),
};

const struct family family_zero_inflated_beta = {
    .name = "zero_inflated_beta",
    .response = RESPONSE_UNIT,
    .n_parameters = 3,
    .parameters = {UNIT_MU, SHAPE("phi"), CHANCE("zi")},
    .links = UNIT_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_beta, .slots = {1, 2, 0}, .convert = beta_convert,
                          .guess_shape = beta_guess_shape),
};

const struct family family_zero_one_inflated_beta = {
    .name = "zero_one_inflated_beta",
    .response = RESPONSE_UNIT,
    .n_parameters = 4,
    .parameters = {UNIT_MU, SHAPE("phi"), CHANCE("zoi"), CHANCE("coi")},
    .links = UNIT_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_beta, .slots = {1, 2, 0, 3}, .convert = beta_convert,
                          .guess_shape = beta_guess_shape),
};
