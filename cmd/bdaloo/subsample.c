/* The difference estimator of Magnusson, Andersen, Jonasson and Vehtari (2020): every row gets a
 * cheap guess, and a random sample of the rows tells how far off the guesses are. A row whose guess
 * may be far off would be missed by that sample, so it is scored too, and stands only for itself.
 */
#include "base/hash.h"
#include "base/simd.h"
#include "bdaloo/job.h"
#include "bdaloo/training.h"
#include "num/sort.h"
#include "num/vector.h"
#include "stats/psis.h"

enum { N_PILOTS = 32 }; /* draws, which give a row's variance to about a quarter */

/* Of each row's log likelihood over the pilot draws, and at two means of the draws. */
struct pilot {
    double *means, *variances;
    double *at_centre, *at_own_centre;
};

static double *log_lik_at(const struct loo_job *job, void *workspace, const double *row,
                          double *out)
{
    const struct model *model = job->fitted->model;
    model->methods->load(workspace, row, job->fitted->key);
    model->methods->evaluate(workspace, QUANTITY_LOG_LIK, 0, model->observations.n_rows, NULL, out);
    if (job->powers)
        vector_multiply(model->observations.n_rows, out, job->powers, out);
    return out;
}

/* Welford's update, by the count-th values. */
static void add_moments(size_t n, double count, const double *values, double *means,
                        double *variances)
{
    SIMD
    for (size_t i = 0; i < n; i++) {
        double gap = values[i] - means[i];
        means[i] += gap / count;
        variances[i] += gap * (values[i] - means[i]) / (N_PILOTS - 1);
    }
}

static struct pilot run_pilot(const struct loo_job *job)
{
    const struct fitted_draws *fitted = job->fitted;
    const struct model *model = fitted->model;
    struct arena *arena = job->arena;
    size_t n = model->observations.n_rows, n_draws = fitted->draws.n_draws;
    size_t width = model->variables.count, picks[N_PILOTS];
    double *weights = NEW(arena, double, n_draws), *values = arena_vector(arena, n + BLOCK);
    double *centre = NEW(arena, double, width), *own_centre = NEW(arena, double, width);
    weights_from_logs(n_draws, job->log_weights ? job->log_weights : weights, weights);
    for (size_t s = 0; s < n_draws; s++)
        if (weights[s] > 0)
            vector_axpy(width, weights[s], fitted->rows + s * width, centre);
    struct random random = random_stream(hash_text(fitted->key, "pilot"), 0);
    weights_resample(n_draws, weights, N_PILOTS, picks, &random);

    void *workspace = model->target.workspace_new(model->target.model, arena);
    struct pilot pilot = {NEW(arena, double, n), .variances = NEW(arena, double, n)};
    for (size_t j = 0; j < N_PILOTS; j++) {
        const double *row = fitted->rows + picks[j] * width;
        vector_axpy(width, 1.0 / N_PILOTS, row, own_centre);
        add_moments(n, (double)j + 1, log_lik_at(job, workspace, row, values), pilot.means,
                    pilot.variances);
    }
    pilot.at_centre = log_lik_at(job, workspace, centre, arena_vector(arena, n + BLOCK));
    pilot.at_own_centre = log_lik_at(job, workspace, own_centre, values);
    return pilot;
}

/* To second order, elpd is the mean log likelihood less half its variance. Most of the pilot's
 * error in that mean is linear in its draws, and shows between the two centres; unless those say
 * more than chance could, as when they lie between modes. Returns how far off each row's guess may
 * be. */
static double *guess(const struct loo_job *job)
{
    const double most_errors = 4;
    struct pilot pilot = run_pilot(job);
    double *risks = pilot.variances;
    for (size_t i = 0; i < job->result->labels.count; i++) {
        struct loo_point *point = &job->result->points[i];
        double variance = pilot.variances[i], shift = pilot.at_centre[i] - pilot.at_own_centre[i];
        bool plausible = fabs(shift) < most_errors * sqrt(variance / N_PILOTS);
        point->guess = pilot.means[i] + (plausible ? shift : 0) - variance / 2;
        point->p = variance;
        point->method = LOO_GUESSED;
        risks[i] = !point->count ? 0 : isfinite(point->guess) ? variance : INFINITY;
    }
    return risks;
}

/* As many rows as the sample has, and any more whose variance is too large for the guess. */
static void take_riskiest(const struct loo_job *job, const double *risks)
{
    struct loo_point *points = job->result->points;
    size_t n = job->result->labels.count;
    double *totals = NEW(job->arena, double, n);
    for (size_t i = 0; i < n; i++)
        totals[i] = points[i].count * risks[i];
    sort_doubles(n, totals);
    double least = totals[n - MIN(n, job->options->subsample)];
    for (size_t i = 0; i < n; i++)
        points[i].certain = risks[i] > LARGE_P_WAIC || points[i].count * risks[i] > least;
}

/* Knuth's selection sampling. Models of one response get the same rows. */
static void take_sample(const struct loo_job *job)
{
    const struct pointwise *result = job->result;
    struct random random = random_stream(hash_integer(result->fingerprint, job->fitted->seed), 0);
    size_t n_left = 0, n_wanted = job->options->subsample;
    for (size_t i = 0; i < result->labels.count; i++)
        n_left += result->points[i].count > 0;
    for (struct loo_point *point = result->points; n_left; point++) {
        point->sampled = point->count && random_below(&random, n_left--) < n_wanted;
        n_wanted -= point->sampled;
    }
}

static bool refuse_parts(const struct loo_job *job, struct status *status)
{
    return FAIL(status, "%s: these rows cannot be scored apart\nleave out --subsample",
                job->result->name);
}

bool loo_subsample(struct loo_job *job, struct status *status)
{
    struct fitted_draws part = *job->fitted;
    const struct observations *seen = &part.model->observations;
    if (seen->dependent || !part.stored_fit.table)
        return refuse_parts(job, status);
    take_riskiest(job, guess(job));
    take_sample(job);
    size_t m = 0, *points = NEW(job->arena, size_t, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++) {
        struct loo_point *point = &job->result->points[i];
        if (point->certain || point->sampled) {
            point->method = LOO_PSIS;
            points[m++] = i;
        }
    }
    struct table *rows = training_table(job->fitted, m, points);
    struct model *model = stored_fit_model_on(&part.stored_fit, rows, false, status);
    table_free(rows);
    if (!model)
        return false;
    if (model->variables.count < part.model->variables.count)
        return refuse_parts(job, status);
    if (model->leave_out)
        model->leave_out(model, part.model);
    part.model = model;
    loo_sweep(job, &part, points, status);
    return true;
}

void loo_correct_guesses(struct pointwise *result)
{
    struct loo_point *end = result->points + result->labels.count;
    double n_rows = 0, n_sampled = 0, n_guessed = 0, error = 0;
    for (struct loo_point *point = result->points; point < end; point++) {
        point->guess = point->certain ? point->elpd : point->guess;
        n_rows += point->count > 0;
        n_sampled += point->sampled;
        n_guessed += point->method == LOO_GUESSED ? point->count : 0;
        error += point->sampled ? point->count * (point->elpd - point->guess) : 0;
    }
    for (struct loo_point *point = result->points; point < end; point++)
        if (point->method == LOO_GUESSED)
            point->elpd = point->guess + error * (n_rows / n_sampled - 1) / n_guessed;
}
