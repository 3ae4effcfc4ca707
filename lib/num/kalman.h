/* Independent series from one stationary Gaussian autoregression, or from a moving average of one,
 * laid end to end on a grid. */
#ifndef NUM_KALMAN_H
#define NUM_KALMAN_H

#include "base/random.h"

enum { AR_MOST_ORDER = 24 };

/* of_order[m] is (1, -phi_1, ..., -phi_m) for the best predictor from m lags (Durbin 1960). */
struct filters {
    double of_order[AR_MOST_ORDER + 1][AR_MOST_ORDER + 1];
};

void filters_find(struct filters *filters, size_t order, const double *pacf);

struct ar_process {
    size_t order;
    const double *pacf; /* partial autocorrelations */
    double sd;          /* of an innovation */
    size_t n_series;
    const size_t *starts; /* of each series, and the end of the last */
    size_t ma_order;
    const double
        *ma_pacf; /* which give the weights, as they do an autoregression, but for the sign */
};

/* Arrays have an item for each place in the grid, and NaN in x is a value that is not known. */

void ar_process_draw(const struct ar_process *process, struct random *random, double *x);

/* Draw the unknown values, given the others. */
void ar_process_fill(const struct ar_process *process, struct random *random, double *x);

/* The mean and variance at each place, given the known values at earlier places; or given those at
 * all other places. */
void ar_process_filter(const struct ar_process *process, const double *x, double *means,
                       double *variances);
void ar_process_smooth(const struct ar_process *process, const double *x, double *means,
                       double *variances);

/* The log density of the known values, and unless it is NULL its slope in each. `room` has
 * ar_process_room items. */
size_t ar_process_room(const struct ar_process *process);
double ar_process_log_density(const struct ar_process *process, const double *x, double *slopes,
                              double *room);

/* The weights of the moving average, starting with 1. */
void ar_process_weights(const struct ar_process *process, double *weights);

#endif
