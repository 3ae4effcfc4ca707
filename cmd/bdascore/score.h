/* Scores of forecasts (Gneiting and Raftery 2007), their calibration (Guo and others 2017), and
 * split-conformal thresholds (Lei and others 2018). */
#ifndef BDASCORE_SCORE_H
#define BDASCORE_SCORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct score {
    double value, error; /* the standard error, over rows; NaN if there is only one */
};

/* Both pass over NaNs. The second is the square root of the first. */
struct score score_mean(size_t n, const double *terms);
struct score score_root_mean(size_t n, const double *squares);

double crps_normal(double mean, double sd, double y);

/* Of n draws in increasing order, where the weight of sorted[i] is weights[order[i]]. The weights
 * add up to 1. */
double crps_sorted(size_t n, const double *sorted, const uint32_t *order, const double *weights,
                   double y);

/* Forecasts of classes. With two, the second is success. */
struct classes {
    size_t n_rows, n_classes;
    double *log_p;       /* row by row */
    const int *outcomes; /* from 0; negative where unknown, and such rows count for nothing */
};

/* For a row whose outcome is known. With two classes Brier's score has only the term of success.
 * Classes that tie for the highest probability share a hit. */
double classes_brier(const struct classes *classes, size_t row);
double classes_hit(const struct classes *classes, size_t row);

struct reliability_bin {
    size_t count;
    double predicted, observed; /* means; NaN in an empty bin */
};

/* The expected calibration error, over bins of equal width that hold their upper ends. What is
 * binned is the probability of success, or with more classes that of the likeliest. */
struct score classes_calibration(const struct classes *classes, size_t n_bins,
                                 struct reliability_bin *bins);

enum { MOST_TEMPERATURE = 1000 };

/* The divisor of the log probabilities that gives the best log score. NaN if that is not between
 * 1 / MOST_TEMPERATURE and MOST_TEMPERATURE, or an outcome had no probability. */
struct score classes_temperature(const struct classes *classes);

/* Divide the log probabilities, which may have any offset in each row, and normalise them. */
void classes_temper(struct classes *classes, double temperature);

/* The least of n nonconformity scores that a further, exchangeable one stays within with
 * probability `level` or more; NaN if there are too few. It sorts them. */
double conformal_threshold(size_t n, double *scores, double level);

#endif
