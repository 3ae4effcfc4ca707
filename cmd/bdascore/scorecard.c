#include "bdascore/scorecard.h"

#include <math.h>

enum measure { LOG_SCORE, CRPS, BRIER, SQUARED_ERROR, HIT, COVERED, WIDTH, SET_SIZE, N_MEASURES };

static const struct {
    const char *of_row, *of_all;
} measure_names[N_MEASURES] = {{"log_score", "log_score"}, {"crps", "crps"},
                               {"brier", "brier"},         {"squared_error", "rmse"},
                               {"hit", "accuracy"},        {"covered", "coverage"},
                               {"width", "width"},         {"set_size", "set_size"}};

static bool applies(const struct forecasts *f, enum measure measure, double threshold)
{
    bool classes = f->kind == FORECAST_CLASSES, sets = classes && !isnan(threshold);
    const bool answers[N_MEASURES] = {[LOG_SCORE] = classes || f->log_score,
                                      [CRPS] = f->crps,
                                      [BRIER] = classes,
                                      [SQUARED_ERROR] = f->mean,
                                      [HIT] = classes,
                                      [COVERED] = sets || f->lower,
                                      [WIDTH] = f->lower,
                                      [SET_SIZE] = sets};
    return answers[measure];
}

static double measure_class(const struct forecasts *f, enum measure measure, size_t row,
                            double threshold)
{
    const struct classes *classes = &f->classes;
    size_t outcome = (size_t)classes->outcomes[row], size = 0;
    switch (measure) {
    case LOG_SCORE:
        return classes->log_p[row * classes->n_classes + outcome];
    case BRIER:
        return classes_brier(classes, row);
    case HIT:
        return classes_hit(classes, row);
    case COVERED:
        return forecast_admits(f, row, outcome, threshold);
    default:
        for (size_t k = 0; k < classes->n_classes; k++)
            size += forecast_admits(f, row, k, threshold);
        return (double)size;
    }
}

static double measure_row(const struct forecasts *f, enum measure measure, size_t row,
                          double threshold)
{
    if (measure < WIDTH && !forecast_has_outcome(f, row))
        return NAN;
    if (f->kind == FORECAST_CLASSES)
        return measure_class(f, measure, row, threshold);
    switch (measure) {
    case LOG_SCORE:
        return f->log_score[row];
    case CRPS:
        return f->crps[row];
    case SQUARED_ERROR:
        return (f->y[row] - f->mean[row]) * (f->y[row] - f->mean[row]);
    case COVERED:
        return f->lower[row] <= f->y[row] && f->y[row] <= f->upper[row];
    default:
        return fmax(f->upper[row] - f->lower[row], 0);
    }
}

static struct report report_of(struct arena *arena, const char *names)
{
    return (struct report){.arena = arena, .names = text_split(arena, names, ',')};
}

static void add_line(struct report *report, const char *name, struct score score, double n)
{
    report_text(report, name);
    report_estimate(report, score.value, score.error);
    report_estimate(report, score.error, score.error / 10);
    report_number(report, n);
}

struct report scorecard_summary(struct arena *arena, const struct forecasts *forecasts,
                                const struct recalibration *found, size_t n_bins)
{
    struct report report = report_of(arena, "score,estimate,se,n");
    double *terms = NEW(arena, double, forecasts->n_rows);
    size_t n = 0;
    for (enum measure measure = 0; measure < N_MEASURES; measure++) {
        if (!applies(forecasts, measure, found->threshold))
            continue;
        n = 0;
        for (size_t row = 0; row < forecasts->n_rows; row++)
            if (forecast_has_outcome(forecasts, row))
                terms[n++] = measure_row(forecasts, measure, row, found->threshold);
        add_line(&report, measure_names[measure].of_all,
                 (measure == SQUARED_ERROR ? score_root_mean : score_mean)(n, terms), (double)n);
    }
    if (forecasts->kind == FORECAST_CLASSES)
        add_line(&report, "ece",
                 classes_calibration(&forecasts->classes, n_bins,
                                     NEW(arena, struct reliability_bin, n_bins)),
                 (double)n);
    if (!isnan(found->temperature.value))
        add_line(&report, "temperature", found->temperature, NAN);
    if (!isnan(found->threshold))
        add_line(&report, "threshold", (struct score){found->threshold, NAN}, NAN);
    return report;
}

static void name_forecast(struct report *report, const struct forecasts *f, double threshold)
{
    struct arena *arena = report->arena;
    if (f->kind != FORECAST_DENSITY)
        strings_add(arena, &report->names, "observed");
    for (size_t k = 0; k < f->labels.count; k++)
        strings_add(arena, &report->names, text_format(arena, "p_%s", f->labels.items[k]));
    if (applies(f, SET_SIZE, threshold))
        strings_add(arena, &report->names, "set");
    if (f->mean)
        strings_add(arena, &report->names, "mean");
    if (f->lower) {
        strings_add(arena, &report->names, "lower");
        strings_add(arena, &report->names, "upper");
    }
}

static void add_forecast(struct report *report, const struct forecasts *f, size_t row,
                         double threshold)
{
    const double *const numbers[] = {f->y, f->mean, f->lower, f->upper};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (numbers[i])
            report_number(report, numbers[i][row]);
    if (f->kind != FORECAST_CLASSES)
        return;
    int outcome = f->classes.outcomes[row];
    report_text(report, outcome < 0 ? NULL : f->labels.items[outcome]);
    struct strings set = {0};
    for (size_t k = 0; k < f->labels.count; k++) {
        report_number(report, exp(f->classes.log_p[row * f->labels.count + k]));
        if (forecast_admits(f, row, k, threshold))
            strings_add(report->arena, &set, f->labels.items[k]);
    }
    if (!isnan(threshold))
        report_text(report, strings_join(report->arena, &set, "|", SIZE_MAX));
}

struct report scorecard_rows(struct arena *arena, const struct forecasts *forecasts,
                             const struct recalibration *found)
{
    struct report report = report_of(arena, "row");
    name_forecast(&report, forecasts, found->threshold);
    for (enum measure measure = 0; measure < N_MEASURES; measure++)
        if (applies(forecasts, measure, found->threshold))
            strings_add(arena, &report.names, measure_names[measure].of_row);
    for (size_t row = 0; row < forecasts->n_rows; row++) {
        report_number(&report, (double)forecasts->numbers[row]);
        add_forecast(&report, forecasts, row, found->threshold);
        for (enum measure measure = 0; measure < N_MEASURES; measure++)
            if (applies(forecasts, measure, found->threshold))
                report_number(&report, measure_row(forecasts, measure, row, found->threshold));
    }
    return report;
}

struct report scorecard_bins(struct arena *arena, const struct forecasts *forecasts, size_t n_bins)
{
    struct report report = report_of(arena, "bin,lower,upper,n,predicted,observed,se");
    struct reliability_bin *bins = NEW(arena, struct reliability_bin, n_bins);
    classes_calibration(&forecasts->classes, n_bins, bins);
    for (size_t b = 0; b < n_bins; b++) {
        double p = bins[b].predicted, count = (double)bins[b].count;
        const double cells[] = {(double)b + 1,
                                (double)b / (double)n_bins,
                                ((double)b + 1) / (double)n_bins,
                                count,
                                p,
                                bins[b].observed,
                                sqrt(p * (1 - p) / count)};
        for (size_t i = 0; i < LENGTH(cells); i++)
            report_number(&report, cells[i]);
    }
    return report;
}
