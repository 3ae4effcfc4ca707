/* A search of the posterior before it is sampled. Private to model/written. */
#ifndef MODEL_WRITTEN_PILOT_H
#define MODEL_WRITTEN_PILOT_H

#include "model/written/parts.h"

/* The search stands at the origin of its map. The units of the leading coordinates follow their
 * conditional sds. */
struct pilot {
    struct written *written;
    struct workspace *workspace;
    size_t dimension, n_leading;
    struct affine map;
    size_t held;          /* a coordinate that climbing leaves alone, or NO_SLOT */
    double *x, *gradient; /* x is scratch, and is left as zeros */
};

static inline struct affine affine_copy(struct arena *arena, size_t dimension, struct affine map)
{
    return (struct affine){COPY(arena, double, map.origin, dimension),
                           COPY(arena, double, map.unit, dimension)};
}

static inline bool is_bounded(const struct part *part)
{
    return part->stage.has & (1U << RESULT_FLOOR | 1U << RESULT_CEILING);
}

/* The log density where the search stands. */
double pilot_density(struct pilot *pilot);

/* Move to a mode, or as far as the search can go, and give the log density there. */
double pilot_climb(struct pilot *pilot);

/* From effects.c. Fit the stand-ins, the lowest level first, and climb again from a mode of height
 * `top`; or go back if that loses the way. */
double pilot_refit(struct pilot *pilot, double top);

/* The log volume of the effects at such a mode, if they are narrower than their stand-ins say; or
 * 0. At a correlation of 1, say, a peak can be the highest and yet hold no mass. */
double pilot_log_width(struct pilot *pilot, double top);

/* If a part is a scale that holds effects together here, move to where they are free. Noise may be
 * standing for what are really differences between groups, with a valley between the two. */
bool pilot_unpool(struct pilot *pilot, const struct part *part);

/* From improper.c. Fails if the density does not fall away from here along an improper prior. */
bool pilot_check_proper(struct pilot *pilot, struct status *status);

#endif
