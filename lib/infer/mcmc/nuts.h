/* The No-U-Turn sampler, with multinomial selection and the generalised U-turn criterion
 * (Betancourt 2017, appendix A). */
#ifndef INFER_MCMC_NUTS_H
#define INFER_MCMC_NUTS_H

#include "base/random.h"
#include "infer/mcmc/leapfrog.h"

enum { NUTS_MOST_DEPTH = 20 };

struct transition {
    double accept_stat, step, energy;
    double rough_share; /* of its steps, those that needed shorter leapfrog steps */
    double worst_error; /* the largest rise of the energy along the path */
    size_t depth, n_leapfrogs;
    bool divergent, moved;
};

struct nuts;

struct nuts *nuts_new(struct arena *arena, struct dynamics *dynamics);

/* Move an evaluated state, doubling the path at most `depth` times. */
struct transition nuts_move(struct nuts *nuts, struct state *state, double step, size_t depth,
                            struct random *random);

#endif
