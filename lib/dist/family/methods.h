/* What an entry of the family table is made of. Most families are univariate: they name a
 * distribution, and say which of its arguments each parameter becomes. */
#ifndef DIST_FAMILY_METHODS_H
#define DIST_FAMILY_METHODS_H

#include "dist/entry.h"
#include "dist/family/family.h"

/* The rows of one call. */
struct family_rows {
    const struct likelihood *likelihood;
    size_t first, count;
    const struct operand *operands;
};

/* These rows' part of one of the likelihood's arrays, which may be NULL. */
static inline const double *rows_of(const struct family_rows *rows, const double *array)
{
    return array ? array + rows->first : NULL;
}

/* The same, but ones for NULL. */
const double *rows_or_ones(const struct family_rows *rows, const double *array);

/* The distinct responses in one BLOCK of rows with their total weights, padded to whole vectors. */
struct family_tally {
    size_t count;
    double *y, *weights;
};

/* What depends only on the data; NULL where it is not needed. */
struct likelihood_cache {
    const double *log_y, *base;
    const double *trials;         /* of a multinomial */
    bool fusable;                 /* the data suit the family's fused kernel */
    const double *fused_constant; /* weighted */
    const struct family_tally *tallies;
    const void *own; /* whatever else the family needs */
};

/* A parameter over some rows, with its derivatives in its operand. A probability is held as its log
 * odds. A positive parameter has its logs too, and is NaN wherever it is negative. */
struct parameter_rows {
    _Alignas(64) double values[BLOCK], logs[BLOCK], slopes[BLOCK];
    bool per_row;
};

void parameter_rows_set(struct parameter_rows *out, const struct family_rows *rows,
                        size_t parameter, const struct operand *operand);

/* Derivatives of the first parameter's values in the second's operand, and the other way round. */
struct cross_slopes {
    _Alignas(64) double first[BLOCK], second[BLOCK];
};

struct family_methods {
    double (*evaluate)(const struct family_rows *rows, double *pointwise);
    void (*simulate)(const struct family_rows *rows, struct random *random, double *out);
    void (*mean)(const struct family_rows *rows, double *out);
    void (*cdf)(const struct family_rows *rows, const double *at, double *out); /* or NULL */
    void (*guess)(const struct likelihood *likelihood, struct guess *guesses);
    void (*prepare)(struct arena *arena, const struct likelihood *likelihood,
                    struct likelihood_cache *cache); /* or NULL */

    /* The rest is for univariate families. */
    const struct dist *dist;
    /* The operand of `dist` that each parameter becomes; 0 for the chance of an extra zero, and
     * the one after the last for the share of ones. Trials are its first argument. */
    size_t slots[FAMILY_PARAMETERS];
    /* Optional: turn the parameters into those arguments, in place. */
    void (*convert)(size_t count, struct parameter_rows *parameters, struct cross_slopes *cross);
    /* For a hurdle before counts, log P(0) under `dist` with its partials, accurate even when it is
     * tiny. */
    void (*log_zero)(const struct lanes *lanes, struct densities *out);
    /* Optional: a rough shape for a response of this mean and variance. */
    double (*guess_shape)(double mean, double variance);
    void (*refine_guesses)(const struct likelihood *likelihood,
                           struct guess *guesses);                    /* or NULL */
    void (*information)(const struct family_rows *rows, double *out); /* in mu, if it has kinks */
    bool guess_from_logs; /* mu is in the units of log y */
    bool linear;          /* in y and the trials, apart from a term in those alone */

    /* Optional: the sum and its partials in one pass, for a predictor under the default link and
     * modest counts, less each row's fused_constant (if there is one). */
    double (*fused)(const struct family_rows *rows, double *partials);
    double (*fused_constant)(double y, double trials);
    bool fused_by_tally; /* it also wants a scalar shape, and the rows of one tally */
};

double univariate_evaluate(const struct family_rows *rows, double *pointwise);
void univariate_simulate(const struct family_rows *rows, struct random *random, double *out);
void univariate_mean(const struct family_rows *rows, double *out);
void univariate_cdf(const struct family_rows *rows, const double *at, double *out);
void univariate_guess(const struct likelihood *likelihood, struct guess *guesses);
void univariate_prepare(struct arena *arena, const struct likelihood *likelihood,
                        struct likelihood_cache *cache);

#define UNIVARIATE(...)                                                                            \
    (&(const struct family_methods){univariate_evaluate, univariate_simulate, univariate_mean,     \
                                    univariate_cdf, univariate_guess, univariate_prepare,          \
                                    __VA_ARGS__})

/* Compute the cache of a likelihood whose rows need no checking. */
void likelihood_fill_cache(struct arena *arena, struct likelihood *likelihood);

/* The truncation bounds of a row, and the values that its observation leaves possible. */
struct interval likelihood_bounds(const struct likelihood *likelihood, size_t row);
struct interval likelihood_observed(const struct likelihood *likelihood, size_t row);

