/* ar(time, p): a stationary autoregression on a grid of equal steps in time.
 *
 * Under a plain Gaussian likelihood it describes the residuals. Their density is then a quadratic
 * form in the coefficients and in the residuals of any missing times, with a banded precision: to
 * factorise it is to run a Kalman filter in information form. Under any other likelihood the
 * process is latent, and joins the linear predictor.
 *
 * Residuals may also be a moving average of it. That form then only shapes the latent Gaussian, and
 * a filter gives their density. */
#ifndef MODEL_REGRESSION_AUTOREGRESSION_H
#define MODEL_REGRESSION_AUTOREGRESSION_H

#include "model/regression/parts.h"
#include "num/kalman.h"

struct autoregression {
    size_t order, ma_order;
    size_t sd, pacf, coefficients, ma_pacf, ma_weights; /* values */
    const struct time_term *times;
    size_t n_series, n_grid;
    size_t *starts; /* of each series in the grid, and its end */
    struct stretch {
        size_t start, end;
    } * fitted;                    /* the part of each that was the fit's grid */
    uint32_t *place, *point_place; /* in the grid, of each row and of each of the times' points */
    const size_t *row_at;          /* each place, or NONE; for residuals */
    size_t missing, ghost;         /* terms, for residuals */
};

struct ar_process autoregression_process(const struct autoregression *ar, const double *values);

/* NULL if the term is of another kind. */
const struct autoregression *term_autoregression(const struct term *term);

bool add_autoregression(struct regression *regression, size_t operand, const struct time_term *ar,
                        struct status *status);

/* Add the precision of regression->residuals, in the coefficients less the workspace's values. */
void residuals_precision(struct arena *arena, struct graph_state *state, struct entries *entries);

/* Some rows' residuals, with their signs reversed. `first` is a multiple of BLOCK. */
double *fitted_less_observed(struct arena *arena, struct graph_state *state, size_t first,
                             size_t n_rows);

#endif
