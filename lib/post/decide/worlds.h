/* What a decision is uncertain about: draws, or the nodes of a quadrature, each with a weight. */
#ifndef POST_DECIDE_WORLDS_H
#define POST_DECIDE_WORLDS_H

#include "post/batch.h"
#include "post/series.h"

struct worlds {
    struct arena *arena;
    struct draws draws;
    size_t count;
    double *weights;       /* they add up to 1 */
    struct series *series; /* its Monte Carlo errors are NaN unless the worlds are draws */
    bool sampled;
    const struct distribution *law; /* of the one variable, if it was given */
};

/* Draws of a target that a decision can rest on. */
bool worlds_read(struct arena *arena, const struct strings *paths,
                 const struct draws_options *options, struct worlds *worlds, struct status *status);

/* From text such as "rate ~ gamma(11, 6)". */
bool worlds_from_law(struct arena *arena, const char *text, struct worlds *worlds,
                     struct status *status);

/* States with these probabilities, and no variables. */
struct worlds worlds_from_chances(struct arena *arena, size_t count, const double *chances);

static inline const double *worlds_column(const struct worlds *worlds, size_t variable)
{
    return worlds->draws.values + variable * worlds->count;
}

struct estimate {
    double value, error;
};

/* Of a value in each world. */
struct estimate worlds_mean(const struct worlds *worlds, const double *values);

/* False if that mean rests on tails of a law that lie beyond its nodes. The message follows the
 * name of what has the values. */
bool worlds_reach(const struct worlds *worlds, const double *values);

#define UNREACHED                                                                                  \
    "has no mean, or one that rests on very remote values\n"                                       \
    "bound it, or truncate the distribution, as with T[LO, HI]"

/* Of one of the variables. */
struct estimate worlds_quantile(const struct worlds *worlds, const double *variable, double p);

/* An expression over the variables and over further inputs, which hide any of the same name. */
struct formula {
    const struct worlds *worlds;
    struct batch *batch;
    size_t n_variables;     /* that it reads */
    struct feed *variables; /* their feeds */
    struct feed *inputs[2]; /* for the caller to set; NULL for one that it does not read */
};

bool formula_compile(struct formula *formula, const struct worlds *worlds, const char *text,
                     const struct strings *inputs, struct status *status);

/* Its value in each world. */
void formula_run(const struct formula *formula, double *out);

#endif
