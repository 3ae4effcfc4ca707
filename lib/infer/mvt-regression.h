/* A mixture fitted to a density's values, and not to the moments of its points. Values have no
 * Monte Carlo error, so a few hundred give a far closer fit, in the tails too. */
#ifndef INFER_MVT_REGRESSION_H
#define INFER_MVT_REGRESSION_H

#include "infer/mvt.h"

/* Points as rows; the log of the density that they were drawn from; and the log of the wanted one,
 * whose integral is about 1. */
struct mvt_evidence {
    size_t count;
    const double *points, *log_drawn, *log_wanted;
};

/* Start from this mixture, split up until it has n_parts. They get these degrees of freedom. With
 * too few points for so many parts, it stays as it is. */
struct mvt_mixture mvt_regress(struct arena *arena, const struct mvt_mixture *start, size_t n_parts,
                               double df, const struct mvt_evidence *evidence);

#endif
