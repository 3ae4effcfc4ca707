#include "base/simd.h"
#include "flow/check/check.h"

#include "base/hash.h"
#include "num/vector.h"
#include "stats/psis.h"
#include "stats/uniformity.h"

#include <math.h>

enum { UPPER, LOWER, LOG_LIK, N_VALUES };

struct transform {
    const struct cases *cases;
    bool leave_out;
    double *at[2];   /* for each observation, the ends of what is known of it: lower < Y <= upper */
    double *cdf[2];  /* the predictive CDF there */
    double *weights; /* of the draws */
    double *pareto_k;
};

/* A 0 takes the bottom of the unit interval, and a 1 the top. */
static void split_binary(size_t count, const double *y, const double *log_lik, double *lower,
                         double *upper)
{
    SIMD
    for (size_t i = 0; i < count; i++) {
        double mass = exp(log_lik[i]);
        lower[i] = y[i] * (1 - mass);
        upper[i] = lower[i] + mass;
    }
}

static void fill(void *context, void *workspace, size_t first, size_t count, struct random *random,
                 double *out)
{
    const struct transform *transform = context;
    const struct model_methods *methods = transform->cases->fitted->model->methods;
    const struct observations *seen = &transform->cases->fitted->model->observations;
    double *lower = out + LOWER * count, *log_lik = out + LOG_LIK * count;
    if (transform->leave_out || seen->discrete)
        methods->evaluate(workspace, QUANTITY_LOG_LIK, first, count, random, log_lik);
    if (seen->binary && !seen->above) {
        split_binary(count, seen->y + first, log_lik, lower, out);
        return;
    }
    methods->cdf(workspace, first, count, transform->at[UPPER] + first, out);
    if (seen->discrete) /* the likelihood is the step of the CDF, and costs less than a second call
                         */
        for (size_t i = 0; i < count; i++)
            lower[i] = out[i] - exp(log_lik[i]);
    else if (seen->above || seen->has_atoms)
        methods->cdf(workspace, first, count, transform->at[LOWER] + first, lower);
    else
        vector_copy(count, out, lower);
}

static void *smoother_new(void *context, struct arena *arena)
{
    return psis_new(arena, ((const struct transform *)context)->cases->fitted->draws.n_draws);
}

static void average(void *context, void *psis, size_t i, double *values)
{
    const struct transform *transform = context;
    const struct fitted_draws *fitted = transform->cases->fitted;
    const double *weights = transform->weights, *powers = fitted->model->observations.weights;
    size_t n = fitted->draws.n_draws;
    if (transform->leave_out) {
        double *ratios = values + LOG_LIK * n;
        vector_scale(n, powers && transform->cases->rows_are_cases ? -powers[i] : -1, ratios);
        if (fitted->model->observations.powers)
            vector_scale(n, fitted->model->observations.powers[i], ratios);
        if (fitted->draws.log_weights)
            vector_axpy(n, 1, fitted->draws.log_weights, ratios);
        transform->pareto_k[i] = psis_smooth(psis, ratios, NAN);
        weights = psis_weights(psis);
    }
    transform->cdf[UPPER][i] = vector_dot(n, weights, values);
    transform->cdf[LOWER][i] = fmax(vector_dot(n, weights, values + LOWER * n), 0);
}

static struct transform transform_new(struct arena *arena, const struct cases *cases,
                                      bool leave_out)
{
    const struct observations *seen = &cases->fitted->model->observations;
    const struct draws *draws = &cases->fitted->draws;
    size_t n = seen->n_rows;
    struct transform transform = {cases,
                                  leave_out,
                                  {NEW(arena, double, n), NEW(arena, double, n)},
                                  {NEW(arena, double, n), NEW(arena, double, n)},
                                  NEW(arena, double, draws->n_draws),
                                  leave_out ? NEW(arena, double, n) : NULL};
    for (size_t i = 0; i < n; i++) {
        bool censored = seen->above && !isnan(seen->above[i]);
        transform.at[UPPER][i] = censored ? seen->up_to[i] : seen->y[i];
        transform.at[LOWER][i] = censored          ? seen->above[i]
                                 : seen->has_atoms ? nextafter(seen->y[i], -1)
                                                   : seen->y[i];
    }
    weights_from_logs(draws->n_draws, draws->log_weights ? draws->log_weights : transform.weights,
                      transform.weights);
    return transform;
}

