/* Families for counts without a limit, where mu is the mean before any extra zeros or hurdle. */
#include "base/simd.h"
#include "dist/family/methods.h"
#include "num/vector.h"

/* Each row's log probability under the distribution, but for the terms that the mean is no part of,
 * and its slopes. Those terms are zero for a count of zero. */
struct counts {
    _Alignas(64) double values[BLOCK], by_mean[BLOCK], by_shape[BLOCK];
};

/* Mix one row with an extra zero, and return the distribution's share of the result. The smaller of
 * a chance and its complement is `odds` times the larger. */
INLINE double inflate_row(double y, double log_odds, double *value, double *by_odds)
{
    double odds = exp_minus_abs(log_odds), extra = log_odds > 0 ? 1 : odds;
    double own = (log_odds > 0 ? odds : 1) * exp_minus_abs(*value);
    double total = y == 0 ? extra + own : 1, share = y == 0 ? own / total : 1;
    double rest = y == 0 ? 0 : *value - (log_odds > 0 ? log_odds : 0);
    *value = rest + log(total / (1 + odds));
    *by_odds = 1 - share - extra / (1 + odds);
    return share;
}

static void inflate(const struct family_rows *rows, const struct operand *zi, struct counts *counts)
{
    const double *y = rows_of(rows, rows->likelihood->y);
    struct parameter_rows chance;
    _Alignas(64) double by_odds[BLOCK];
    size_t count = rows->count;
    parameter_rows_set(&chance, rows, rows->likelihood->family->n_parameters - 1, zi);
    SIMD
    for (size_t i = 0; i < count; i++) {
        double share = inflate_row(y[i], chance.values[i], counts->values + i, by_odds + i);
        counts->by_mean[i] *= share;
        counts->by_shape[i] *= share;
        by_odds[i] *= chance.slopes[i];
    }
    if (zi->partials)
        rows_store_partials(count, by_odds, rows_of(rows, rows->likelihood->weights), zi);
}

static double add_up(const struct family_rows *rows, struct counts *counts, double *partials)
{
    const struct family *family = rows->likelihood->family;
    const double *weights = rows_or_ones(rows, rows->likelihood->weights);
    if (family_has_extra_zeros(family))
        inflate(rows, &rows->operands[family->n_parameters - 1], counts);
    vector_multiply(rows->count, weights, counts->by_mean, partials);
    return vector_dot(rows->count, weights, counts->values);
}

static double poisson_fused(const struct family_rows *rows, double *partials)
{
    const double *y = rows_of(rows, rows->likelihood->y), *eta = rows->operands->values;
    size_t count = rows->count;
    struct counts counts;
    SIMD
    for (size_t i = 0; i < count; i++) {
        double mean = exp_bounded(eta[i]);
        counts.values[i] = y[i] * eta[i] - mean;
        counts.by_mean[i] = y[i] - mean;
        counts.by_shape[i] = 0;
    }
    return add_up(rows, &counts, partials);
}

/* lgamma(y + shape) - lgamma(shape) - y log shape, given log_gamma_rest of the shape and its slope.
 * It tends to 0 as the shape grows, and so does its error. */
INLINE double rising_excess(double y, double shape, double rest, double rest_slope, double *slope)
{
    double log_ratio = log_1p(y / shape), value = log_gamma_rest(y + shape, slope) - rest;
    *slope = *slope - rest_slope + log_ratio - y / shape;
    return value + (y + shape) * log_ratio - y;
}

/* The gamma functions depend only on y and the shape, so each distinct y needs them once. */
static double tally_sum(const struct family_tally *tally, double shape, double *by_shape)
{
    double rest_slope, rest = log_gamma_rest(shape, &rest_slope), values[BLOCK], slopes[BLOCK];
    size_t count = tally->count;
    SIMD
    for (size_t i = 0; i < count; i++)
        values[i] = rising_excess(tally->y[i], shape, rest, rest_slope, slopes + i);
    *by_shape = vector_dot(count, tally->weights, slopes);
    return vector_dot(count, tally->weights, values);
}

