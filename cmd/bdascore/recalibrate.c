#include "bdascore/scorecard.h"

#include <math.h>

static double probability(const struct classes *classes, size_t row, size_t k)
{
    return exp(classes->log_p[row * classes->n_classes + k]);
}

bool forecast_admits(const struct forecasts *forecasts, size_t row, size_t k, double threshold)
{
    return probability(&forecasts->classes, row, k) >= threshold;
}

/* The interval that a threshold gives. For draws it is conformalised quantile regression (Romano,
 * Patterson and Candes 2019). */
static void widen(const struct forecasts *f, size_t row, double threshold, double ends[2])
{
    double margin = threshold * (f->sd ? f->sd[row] : 1);
    ends[0] = (f->kind == FORECAST_DRAWS ? f->lower : f->mean)[row] - margin;
    ends[1] = (f->kind == FORECAST_DRAWS ? f->upper : f->mean)[row] + margin;
}

static double nonconformity(const struct forecasts *f, size_t row)
{
    if (f->kind == FORECAST_CLASSES)
        return -probability(&f->classes, row, (size_t)f->classes.outcomes[row]);
    double ends[2];
    widen(f, row, 0, ends);
    return fmax(ends[0] - f->y[row], f->y[row] - ends[1]) / (f->sd ? f->sd[row] : 1);
}

/* Calibrate on every stride-th row. */
static bool conformalise(struct arena *arena, struct forecasts *f, const struct forecasts *held,
                         size_t stride, double level, double *threshold, struct status *status)
{
    double *scores = NEW(arena, double, held->n_rows);
    size_t n = 0;
    for (size_t row = 0; row < held->n_rows; row += stride)
        if (forecast_has_outcome(held, row))
            scores[n++] = nonconformity(held, row);
    *threshold = conformal_threshold(n, scores, level);
    if (isnan(*threshold))
        return FAIL(status,
                    "%s: %zu outcomes are too few for a level of %g\ngive more, or lower --level",
                    held->name, n, level);
    if (f->kind == FORECAST_CLASSES) {
        *threshold = -*threshold;
        return true;
    }
    double *lower = NEW(arena, double, f->n_rows), *upper = NEW(arena, double, f->n_rows);
    for (size_t row = 0; row < f->n_rows; row++) {
        double ends[2];
        widen(f, row, *threshold, ends);
        /* An outcome that ties with the threshold is covered, whatever the rounding. */
        bool tied = !isnan(f->y[row]) && nonconformity(f, row) <= *threshold;
        lower[row] = tied ? fmin(ends[0], f->y[row]) : ends[0];
        upper[row] = tied ? fmax(ends[1], f->y[row]) : ends[1];
    }
    f->lower = lower;
    f->upper = upper;
    return true;
}

/* A conformal threshold must come from rows that the temperature has not seen. */
static bool fit_temperature(struct arena *arena, const struct forecasts *held, bool spare_half,
                            struct score *temperature, struct status *status)
{
    struct classes classes = held->classes;
    int *outcomes = COPY(arena, int, classes.outcomes, classes.n_rows);
    for (size_t row = 0; spare_half && row < classes.n_rows; row += 2)
        outcomes[row] = LABEL_MISSING;
    classes.outcomes = outcomes;
    *temperature = classes_temperature(&classes);
    return !isnan(temperature->value) ||
           FAIL(status,
                "%s: no temperature from 1/%d to %d is best\nthe forecasts are always right, no "
                "better than chance, or gave an outcome no probability",
                held->name, MOST_TEMPERATURE, MOST_TEMPERATURE);
}

static bool are_alike(const struct forecasts *a, const struct forecasts *b)
{
    bool alike = a->kind == b->kind && a->labels.count == b->labels.count;
    for (size_t k = 0; alike && k < a->labels.count; k++)
        alike = text_equal(a->labels.items[k], b->labels.items[k]);
    return alike;
}

bool forecasts_recalibrate(struct arena *arena, struct forecasts *forecasts, struct forecasts *held,
                           bool temper, double level, struct recalibration *found,
                           struct status *status)
{
    *found = (struct recalibration){{NAN, NAN}, NAN};
    if (!are_alike(forecasts, held))
        return FAIL(status, "%s and %s hold different kinds of forecast", held->name,
                    forecasts->name);
    if (held != forecasts && held->in_sample)
        return FAIL(status,
                    "%s: the model was fitted to these rows, so they cannot calibrate it\n"
                    "predict rows that were held out, with bdapredict --new",
                    held->name);
    if (temper) {
        if (!fit_temperature(arena, held, level > 0, &found->temperature, status))
            return false;
        classes_temper(&forecasts->classes, found->temperature.value);
        if (held != forecasts)
            classes_temper(&held->classes, found->temperature.value);
    }
    return level == 0 ||
           conformalise(arena, forecasts, held, temper ? 2 : 1, level, &found->threshold, status);
}
