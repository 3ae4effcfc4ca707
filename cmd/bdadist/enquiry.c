#include "bdadist/enquiry.h"

#include "num/vector.h"

#include <math.h>

static void name_columns(struct report *report, const char *names)
{
    report->names = text_split(report->arena, names, ',');
}

static void end_row(struct enquiry *enquiry, const struct distribution *d)
{
    struct report *report = &enquiry->report;
    if (!enquiry->names_rows)
        return;
    if (strings_find(&report->names, "distribution") < 0)
        strings_add(report->arena, &report->names, "distribution");
    report_text(report, distribution_text(report->arena, d));
}

static bool show_summary(struct enquiry *enquiry, struct distribution *d, struct status *status)
{
    struct report *report = &enquiry->report;
    if (!distribution_tabulate(report->arena, d, 0, 0, status))
        return false;
    struct moments moments = distribution_moments(d);
    name_columns(report, "mean,median,sd,variance,q5,q95");
    report_number(report, moments.mean);
    report_number(report, distribution_quantile(d, log(0.5), TAIL_LOWER));
    report_number(report, sqrt(moments.variance));
    report_number(report, moments.variance);
    report_number(report, distribution_quantile(d, log(0.05), TAIL_LOWER));
    report_number(report, distribution_quantile(d, log(0.95), TAIL_LOWER));
    enquiry->names_rows = true;
    end_row(enquiry, d);
    return true;
}

static bool show_probabilities(struct enquiry *enquiry, struct distribution *d,
                               struct status *status)
{
    struct report *report = &enquiry->report;
    double most = 0;
    for (size_t i = 0; i < enquiry->list.count; i++)
        most = fmax(most, enquiry->list.values[i] <= d->n_points ? enquiry->list.values[i] : 0);
    if (!distribution_tabulate(report->arena, d, most, 0, status))
        return false;
    name_columns(report, enquiry->log ? "x,log_density,log_cdf,log_above,log_at_least"
                                      : "x,density,cdf,above,at_least");
    for (size_t i = 0; i < enquiry->list.count; i++) {
        double x = enquiry->list.values[i], next = d->dist->discrete ? floor(x) + 1 : x;
        double logs[] = {distribution_log_density(d, x), distribution_log_mass(d, -INFINITY, x),
                         distribution_log_mass(d, next, INFINITY),
                         distribution_log_mass(d, x, INFINITY)};
        report_number(report, x);
        for (size_t j = 0; j < LENGTH(logs); j++)
            report_number(report, enquiry->log ? logs[j] : exp(logs[j]));
        end_row(enquiry, d);
    }
    return true;
}

static bool show_quantiles(struct enquiry *enquiry, struct distribution *d, struct status *status)
{
    struct report *report = &enquiry->report;
    bool logs = enquiry->log, upper = enquiry->upper;
    double *log_p = NEW(report->arena, double, enquiry->list.count), log_least = 0;
    for (size_t i = 0; i < enquiry->list.count; i++) {
        log_p[i] = logs ? enquiry->list.values[i] : log(enquiry->list.values[i]);
        if (!(log_p[i] <= 0))
            return MISUSE(status, "%g is not %s", enquiry->list.values[i],
                          logs ? "the log of a probability" : "a probability, from 0 to 1");
        if (upper && isfinite(log_p[i]))
            log_least = fmin(log_least, log_p[i]);
    }
    if (!distribution_tabulate(report->arena, d, 0, log_least, status))
        return false;
    name_columns(report, logs ? "log_p,quantile" : "p,quantile");
    double *quantiles = NEW(report->arena, double, enquiry->list.count);
    distribution_quantiles(d, enquiry->list.count, log_p, upper ? TAIL_UPPER : TAIL_LOWER,
                           quantiles);
    for (size_t i = 0; i < enquiry->list.count; i++) {
        report_number(report, enquiry->list.values[i]);
        report_number(report, quantiles[i]);
        end_row(enquiry, d);
    }
    return true;
}

static bool show_sticks(struct enquiry *enquiry, struct distribution *d, struct status *status)
{
    struct process process = distribution_process(d);
    name_columns(&enquiry->report, "bound,sticks,crossing,leftover");
    for (size_t i = 0; i < enquiry->list.count; i++) {
        const double rounding = 1e-14; /* a leftover that equals the bound is not below it */
        double bound = enquiry->list.values[i];
        if (!(bound > 0 && bound < 1))
            return MISUSE(status, "--leftover must be between 0 and 1, not %g", bound);
        double crossing = process_sticks_for(process, log(bound));
        if (isnan(crossing))
            return FAIL(status, "a leftover of %g needs more than 1e200 sticks", bound);
        double n_sticks = floor(crossing * (1 + rounding)) + 1;
        report_number(&enquiry->report, bound);
        report_number(&enquiry->report, n_sticks);
        report_number(&enquiry->report, crossing);
        report_number(&enquiry->report, exp(process_log_leftover(process, n_sticks)));
        end_row(enquiry, d);
    }
    return true;
}

static bool show_covariances(struct enquiry *enquiry, struct distribution *d, struct status *status)
{
    enum { MOST_SETS = 1000 };
    const double *masses = enquiry->list.values;
    if (enquiry->list.count > MOST_SETS || vector_sum(enquiry->list.count, masses) > 1 + 1e-12)
        return MISUSE(status, "--sets takes at most %d masses, with a sum of at most 1", MOST_SETS);
    name_columns(&enquiry->report, "set,other,covariance");
    for (size_t i = 0; i < enquiry->list.count; i++)
        for (size_t j = i; j < enquiry->list.count; j++) {
            if (masses[j] < 0)
                return MISUSE(status, "the mass of a set cannot be negative");
            report_number(&enquiry->report, i + 1);
            report_number(&enquiry->report, j + 1);
            report_number(&enquiry->report, process_covariance(distribution_process(d), masses[i],
                                                               masses[j], i == j ? masses[i] : 0));
            end_row(enquiry, d);
        }
    return true;
}

bool enquiry_answer(struct enquiry *enquiry, struct distribution *d, struct status *status)
{
    static bool (*const show[])(struct enquiry *, struct distribution *,
                                struct status *) = {[QUESTION_SUMMARY] = show_summary,
                                                    [QUESTION_PROBABILITIES] = show_probabilities,
                                                    [QUESTION_QUANTILES] = show_quantiles,
                                                    [QUESTION_STICKS] = show_sticks,
                                                    [QUESTION_COVARIANCES] = show_covariances};
    return show[enquiry->question](enquiry, d, status);
}
