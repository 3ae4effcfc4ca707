/* Multinomial and categorical likelihoods, each given before the prior of its chances. Both are
 * given by their first parts. */
#ifndef MODEL_EXACT_DIRICHLET_H
#define MODEL_EXACT_DIRICHLET_H

#include "model/exact/algebra.h"
#include "model/exact/recognise.h"

/* Start with zeros. */
struct tallies {
    size_t count;
    struct counted *items;
};

bool dirichlet_add_likelihood(struct tallies *tallies, struct algebra *algebra,
                              const struct part *part, struct status *status);

/* Add a piece for each simplex. */
bool dirichlet_add_prior(const struct tallies *tallies, struct algebra *algebra,
                         const struct part *part, struct exact_solution *solution,
                         struct status *status);

#endif