static double negbinomial_fused(const struct family_rows *rows, double *partials)
{
    const struct likelihood *l = rows->likelihood;
    const double *y = rows_of(rows, l->y), *weights = rows_or_ones(rows, l->weights);
    const double *eta = rows->operands[0].values;
    double shape = rows->operands[1].values[0], dispersion = 1 / shape, from_tally;
    double sum = tally_sum(&l->cache->tallies[rows->first / BLOCK], shape, &from_tally);
    size_t count = rows->count;
    struct counts counts;
    SIMD
    for (size_t i = 0; i < count; i++) {
        double mean = exp_bounded(eta[i]), excess = mean * dispersion;
        double log_ratio = log_1p(excess), share = 1 / (1 + excess);
        counts.values[i] = y[i] * exp_capped_argument(eta[i]) - (y[i] + shape) * log_ratio;
        counts.by_shape[i] = (y[i] * dispersion + 1) * excess * share - log_ratio;
        counts.by_mean[i] = (y[i] - mean) * share;
    }
    sum += add_up(rows, &counts, partials);
    if (rows->operands[1].partials)
        *rows->operands[1].partials = from_tally + vector_dot(count, weights, counts.by_shape);
    return shape > 0 ? sum : -INFINITY;
}

static double minus_log_factorial(double y, UNUSED double trials)
{
    return -lgamma1p(y);
}

static void poisson_log_zero(const struct lanes *lanes, struct densities *out)
{
    size_t count = lanes->count;
    SIMD
    for (size_t i = 0; i < count; i++) {
        out->values[i] = -lanes->values[1][i];
        out->partials[1][i] = -1;
    }
}

static void negbinomial_log_zero(const struct lanes *lanes, struct densities *out)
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
    .parameters = {POSITIVE_MU, CHANCE("zi")},
    .methods = UNIVARIATE(.dist = &dist_poisson, .slots = {1, 0}, .fused = poisson_fused,
                          .fused_constant = minus_log_factorial),
};

const struct family family_hurdle_poisson = {
    .name = "hurdle_poisson",
    COUNTS,
    .n_parameters = 2,
    .parameters = {POSITIVE_MU, CHANCE("hu")},
    .methods = UNIVARIATE(.dist = &dist_poisson, .slots = {1, 0}, .log_zero = poisson_log_zero),
};

const struct family family_negbinomial = {
    .name = "negbinomial",
    COUNTS,
    .n_parameters = 2,
    .parameters = {POSITIVE_MU, SHAPE("shape")},
    .methods = UNIVARIATE(.dist = &dist_neg_binomial_2, .slots = {1, 2}, .fused = negbinomial_fused,
                          .fused_constant = minus_log_factorial, .fused_by_tally = true,
                          .guess_shape = negbinomial_guess_shape),
};

const struct family family_zero_inflated_negbinomial = {
    .name = "zero_inflated_negbinomial",
    COUNTS,
    .n_parameters = 3,
    .parameters = {POSITIVE_MU, SHAPE("shape"), CHANCE("zi")},
    .methods = UNIVARIATE(.dist = &dist_neg_binomial_2, .slots = {1, 2, 0},
                          .fused = negbinomial_fused, .fused_constant = minus_log_factorial,
                          .fused_by_tally = true, .guess_shape = negbinomial_guess_shape),
};

const struct family family_hurdle_negbinomial = {
    .name = "hurdle_negbinomial",
    COUNTS,
    .n_parameters = 3,
    .parameters = {POSITIVE_MU, SHAPE("shape"), CHANCE("hu")},
    .methods = UNIVARIATE(.dist = &dist_neg_binomial_2, .slots = {1, 2, 0},
                          .log_zero = negbinomial_log_zero, .guess_shape = negbinomial_guess_shape),
};
