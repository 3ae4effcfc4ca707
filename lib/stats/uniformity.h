/* Whether independent values are uniform between 0 and 1. */
#ifndef STATS_UNIFORMITY_H
#define STATS_UNIFORMITY_H

#include <stddef.h>

/* The rank of y among n draws and itself, as a share, with ties broken by a uniform u. It is
 * uniform if all are alike and independent. The weights add up to 1, or are NULL. */
double randomised_rank(size_t n, const double *weights, const double *draws, double y, double u);

/* The statistic of Anderson and Darling (1954), of n > 0 values that are not NaN. Sorts them. */
double anderson_darling(size_t n, double *values);

/* The chance of a larger one, in the limit of many values, which five already come near. */
double anderson_darling_p(double statistic);

enum { ENVELOPE_STEPS = 100 };

/* Limits within which the distribution function of n > 0 such values stays with probability
 * `level`, at all of 0, 1 / ENVELOPE_STEPS, ..., 1 at once (Saeilynoja, Buerkner and Vehtari 2022).
 */
void uniformity_envelope(size_t n, double level, double lower[ENVELOPE_STEPS + 1],
                         double upper[ENVELOPE_STEPS + 1]);

#endif
