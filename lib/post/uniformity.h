/* Whether independent values are uniform between 0 and 1. */
#ifndef POST_UNIFORMITY_H
#define POST_UNIFORMITY_H

#include <stddef.h>

/* The statistic of Anderson and Darling (1954), of n > 0 values that are not NaN. Sorts them. */
double anderson_darling(size_t n, double *values);

/* The chance of a larger one, in the limit of many values, which five already come near. */
double anderson_darling_p(double statistic);

#endif