static inline double likelihood_weight(const struct likelihood *likelihood, size_t row)
{
    return likelihood->weights ? likelihood->weights[row] : 1;
}

/* The weighted mean and standard deviation of a column's finite values; the latter is always
 * positive. */
struct guess guess_column(const struct likelihood *likelihood, const double *column);

/* The weighted count of each category, plus a half. */
void guess_category_counts(const struct likelihood *likelihood, double *counts);

/* Each row's category, as its score or from 1, drawn by the family's means. */
void categories_simulate(const struct family_rows *rows, struct random *random, double *out);

/* Turn each row's log weights into the logs of shares, and give those too. */
void softmax_rows(size_t count, size_t n_categories, double (*p)[BLOCK], double (*log_p)[BLOCK]);

/* The same from the log odds of each category but the first; and the shares, times any trials. */
void categories_softmax(const struct family_rows *rows, double (*p)[BLOCK], double (*log_p)[BLOCK]);
void categories_mean(const struct family_rows *rows, double *out);

/* How many ordered categories lie at or below a value. Declared scores need not increase. */
size_t categories_up_to(const struct likelihood *likelihood, double value);

#define LINK_BIT(name) (1U << LINK_##name)
enum {
    REAL_LINKS = LINK_BIT(IDENTITY) | LINK_BIT(LOG) | LINK_BIT(INVERSE),
    COUNT_LINKS = LINK_BIT(LOG) | LINK_BIT(IDENTITY) | LINK_BIT(SQRT),
    CDF_LINKS = LINK_BIT(LOGIT) | LINK_BIT(PROBIT) | LINK_BIT(CLOGLOG),
    UNIT_LINKS = CDF_LINKS | LINK_BIT(IDENTITY) | LINK_BIT(LOG),
    USUAL_ADDITIONS = ADDITION_WEIGHTS | ADDITION_CENS | ADDITION_TRUNC,
};

/* Parameters that several families have. The prior on a shape has a tail heavy enough to let the
 * data be as concentrated as they like. */
/* clang-format off */
#define REAL_MU {.name = "mu", .support = SUPPORT_REAL, .link = LINK_IDENTITY}
#define POSITIVE_MU {.name = "mu", .support = SUPPORT_POSITIVE, .link = LINK_LOG}
#define UNIT_MU {.name = "mu", .support = SUPPORT_UNIT, .link = LINK_LOGIT, .prior = "beta(1, 1)"}
#define SIGMA {.name = "sigma", .support = SUPPORT_POSITIVE, .link = LINK_LOG, .response_scale = true}
#define SHAPE(text) \
    {.name = (text), .support = SUPPORT_POSITIVE, .link = LINK_LOG, .prior = "inv_gamma(0.4, 0.3)", .is_precision = true}
#define LOG_ODDS_MU \
    {.name = "mu", .support = SUPPORT_REAL, .link = LINK_LOGIT, .size = SIZE_ALL_BUT_ONE}
#define ORDINAL(kind) \
    .response = RESPONSE_ORDINAL, .n_parameters = 2, .links = CDF_LINKS, .allows = ADDITION_WEIGHTS, \
    .parameters = {{.name = "mu", .support = SUPPORT_REAL, .link = LINK_LOGIT}, \
                   {.name = "Intercept", .support = (kind), .link = LINK_IDENTITY, \
                    .size = SIZE_ALL_BUT_ONE}}
#define CHANCE(text) \
    {.name = (text), .support = SUPPORT_UNIT, .link = LINK_LOGIT, .prior = "beta(1, 1)"}
/* clang-format on */

/* clang-format off */
#define FAMILIES(ROW) \
    ROW(gaussian) \
    ROW(student) \
    ROW(skew_normal) \
    ROW(asym_laplace) \
    ROW(von_mises) \
    ROW(lognormal) \
    ROW(shifted_lognormal) \
    ROW(gamma) \
    ROW(exponential) \
    ROW(weibull) \
    ROW(cox) \
    ROW(beta) \
    ROW(bernoulli) \
    ROW(binomial) \
    ROW(beta_binomial) \
    ROW(poisson) \
    ROW(negbinomial) \
    ROW(zero_inflated_poisson) \
    ROW(zero_inflated_negbinomial) \
    ROW(zero_inflated_binomial) \
    ROW(zero_inflated_beta) \
    ROW(zero_one_inflated_beta) \
    ROW(hurdle_poisson) \
    ROW(hurdle_negbinomial) \
    ROW(hurdle_lognormal) \
    ROW(hurdle_gamma) \
    ROW(categorical) \
    ROW(multinomial) \
    ROW(dirichlet) \
    ROW(cumulative) \
    ROW(sratio) \
    ROW(cratio) \
    ROW(acat) \
    ROW(multi_normal)
/* clang-format on */

#define DECLARE_FAMILY(name) extern const struct family family_##name;
FAMILIES(DECLARE_FAMILY)

#endif