static void caution(const struct pit *pit, const struct status *status)
{
    const struct fitted_draws *fitted = pit->cases->fitted;
    const struct observations *seen = &fitted->model->observations;
    double threshold = psis_threshold(fitted->draws.n_draws);
    size_t n_high = 0;
    for (size_t i = 0; pit->pareto_k && i < seen->n_rows; i++)
        n_high += pit->pareto_k[i] > threshold && !(seen->weights && seen->weights[i] == 0);
    if (n_high)
        note(status,
             "%zu of %zu rows have a Pareto k above %.2f, so their values are unreliable\n"
             "--pit --loo --pointwise shows which",
             n_high, seen->n_rows, threshold);
    if (seen->dependent)
        note(status,
             "each row is predicted from its neighbours, so the values are not independent");
}

bool pit_find(struct arena *arena, const struct cases *cases, bool leave_out, struct pit *pit,
              struct status *status)
{
    const struct fitted_draws *fitted = cases->fitted;
    const struct observations *seen = &fitted->model->observations;
    if (!seen->has_cdf)
        return FAIL(
            status,
            "this check needs a response that is one ordered value\ncheck statistics instead");
    struct transform transform = transform_new(arena, cases, leave_out);
    fitted_draws_sweep(fitted, &(struct sweep){N_VALUES, fill, smoother_new, average, &transform},
                       status);
    *pit = (struct pit){cases, NEW(arena, double, cases->count), transform.pareto_k};
    for (size_t c = 0; c < cases->count; c++) {
        size_t i = cases->items[c].observation;
        struct random random = random_stream(
            hash_integer(hash_text(fitted->key, "pit"), cases->items[c].copy), seen->numbers[i]);
        double lower = transform.cdf[LOWER][i], upper = transform.cdf[UPPER][i];
        if (isnan(lower + upper))
            return FAIL(status,
                        "%s: some draws give this row no distribution\nuse a link that keeps the "
                        "mean in its range",
                        table_where(arena, fitted->stored_fit.table, seen->positions[i]));
        pit->values[c] = fmin(lower + (upper - lower) * random_uniform(&random), 1);
    }
    caution(pit, status);
    return true;
}

void pit_report_values(const struct pit *pit, struct report *report)
{
    const struct cases *cases = pit->cases;
    cases_name_columns(cases, pit->pareto_k ? "row,pit,pareto_k" : "row,pit", report);
    for (size_t g = 0; g < cases->groups.count; g++) {
        for (size_t c = cases->starts[g]; c < cases->starts[g + 1]; c++) {
            size_t i = cases->items[c].observation;
            cases_report_group(cases, g, report);
            report_number(report, (double)cases->fitted->model->observations.numbers[i]);
            report_number(report, pit->values[c]);
            if (pit->pareto_k)
                report_fixed(report, pit->pareto_k[i], 2);
        }
    }
}

void pit_report_uniformity(const struct pit *pit, struct report *report)
{
    const struct cases *cases = pit->cases;
    double *all = COPY(report->arena, double, pit->values, cases->count);
    cases_name_columns(cases, "n,mean,sd,anderson_darling,p_value", report);
    for (size_t g = 0; g < cases->groups.count; g++) {
        size_t n = cases->starts[g + 1] - cases->starts[g];
        double *values = all + cases->starts[g], statistic = anderson_darling(n, values);
        cases_report_group(cases, g, report);
        report_number(report, (double)n);
        report_fixed(report, vector_mean(n, values), 3);
        report_fixed(report, n > 1 ? sqrt(vector_variance(n, values)) : NAN, 3);
        report_fixed(report, statistic, 2);
        report_fixed(report, anderson_darling_p(statistic), 3);
    }
}

void pit_report_coverage(const struct pit *pit, size_t n_levels, const double *levels,
                         struct report *report)
{
    const struct cases *cases = pit->cases;
    cases_name_columns(cases, "level,n,coverage,se", report);
    for (size_t g = 0; g < cases->groups.count; g++) {
        for (const double *level = levels; level < levels + n_levels; level++) {
            double n = (double)(cases->starts[g + 1] - cases->starts[g]), inside = 0;
            for (size_t c = cases->starts[g]; c < cases->starts[g + 1]; c++)
                inside += fabs(pit->values[c] - 0.5) <= *level / 2;
            cases_report_group(cases, g, report);
            report_number(report, *level);
            report_number(report, n);
            report_fixed(report, inside / n, 3);
            report_fixed(report, sqrt(*level * (1 - *level) / n), 3);
        }
    }
}
