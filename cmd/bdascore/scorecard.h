/* Forecasts recalibrated, scored and laid out as tables. */
#ifndef BDASCORE_SCORECARD_H
#define BDASCORE_SCORECARD_H

#include "bdascore/forecast.h"
#include "io/report.h"

/* What recalibration found; NaN for what was not done. */
struct recalibration {
    struct score temperature;
    double threshold; /* a least probability, a multiple of the sd, or a margin */
};

/* Learn from `held`, which may be `forecasts` itself for a temperature alone, and change both.
 * `level` is that of conformal intervals or sets, or 0 for none. */
bool forecasts_recalibrate(struct arena *arena, struct forecasts *forecasts, struct forecasts *held,
                           bool temper, double level, struct recalibration *found,
                           struct status *status);

/* Whether a class is in a row's conformal set. */
bool forecast_admits(const struct forecasts *forecasts, size_t row, size_t k, double threshold);

/* A line for each score; for each row; and, for classes, for each bin. */
struct report scorecard_summary(struct arena *arena, const struct forecasts *forecasts,
                                const struct recalibration *found, size_t n_bins);
struct report scorecard_rows(struct arena *arena, const struct forecasts *forecasts,
                             const struct recalibration *found);
struct report scorecard_bins(struct arena *arena, const struct forecasts *forecasts, size_t n_bins);

#endif
