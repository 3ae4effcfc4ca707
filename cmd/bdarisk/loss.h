/* The loss of an estimate `a` of theta, and its mean under a conjugate posterior. */
#ifndef BDARISK_LOSS_H
#define BDARISK_LOSS_H

#include "calc/batch.h"
#include "calc/breaks.h"
#include "calc/written.h"
#include "cli/points.h"

/* Standard deviations past which a normal density underflows. */
#define UNDERFLOW_SCORE 37.5

enum loss_kind {
    LOSS_SQUARED,
    LOSS_WEIGHTED, /* squared, over the variance of one observation */
    LOSS_ABSOLUTE,
    LOSS_ZERO_ONE, /* 1 if the error is beyond the tolerance */
    LOSS_WRITTEN
};

struct loss {
    enum loss_kind kind;
    double tolerance;
    double variance[3]; /* of one observation, by powers of theta; the caller sets it */
    struct batch *written;
    struct breaks *breaks; /* of that */
};

bool loss_parse(struct arena *arena, const char *text, struct loss *loss, struct status *status);
double loss_at(const struct loss *loss, double theta, double a);

/* Add to some increasing cuts, up to `most` in all, the places within a grid where a written loss
 * breaks. The grid is of whichever of theta and the estimate is NULL. */
void loss_add_breaks(const struct loss *loss, const double *theta, const double *a,
                     struct points grid, size_t most, struct points *cuts);

/* The mean over several finite estimates, with these probabilities. */
double loss_mean(const struct loss *loss, double theta, size_t count, const double *estimates,
                 const double *masses);

/* A beta, gamma or normal distribution. */
struct belief {
    const struct dist *law;
    double arguments[DIST_ARGUMENTS];
};

double loss_expected(const struct loss *loss, const struct belief *belief, double a);

/* The estimate with the least expected loss, or NaN. A shape of 0 puts all the mass at one end. */
double loss_best(const struct loss *loss, const struct belief *belief);

#endif
