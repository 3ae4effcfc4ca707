/* What the files of the univariate families share with the joint one. */
#ifndef DIST_FAMILY_UNIVARIATE_H
#define DIST_FAMILY_UNIVARIATE_H

#include "dist/family/methods.h"

/* Some rows, with their parameters turned into the distribution's arguments. */
struct block {
    struct lanes lanes;
    struct parameter_rows parameters[FAMILY_PARAMETERS];
    struct cross_slopes cross;
    struct densities positive; /* log P(Y > 0) under the distribution, for a hurdle */
    const struct family_rows *rows;
    const struct family_methods *methods;
    const struct operand *operands[FAMILY_PARAMETERS]; /* NULL for a sigma that se() replaces */
    const double *zero_log_odds;                       /* of an extra zero, or NULL */
    const double *one_log_odds;                        /* that it is a one instead, or NULL */
    size_t last_slot;
    unsigned wanted; /* arguments whose partials are needed */
};

void block_start(struct block *block, const struct family_rows *rows);

/* Carry weighted partials in those arguments to the operands. */
void block_store_partials(const struct block *block, const struct densities *log,
                          const double *weights);

/* From inversion.c: continuous responses from standard normal scores. */
struct inversion {
    struct family_rows rows;
    struct block block;
    struct densities slopes; /* of each value: in its score, and then in the arguments */
    double widenings[BLOCK]; /* of a normal's: those of the first in its sd */
};

/* Replace the values of the rows that are latent. Those that are not NaN are readings of a normal,
 * whose errors are the likelihood's se. */
void inversion_start(struct inversion *inversion, const struct family_rows *rows,
                     const double *latent, const double *scores, double *values);

/* Add to the operands' partials, from those in the values and, unless it is NULL, those in a
 * normal's slopes in its scores. */
void inversion_backward(struct inversion *inversion, const double *pulls,
                        const double *spread_pulls);

#endif
