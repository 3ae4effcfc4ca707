/* Response families, with brms's names and parameters, and the likelihood of data under one.
 *
 * Fill in the first part of a struct likelihood, call likelihood_prepare, and then evaluate it,
 * from any number of threads. The calls take an array of operands: likelihood_parameter_size of
 * them for each of the family's parameters in turn. An operand is either a linear predictor on its
 * link's scale, whose values[0] belongs to the first row of the call, or a scalar on its natural
 * scale. (Where the response is categories, the natural scale of mu is that of its predictor.) A
 * call takes from 1 to BLOCK rows. */
#ifndef DIST_FAMILY_FAMILY_H
#define DIST_FAMILY_FAMILY_H

#include "base/arena.h"
#include "dist/dist.h"
#include "dist/family/link.h"

enum { FAMILY_PARAMETERS = 4, FAMILY_CATEGORIES = 256, FAMILY_KNOTS = 30 }; /* at most */

enum parameter_support {
    SUPPORT_REAL,
    SUPPORT_POSITIVE,
    SUPPORT_UNIT,
    SUPPORT_SLOPES,     /* positive scalars */
    SUPPORT_THRESHOLDS, /* scalars in the place of an intercept */
    SUPPORT_ORDERED,    /* the same, but increasing */
    SUPPORT_CHOLESKY, /* scalars: the lower factor of a correlation matrix by rows, with diagonal */
};

/* With K categories or columns: 1, K - 1, K, or K (K + 1) / 2 operands; or one a knot. */
enum parameter_size { SIZE_ONE, SIZE_ALL_BUT_ONE, SIZE_EACH, SIZE_TRIANGLE, SIZE_KNOTS };

struct family_parameter {
    const char *name;
    enum parameter_support support;
    enum link link;      /* the default */
    const char *prior;   /* for when it has no formula; NULL if that must follow the data's scale */
    bool response_scale; /* a standard deviation, in the units of mu's predictor under identity */
    bool is_floor;       /* of the response */
    bool is_precision;   /* what a row says of its mean grows with it */
    enum parameter_size size;
};

/* Of one that is a single number. */
struct interval parameter_range(const struct family_parameter *parameter);

enum response {
    RESPONSE_REAL,
    RESPONSE_ANGLE,    /* from -pi to pi */
    RESPONSE_POSITIVE, /* this and the next may also be an extra zero or one */
    RESPONSE_UNIT,     /* strictly between 0 and 1 */
    RESPONSE_BINARY,   /* 0 or 1 */
    RESPONSE_COUNT,    /* at most the trials, where there are any */
    RESPONSE_CATEGORY, /* 1 to K; the first is the reference */
    RESPONSE_ORDINAL,  /* 1 to K */
    RESPONSE_COUNTS,   /* K columns, which add up to the trials, where those are given */
    RESPONSE_SHARES,   /* K columns, which add up to 1 */
    RESPONSE_REALS,    /* K columns, which are NaN where a row lacks them */
};

/* What may follow the bar on the left of a formula, as bits. */
enum addition {
    ADDITION_TRIALS = 1,
    ADDITION_SE = 2,
    ADDITION_WEIGHTS = 4,
    ADDITION_CENS = 8,
    ADDITION_TRUNC = 16,
};

struct family_methods; /* see dist/family/methods.h */

struct family {
    const char *name;
    enum response response;
    size_t n_parameters;
    struct family_parameter parameters[FAMILY_PARAMETERS]; /* mu is first */
    unsigned links;                                        /* those for mu, as bits 1 << link */
    unsigned needs, allows;                                /* additions */
    const struct family_methods *methods;
};

extern const struct family *const family_table[]; /* ends with NULL */

/* NULL and a usage error with the nearest name, if there is none. */
const struct family *family_lookup(const char *name, struct status *status);

/* The link for mu of this name, or the default for NULL. Fails, listing those the family allows. */
bool family_link(const struct family *family, const char *name, enum link *link,
                 struct status *status);

/* Whether a parameter is the chance of a zero that its distribution does not supply; and whether
 * the last is the share of those that are ones instead. */
bool family_has_extra_zeros(const struct family *family);
bool family_has_extra_ones(const struct family *family);

/* Whether the likelihood is a mass rather than a density. */
bool family_is_discrete(const struct family *family);

/* brms's codes and meanings: Y <= y, Y = y, Y > y, and y < Y <= censored_upper. */
enum censoring { CENSORED_LEFT = -1, CENSORED_NOT, CENSORED_RIGHT, CENSORED_INTERVAL };

struct joint;
struct likelihood_cache;

