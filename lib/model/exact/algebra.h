/* Reads the stages of a written-out model: whether a result is known, linear in the variables, or a
 * power of one. What cannot be read so is a failure that says why. */
#ifndef MODEL_EXACT_ALGEBRA_H
#define MODEL_EXACT_ALGEBRA_H

#include "calc/distribution.h"
#include "model/written/parts.h"

#define NO_VARIABLE SIZE_MAX

/* What a parameter is to the statements that use it. */
struct use {
    enum use_kind { USE_NONE, USE_LOCATION, USE_SCALE, USE_RATE, USE_CHANCE } kind;
    double power; /* that makes it a precision or a rate */
};

struct algebra {
    struct arena *arena;
    const struct written *written;
    const struct model *model;
    size_t *variables; /* by slot */
    struct sum_reader reader;
    struct slot_source *sources; /* one for each part, as are the uses */
    struct use *uses;
};

struct algebra *algebra_new(struct arena *arena, const struct model *model);

/* The part that sets a variable. */
const struct part *algebra_part(const struct algebra *algebra, size_t variable);

static inline struct use *algebra_use(const struct algebra *algebra, const struct part *part)
{
    return &algebra->uses[part - algebra->written->parts];
}

/* Fails if the variable's part is already used in another way. */
bool algebra_set_use(struct algebra *algebra, size_t variable, struct use use,
                     struct status *status);

/* A result whose addends have no scales, and whose variables become locations. */
bool read_affine(struct algebra *algebra, const struct part *part, size_t result,
                 struct affine_sum *sum, struct status *status);

/* For each item, factor x^power (1 - x)^other_power. */
struct monomial {
    const size_t *variables; /* x; NULL if there is none */
    double *factors;
    double power, other_power;
};

bool read_monomial(const struct algebra *algebra, const struct part *part, size_t result,
                   struct monomial *monomial, struct status *status);

/* The prior of one item, within the range that the parameter's uses allow. Its distribution is NULL
 * if it is improper. */
bool read_prior(const struct part *part, size_t item, struct distribution *prior,
                struct status *status);

#endif
