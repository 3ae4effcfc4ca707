/* How far the means that are predicted for left-out rows lie from their responses. */
#include "bdaloo/job.h"
#include "num/vector.h"

static bool has_classes(const struct loo_job *job)
{
    const struct observations *seen = &job->fitted->model->observations;
    return seen->labels.count > 1 && seen->mean_labels.count == seen->labels.count;
}

bool loo_check_metrics(const struct loo_job *job, struct status *status)
{
    const struct model *model = job->fitted->model;
    const struct observations *seen = &model->observations;
    bool single =
        seen->names.count == 1 && (has_classes(job) || model_width(model, QUANTITY_MEAN) == 1);
    return (single && !seen->above) ||
           FAIL(status, "%s: --metrics needs one response that is not censored", job->result->name);
}

/* The mean of some terms, with the rows' weights, and its standard error. */
static struct total average(const struct loo_job *job, const double *terms)
{
    size_t n = job->result->labels.count;
    double *counts = NEW(job->arena, double, n), *own = NEW(job->arena, double, n), mass = 0;
    for (size_t i = 0; i < n; i++) {
        counts[i] = job->result->points[i].count;
        own[i] = counts[i] ? loo_power(job, i) * terms[i] : 0;
        mass += counts[i] * loo_power(job, i);
    }
    double mean = vector_dot(n, counts, own) / mass;
    for (size_t i = 0; i < n; i++)
        own[i] -= loo_power(job, i) * mean;
    return (struct total){mean, total_of(n, counts, own).se / mass};
}

static void report_metric(struct report *report, const char *name, double value, double se)
{
    strings_add(report->arena, &report->names, name);
    strings_add(report->arena, &report->names, text_format(report->arena, "se_%s", name));
    report_estimate(report, value, se / 10);
    report_estimate(report, se, se / 10);
}

/* The mean that is predicted for a point, or NaN if its classes have no scores. */
static double predicted_mean(const struct loo_job *job, size_t point)
{
    const double *means = job->means + point * job->width;
    const double *scores = job->fitted->model->observations.scores;
    return !has_classes(job) ? *means : scores ? vector_dot(job->width, scores, means) : NAN;
}

/* The standard errors are by the delta method. */
static void report_errors(const struct loo_job *job, const double *y, struct report *report)
{
    size_t n = job->result->labels.count;
    double *errors = NEW(job->arena, double, n), *spreads = NEW(job->arena, double, n);
    double centre = average(job, y).sum;
    for (size_t i = 0; i < n; i++) {
        errors[i] = pow(y[i] - predicted_mean(job, i), 2);
        spreads[i] = pow(y[i] - centre, 2);
    }
    struct total mse = average(job, errors);
    double variance = average(job, spreads).sum, unexplained = mse.sum / variance;
    vector_axpy(n, -unexplained, spreads, errors);
    report_metric(report, "rmse", sqrt(mse.sum), mse.se / (2 * sqrt(mse.sum)));
    report_metric(report, "r2", 1 - unexplained, average(job, errors).se / variance);
}

/* The likeliest value of y, or NaN if it is no class. */
static double predicted_class(const struct loo_job *job, const double *means)
{
    bool binary = job->fitted->model->observations.binary;
    if (!has_classes(job))
        return binary ? (double)(*means > 0.5) : NAN;
    size_t best = 0;
    for (size_t k = 0; k < job->width; k++)
        best = means[k] > means[best] ? k : best;
    return category_value(&job->fitted->model->observations, best);
}

void loo_report_metrics(const struct loo_job *job)
{
    const struct observations *seen = &job->fitted->model->observations;
    double *hits = NEW(job->arena, double, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++) {
        double predicted = predicted_class(job, job->means + i * job->width);
        hits[i] = isnan(predicted) ? NAN : (double)(predicted == seen->y[i]);
    }
    struct total accuracy = average(job, hits);
    report_errors(job, seen->y, &job->result->extra);
    report_metric(&job->result->extra, "accuracy", accuracy.sum, accuracy.se);
}
