/* One mode of a target: the climb to it, and a rough normal there. A coordinate whose scale is
 * zero is held where it is. */
#ifndef INFER_MODE_MODE_H
#define INFER_MODE_MODE_H

#include "infer/mvt.h"
#include "num/lbfgs.h"

struct mode {
    struct mvt mvt; /* centred on it */
    double height;
    bool smooth; /* the mvt has its exact curvature; see infer/mode/laplace.h */
};

/* Laplace's approximation to the log of the target's integral around a mode. */
double mode_log_mass(const struct mode *mode);

/* One thread's means of moving over a target. */
struct climber {
    const struct target *target;
    void *workspace;
    size_t n_evaluations; /* so far, in units of the first one's work */
    double *x, *gradient; /* scratch */
    double first_work;
};

struct climber climber_new(struct arena *arena, const struct target *target, void *workspace);

/* The log density, or minus infinity; the second also sets the climber's gradient. */
double climber_height(struct climber *climber, const double *x);
double climber_slope(struct climber *climber, const double *x);

struct climb {
    const struct metric *metric; /* roughly the covariance */
    double tolerance;            /* the gain that may be left */
    size_t most_steps;

    /* Shown each point and its gradient, it may end the climb; or NULL. */
    bool (*has_arrived)(void *context, const double *x, const double *gradient);
    void *context;
};

/* Move x uphill: by L-BFGS, and by compass search in any stepped coordinates. */
struct optimum climber_climb(struct climber *climber, const struct climb *climb, double *x);

/* Climb from the mode's centre where its scales may be far out, mending those on the way. The
 * metric is left diagonal. */
void mode_settle(struct climber *climber, struct mode *mode);

/* Set the scales of the coordinates that may have any to their sds given all the others, starting
 * from those that the mvt has. */
void mode_scale(struct climber *climber, struct mode *mode);

/* Then add their correlations, with each other and with the rest. */
void mode_whiten(struct climber *climber, struct mode *mode);

#endif
