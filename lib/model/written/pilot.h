/* A search of the posterior before it is sampled. Private to model/written. */
#ifndef MODEL_WRITTEN_PILOT_H
#define MODEL_WRITTEN_PILOT_H

#include "infer/mode/mode.h"
#include "model/written/parts.h"

/* The search stands at the centre of its mode, whose metric is diagonal. The model's own map stays
 * the identity until the search ends. */
struct pilot {
    struct arena *arena;
    struct written *written;
    struct written_workspace *workspace;
    size_t dimension, n_leading;
    struct climber climber; /* on the target, or on its blur */
    struct mode mode;
    size_t spiking;       /* a scale that climbs must leave alone, or NO_SLOT */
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
    double *slots;
};

struct station pilot_station(struct arena *arena, const struct pilot *pilot);
void pilot_return(struct pilot *pilot, const struct station *station);

/* From settle.c. Build the plan about the mode, which stays where it is. Returns whether its
 * curvature was as the last plan had it. */
bool pilot_replan(struct pilot *pilot);

/* Alternate between planning about the mode and climbing. False if the plan would
 * lose digits there, or if it may hide an improper posterior. */
bool pilot_settle(struct pilot *pilot);

/* From effects.c. Fit the pseudo-likelihoods, the lowest level first, and climb again; or go back
 * if that loses the way. */
void pilot_refit(struct pilot *pilot);

/* If the model has effects, find the mode of its blur from the start. Stay there if that describes
 * the posterior better than the present mode does, and mark the target as having a false mode. */
void pilot_blur(struct arena *arena, struct pilot *pilot, const struct station *start);

/* From spike.c. A climb from `start` has ended at `end`, perhaps in a spike where a scale vanishes.
 * Fails if that has endless mass. If it has none, and the target has no better centre yet, moves to
 * where the mass is. */
bool pilot_check_spike(struct pilot *pilot, const struct station *start, const struct station *end,
                       struct status *status);

/* From improper.c. Fails if the density does not fall away from here along an improper prior. */
bool pilot_check_proper(struct pilot *pilot, struct status *status);

#endif
