/* Priors from what someone believes. */
#ifndef BDADIST_ELICIT_H
#define BDADIST_ELICIT_H

#include "calc/distribution.h"

/* Set the unknown arguments so that as many beliefs hold, given as in "q5=0.1,q95=0.4". A belief is
 * about the mean, sd, median, a percentile qP, or the equivalent sample size. */
bool elicit(struct arena *arena, const char *beliefs, struct distribution *distribution,
            struct status *status);

#endif
