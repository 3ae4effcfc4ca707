/* Univariate distributions, with Stan's names and arguments. Densities keep all their constants,
 * and are minus infinity outside the support or where an argument is outside its domain. Partials
 * mean nothing where a result is not finite; in a count they are 0.
 *
 * The "operands" of a distribution are its value (0) and then its arguments (1, 2, 3). */
#ifndef DIST_DIST_H
#define DIST_DIST_H

#include "base/random.h"
#include "base/simd.h"
#include "base/status.h"

enum { DIST_ARGUMENTS = 3, DIST_OPERANDS = DIST_ARGUMENTS + 1 }; /* at most */

/* No domain holds an infinity. */
enum domain {
    DOMAIN_REAL,
    DOMAIN_POSITIVE,
    DOMAIN_NONNEGATIVE,
    DOMAIN_PROBABILITY,
    DOMAIN_SHARE,
    DOMAIN_COUNT
};

enum tail { TAIL_LOWER, TAIL_UPPER };

/* Both ends belong to it, and may be infinite. */
struct interval {
    double lower, upper;
};

#define WHOLE_LINE ((struct interval){-INFINITY, INFINITY})

/* Infinite where the integral diverges, and NaN where it is undefined. */
struct moments {
    double mean, variance;
};

struct dist_argument {
    const char *name;
    enum domain domain;
};

/* See dist/entry.h. */
struct dist_term;
struct dist_law;

struct dist {
    const char *name;
    size_t n_arguments;
    struct dist_argument arguments[DIST_ARGUMENTS];
    bool discrete;
    struct interval support;
    unsigned lower_operand, upper_operand; /* if not 0, the operand that is this end instead */

    /* The rest serves the functions below, which check what they pass to it. */
    unsigned logs; /* the operands whose logs the terms read, as bits */
    const struct dist_term *kernel, *normaliser, *base;
    /* Set the partials of the CDF, over the density, for arguments that have a closed form. */
    void (*cdf_slopes)(double x, const double *arguments, double *slopes);
    const struct dist_law *law;
    void (*law_arguments)(const double *arguments, double *converted); /* NULL: the same */
};

extern const struct dist *const dist_table[]; /* ends with NULL */

/* The log odds of a beta variate, which keep their digits where that would round to 1. It is not in
 * the table, and has only densities and draws. */
extern const struct dist dist_logit_beta;

/* The skew normal by its mean, sd and alpha, which is not in the table either. */
extern const struct dist dist_centred_skew_normal;

/* Whether those are its last two arguments: of the variate, or for a lognormal of its log. */
bool has_location_and_scale(const struct dist *dist);

/* NULL if there is none; dist_lookup also fails, with the nearest name. */
const struct dist *dist_find(const char *name);
const struct dist *dist_lookup(const char *name, struct status *status);

/* Fails, saying what is wanted, unless these are the right number of arguments in their domains. */
bool dist_check(const struct dist *dist, size_t n_arguments, const double *arguments,
                struct status *status);

/* The same for one argument, counted from 0, when the others are not yet known. */
bool dist_check_argument(const struct dist *dist, size_t argument, double value,
                         struct status *status);

bool dist_accepts(const struct dist *dist, const double *arguments);
struct interval dist_support(const struct dist *dist, const double *arguments);

/* One scalar, or a value for each row of a block. Unless `partials` is NULL, the partials of the
 * weighted sum are stored (not added) there: one for a scalar, else one a row. */
struct operand {
    const double *values;
    bool per_row;
    double *partials;
};

/* The weighted sum of the log density over count <= BLOCK rows. `weights` and `pointwise`, which
 * gets each row's log density without its weight, may be NULL. */
double dist_log_density_block(const struct dist *dist, size_t count, const struct operand *operands,
                              const double *weights, double *pointwise);

/* The log density of one value. `partials` is NULL, or has room for DIST_OPERANDS. */
double dist_log_density(const struct dist *dist, double x, const double *arguments,
                        double *partials);

/* The part of a log density that `base` gives. Of the arguments it reads only counts. */
double dist_log_base(const struct dist *dist, double x, const double *arguments);

/* A distribution with constant arguments, truncated to a range: what most priors are. */
struct dist_fixed {
    const struct dist *dist;
    double operands[DIST_OPERANDS], logs[DIST_OPERANDS];
    struct interval range; /* within the support */
    double constant;       /* not finite if the range has no mass */
};

/* The arguments must have passed dist_check. */
struct dist_fixed dist_fix(const struct dist *dist, const double *arguments, struct interval range);

/* The normalised log density and its derivative, at the cost of a few nanoseconds. */
double dist_fixed_log_density(const struct dist_fixed *fixed, double x, double *slope);

/* Everything below is NaN for arguments outside their domains. */

/* log P(X <= x), or in the upper tail log P(X > x). */
double dist_log_cdf(const struct dist *dist, double x, const double *arguments, enum tail tail);

/* The least x with P(X <= x) >= p, or in the upper tail with P(X > x) <= p. */
double dist_quantile(const struct dist *dist, double log_p, const double *arguments,
                     enum tail tail);

struct moments dist_moments(const struct dist *dist, const double *arguments);
double dist_draw(const struct dist *dist, const double *arguments, struct random *random);

struct mass_partials {
    unsigned wanted; /* the arguments to differentiate in, as bits from 0; the others get 0 */
    double arguments[DIST_ARGUMENTS];
    double lower, upper;
};

/* log P(lower <= X <= upper), accurate far into either tail. `partials` may be NULL. Those in
 * shapes, which have no closed form, are by differences and good to about eight digits. */
double dist_log_mass(const struct dist *dist, struct interval range, const double *arguments,
                     struct mass_partials *partials);

/* Quantiles, a draw and moments given that X is in the range; NaN if that has no mass. */
double dist_truncated_quantile(const struct dist *dist, double p, struct interval range,
                               const double *arguments);
double dist_truncated_log_quantile(const struct dist *dist, double log_p, struct interval range,
                                   const double *arguments, enum tail tail);
double dist_truncated_draw(const struct dist *dist, struct interval range, const double *arguments,
                           struct random *random);
double dist_truncated_mean(const struct dist *dist, struct interval range, const double *arguments);
double dist_truncated_variance(const struct dist *dist, struct interval range,
                               const double *arguments);

#endif
