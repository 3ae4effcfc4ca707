/* Independence proposals for a target's slow coordinates, between paths in the others.
 *
 * Where a few scales decide a factorisation, a path that moves them pays at every step for a new
 * factor and its derivative. A proposal pays once, for the factor alone, and can cross a long tail
 * or a funnel in one move. It is a mixture of t's, in coordinates that are warped to be nearly
 * normal. A poor fit costs time, and never changes the answer. See scout.h for the fit. */
#ifndef INFER_MCMC_INDEPENDENCE_H
#define INFER_MCMC_INDEPENDENCE_H

#include "infer/mcmc/kernel.h"
#include "infer/transform/reparam.h"
#include "infer/transform/subtarget.h"

/* A point in the reparameterisation's coordinates. */
struct slow_point {
    double *y, log_jacobian, log_mixture;
};

/* One chain's, whose subtarget holds the slow coordinates. */
struct proposer {
    struct reparam *reparam; /* of the slow coordinates */
    struct mvt_mixture mixture;
    size_t n_tries;       /* in a move */
    double joined_chance; /* that a move's tries are each joined to a path of one step */

    double n_tried, n_accepted; /* the second adds up chances */
    struct subtarget *subtarget;
    void *spare; /* a workspace for trials, so that the subtarget's keeps its factor */
    struct slow_point now, trial;
    double *point, *scratch;
};

/* With the first four members of another, at the centre of the reparameterisation. */
struct proposer *proposer_new(struct arena *arena, const struct proposer *like,
                              struct subtarget *subtarget);

/* The log density of the whole, Jacobian included, with the slow coordinates at y. */
double proposer_evaluate(struct proposer *proposer, const double *y);

/* Follow a change in the subtarget's point. */
void proposer_take_point(struct proposer *proposer);

/* Move the subtarget's point further from the centre than a draw would be. */
void proposer_scatter(struct proposer *proposer, double spread, struct random *random);

/* Move it from where the whole has this log density, by its tries and perhaps a step of a random
 * walk. Returns whether it did move. */
bool proposer_move(struct proposer *proposer, bool with_walk, double log_density,
                   struct random *random);

/* The same with paths, for a Hamiltonian kernel on the subtarget. */
struct move proposer_move_with_paths(struct proposer *proposer, struct kernel *kernel,
                                     struct position *position, struct random *random);

#endif
