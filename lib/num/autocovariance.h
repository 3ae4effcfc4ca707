/* Sums of lagged products, over n_runs centred runs of `length` values that lie end to end. */
#ifndef NUM_AUTOCOVARIANCE_H
#define NUM_AUTOCOVARIANCE_H

#include <stddef.h>

/* The mean over the runs of sum(x[i] x[i + lag]) / length, for lag < length. */
double autocovariance_at(size_t n_runs, size_t length, const double *x, size_t lag);

/* The same for all `length` lags, by the fast Fourier transform. */
void autocovariance_all(size_t n_runs, size_t length, const double *x, double *out);

#endif