/* The arrays are borrowed, have a value for each row, and are NULL where they do not apply. */
struct likelihood {
    const struct family *family;
    enum link link; /* of mu; the other parameters use their defaults */
    size_t n_rows;
    size_t n_categories; /* K, where the response has categories or several columns */
    const double *y;     /* column k starts at y + k * n_rows; NULL if only predicting */
    const double *trials, *weights;
    const double *se;
    bool se_with_sigma; /* add sigma to se in quadrature; otherwise se leaves no sigma */
    const double *censoring, *censored_upper;
    const double *lower, *upper; /* truncation; the bounds are possible values */
    const double *scores; /* for each category, what stands for it in predictions; else 1 to K */

    size_t n_knots;
    const double *knots; /* of a baseline hazard, as logs of times */
    bool may_lack;       /* a row's response, which is then NaN; only a joint can evaluate it */
    const struct joint *joint; /* see dist/family/joint.h; or NULL */
    const size_t *joint_rows;  /* which of its rows these are; NULL for all */

    /* Set by likelihood_prepare and likelihood_merge. */
    double constant; /* add this once to the sum over all rows; 0 unless rows were merged */
    size_t bad_row;  /* after a failure, the row at fault, or n_rows if no one row is */
    const struct likelihood_cache *cache;
};

/* Check the additions and every row, and compute what depends only on the data. The message names
 * no row: put the line of bad_row before it. */
bool likelihood_prepare(struct arena *arena, struct likelihood *likelihood, struct status *status);

/* The operands of one parameter (0 for a sigma that se() replaces), and of them all. */
size_t likelihood_parameter_size(const struct likelihood *likelihood, size_t parameter);
size_t likelihood_n_operands(const struct likelihood *likelihood);

size_t likelihood_parameter_of(const struct likelihood *likelihood, size_t operand);
enum link likelihood_link(const struct likelihood *likelihood, size_t parameter);

double likelihood_total_weight(const struct likelihood *likelihood);

/* The least response that is known not to be larger. */
double likelihood_least(const struct likelihood *likelihood);

/* The columns of y: 1 or K. */
size_t likelihood_n_columns(const struct likelihood *likelihood);

/* The weighted log likelihood of count <= BLOCK rows, with the partials that the operands ask for.
 * It is fastest if the calls start at multiples of BLOCK and take all the rows they can.
 * `pointwise` is NULL, or gets each row's log likelihood without its weight. */
double likelihood_evaluate(const struct likelihood *likelihood, size_t first_row, size_t count,
                           const struct operand *operands, double *pointwise);

/* Each row's weighted Fisher information in an operand, if the log likelihood has kinks in it and
 * so no curvature to measure. Otherwise false. */
bool likelihood_information(const struct likelihood *likelihood, size_t first_row, size_t count,
                            const struct operand *operands, size_t operand, double *out);

/* Rows with equal predictors may be merged if their keys are equal too. The key leaves out y and
 * the trials where the log likelihood is linear in them. Returns its length, the same for all rows
 * and at most likelihood_n_columns + LIKELIHOOD_KEY_EXTRA. */
enum { LIKELIHOOD_KEY_EXTRA = 6 };
size_t likelihood_merge_key(const struct likelihood *likelihood, size_t row, double *key);

/* A prepared likelihood with a row for each group, where row i belongs to groups[i]. With its
 * `constant`, its sum is that of the original. It serves only for that sum and its partials. */
struct likelihood likelihood_merge(struct arena *arena, const struct likelihood *likelihood,
                                   const size_t *groups, size_t n_groups);

/* A prepared likelihood with no weights, and with these rows, or so many copies of each in turn. */
struct likelihood likelihood_select(struct arena *arena, const struct likelihood *likelihood,
                                    size_t n_rows, const size_t *rows);
struct likelihood likelihood_repeat(struct arena *arena, const struct likelihood *likelihood,
                                    size_t times);

/* A rough value from the data, on the link's scale (link_invert gives a scalar's), and the size of
 * a large change in it, which is 1 where the link leaves no units. Always finite; scale > 0. */
struct guess {
    double location, scale;
};

/* One guess for each operand. */
void likelihood_guess(const struct likelihood *likelihood, struct guess *guesses);

/* Prediction for count <= BLOCK rows, under truncation but without censoring. Column k of a result
 * starts at out + k * count. Results are NaN where the operands are outside their supports. */

/* A simulated response: likelihood_n_columns columns. */
void likelihood_simulate(const struct likelihood *likelihood, size_t first_row, size_t count,
                         const struct operand *operands, struct random *random, double *out);

/* The expected response: one column, or K (for categories, their probabilities). */
size_t likelihood_n_means(const struct likelihood *likelihood);
void likelihood_mean(const struct likelihood *likelihood, size_t first_row, size_t count,
                     const struct operand *operands, double *out);

/* P(Y <= at[i]) for each row, if the response is one ordered value. */
bool family_has_cdf(const struct family *family);
void likelihood_cdf(const struct likelihood *likelihood, size_t first_row, size_t count,
                    const struct operand *operands, const double *at, double *out);

#endif
