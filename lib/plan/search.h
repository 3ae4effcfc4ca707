/* What the files of the pilot share. */
#ifndef PLAN_SEARCH_H
#define PLAN_SEARCH_H

#include "infer/mode/mode.h"
#include "plan/pilot.h"

/* The search stands at the centre of its mode, whose metric is diagonal. The plan's origins stay at
 * zero until the search ends. */
struct pilot {
    struct arena *arena, *plan_arena; /* the second holds the present latent Gaussian */
    struct plan *plan;
    struct graph *graph;
    struct plan_state *work;
    bool guessed; /* every parameter starts from a guess, with a scale to suit */
    size_t dimension;
    struct climber climber; /* on the target, or on its blur */
    struct mode mode;
    size_t spiking;       /* a scale that climbs must leave alone, or NONE */
    double *x, *gradient; /* x is an offset in the mode's scales, and is left as zeros */
};

/* The log density at the offset, with its gradient in that. */
double pilot_density(struct pilot *pilot);

/* Move to a mode, or as far as the search can go, and give the climber's density there. */
double pilot_climb(struct pilot *pilot);

/* The log of the product of the leading scales, but for those that are held. */
double pilot_log_volume(const struct pilot *pilot);

/* Where a search stands, with the pseudo-likelihoods that give its coordinates their meaning. */
struct station {
    struct mode mode;
    double *values;
};

struct station pilot_station(struct arena *arena, const struct pilot *pilot);
void pilot_return(struct pilot *pilot, const struct station *station);

/* From settle.c. Build the latent Gaussian about the workspace's values, and make those the start.
 * The second does so at the mode, and returns whether its curvature was as the last plan had it. */
void pilot_linearise(struct pilot *pilot);
bool pilot_replan(struct pilot *pilot);

/* Alternate between climbing and planning about the mode, until that stays put. */
enum pilot_outcome pilot_settle(struct pilot *pilot);

/* From average.c: once it has, build the latent Gaussian from an average over the posterior, if
 * that is worth while. */
void pilot_average(struct pilot *pilot);

/* From guess.c: the target's guesser, whose model is the plan. */
void plan_guess(const void *plan, const double *mode, size_t n, struct random *random,
                double *points);

/* From subsets.c. If errors have heavy tails, return some rows as they are at the state's values;
 * and move those values to a fit to a random subset of them. */
const struct cases *subsets_start(struct arena *arena, struct graph_state *state);
void subsets_guess(const struct cases *cases, bool central, struct random *random,
                   struct graph_state *state);

/* From pseudo-likelihood.c. Fit the pseudo-likelihoods, the lowest level first, and climb again; or
 * go back if that loses the way. */
void pilot_refit(struct pilot *pilot);

/* How all that depends on a parameter pulls on an element, at the free value u. The first measures
 * that for each, by a step in z, and the second makes it their pseudo-likelihood. */
struct probe {
    double u, slope, curvature;
};

#define PROBE_STEP 0.05

void pilot_probe(struct pilot *pilot, const struct op *op, double step, struct probe *probes);
void pilot_match(struct pilot *pilot, const struct op *op, const struct probe *probes);

/* From walk.c: fit them along a short Markov chain instead, and move to its mean. False if it has
 * no density to start from. */
bool pilot_walk(struct pilot *pilot);

/* If the model has effects, find the mode of its blur from the start. Stay there if that describes
 * the posterior better than the present mode does, and mark the target as having a false mode. */
void pilot_blur(struct arena *arena, struct pilot *pilot, const struct station *start);

/* From exact-fit.c. A climb from `start` has ended at `end`, perhaps in a spike where a scale
 * vanishes. Fails if that has endless mass. If it has none, and the target has no better centre
 * yet, moves to where the mass is. */
bool pilot_check_spike(struct pilot *pilot, const struct station *start, const struct station *end,
                       struct status *status);

/* From improper.c. Whether the density fails to fall, far out along a parameter on a log scale. */
bool pilot_has_endless_tail(struct pilot *pilot, const struct op *op, int side);

/* Fails if the density does not fall away from here along an improper prior. */
bool pilot_check_proper(struct pilot *pilot, struct status *status);

#endif
