/* The normal statements of a written-out model, as standard normal deviations that are linear in
 * its locations. */
#ifndef MODEL_EXACT_DEVIATIONS_H
#define MODEL_EXACT_DEVIATIONS_H

#include "model/exact/algebra.h"
#include "model/exact/piece.h"

/* (offset + the sum of weights times variables) times the root of the scale's precision. */
struct deviation {
    double offset;
    size_t first, count; /* its terms */
    size_t scale;        /* a variable, or NO_VARIABLE */
};

struct deviations {
    size_t count, n_terms;
    struct deviation *items;
    struct deviation_term {
        size_t variable;
        double weight;
    } * terms;
    double log_constant;                /* of their densities, beyond the scales' share */
    const struct scalar_prior **priors; /* of each variable that is a scale */
};

bool part_is_normal(const struct part *part);

/* Add such a likelihood or prior. */
bool deviations_add(struct deviations *deviations, struct algebra *algebra, const struct part *part,
                    struct status *status);

/* Some of the variables, and all the deviations that hold them. */
struct deviation_block {
    size_t n_variables, n_deviations;
    size_t *variables, *deviations;
};

/* Divide the locations and scales into blocks that share no deviation. */
struct deviation_block *deviations_blocks(const struct deviations *deviations,
                                          const struct algebra *algebra, size_t *n_blocks);

/* system.c. `room` has an item for each of the model's variables. */
const struct gaussian *block_as_gaussian(const struct deviation_block *block,
                                         const struct deviations *deviations,
                                         const struct algebra *algebra, size_t *room,
                                         struct status *status);

#endif
