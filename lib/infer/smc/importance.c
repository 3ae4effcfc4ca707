#include "infer/smc/importance.h"

#include "infer/mode/mode.h"
#include "infer/sweep.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/psis.h"

/* A place counts as missed where the target is this many times as dense, and so much of a line's
 * mass may be. That moves a 99% quantile by a tenth of its own tail at most. */
static const double MISSED_RATIO = 20, MOST_MISSED = 0.001;

void proposals_draw(struct proposals *proposals, size_t count, struct random *random)
{
    if (count <= proposals->count)
        return;
    struct arena *arena = proposals->arena;
    size_t d = proposals->target->dimension;
    proposals->points = arena_resize(arena, proposals->points, count, d * sizeof(double));
    proposals->log_q = arena_resize(arena, proposals->log_q, count, sizeof(double));
    proposals->log_p = arena_resize(arena, proposals->log_p, count, sizeof(double));
    double *scratch = NEW(arena, double, d);
    for (size_t i = proposals->count; i < count; i++)
        proposals->log_q[i] =
            mvt_mixture_draw(&proposals->mixture, random, proposals->points + i * d, scratch);
    proposals->count = count;
    arena_release(scratch);
}

static void place_unweighed(const void *context, size_t i, double *x)
{
    const struct proposals *proposals = context;
    size_t d = proposals->target->dimension;
    vector_copy(d, proposals->points + (proposals->n_weighed + i) * d, x);
}

void proposals_weigh(struct proposals *proposals, size_t count)
{
    if (count <= proposals->n_weighed)
        return;
    target_sweep(proposals->target, count - proposals->n_weighed, place_unweighed, proposals,
                 proposals->threads, proposals->log_p + proposals->n_weighed);
    proposals->n_weighed = count;
}

struct weighing proposals_judge(const struct proposals *proposals)
{
    size_t n = proposals->n_weighed;
    double *logs = COPY(proposals->arena, double, proposals->log_p, n), top = -INFINITY;
    vector_axpy(n, -1, proposals->log_q, logs);
    for (size_t i = 0; i < n; i++)
        top = fmax(top, logs[i]);
    struct weighing weighing = {.weights = logs, .log_mass = log_sum_exp(n, logs) - log((double)n)};
    weighing.elbo = vector_mean(n, logs);
    weighing.largest = exp(top - weighing.log_mass);

    struct arena *scratch = arena_new();
    struct psis *psis = psis_new(scratch, n);
    weighing.pareto_k = psis_smooth(psis, logs, 1);
    vector_copy(n, psis_weights(psis), weighing.weights);
    weighing.ess = fmax(weights_ess(n, weighing.weights), 0);
    arena_free(scratch);
    return weighing;
}

/* The mass on one side of the centre, in units of the target's height there and of one sd, that is
 * missed. The points grow further apart, and end once nothing is left. */
static double missed_along(const struct proposals *proposals, struct climber *climber,
                           const double *direction, double top, double log_ratio)
{
    const double first = 3, growth = 1.25, last = 1e4;
    size_t d = proposals->target->dimension;
    double missed = 0, mass = 1;
    for (double t = first; t < last && mass > MOST_MISSED / 20; t *= growth) {
        vector_add_scaled(d, proposals->mixture.mvts->centre, t, direction, climber->x);
        double height = climber_height(climber, climber->x);
        double ratio =
            height - mvt_mixture_log_density(&proposals->mixture, climber->x, climber->gradient);
        mass = exp(height - top) * t * log(growth);
        missed += ratio > log_ratio + log(MISSED_RATIO) ? mass : 0;
    }
    return missed;
}

bool proposals_miss_tails(const struct proposals *proposals)
{
    const struct target *target = proposals->target;
    const struct mvt *mvt = proposals->mixture.mvts;
    size_t d = target->dimension;
    struct arena *scratch = arena_new();
    struct climber climber =
        climber_new(scratch, target, target->workspace_new(target->model, scratch));
    double *direction = arena_vector(scratch, d), top = climber_height(&climber, mvt->centre);
    double log_ratio = top - mvt_mixture_log_density(&proposals->mixture, mvt->centre, direction);
    bool missed = false;
    for (size_t half = 0; !missed && half < 2 * d; half++) {
        metric_aim(&mvt->metric, half / 2, direction);
        vector_scale(d, half % 2 ? 1 : -1, direction);
        missed = missed_along(proposals, &climber, direction, top, log_ratio) >
                 MOST_MISSED * sqrt(2 * M_PI);
    }
    arena_free(scratch);
    return missed;
}

bool proposals_match(const struct proposals *proposals, const struct weighing *weighing,
                     struct mvt *mvt)
{
    size_t d = proposals->target->dimension, n = proposals->n_weighed;
    if (weighing->ess < 10 * (double)d)
        return false;
    struct arena *scratch = arena_new();
    double *mean = arena_vector(scratch, d), *gap = arena_vector(scratch, d);
    double *covariance = arena_vector(scratch, d * d), *axes = arena_vector(scratch, d * d);
    vectors_combine(n, d, proposals->points, d, weighing->weights, mean);
    for (size_t s = 0; s < n; s++) {
        vector_copy(d, proposals->points + s * d, gap);
        vector_axpy(d, -1, mean, gap);
        for (size_t i = 0; i < d; i++)
            vector_axpy(i + 1, weighing->weights[s] * gap[i], gap, covariance + i * d);
    }
    bool definite = matrix_cholesky(d, covariance);
    for (size_t i = 0; i < d * d; i++)
        axes[i] = covariance[i % d * d + i / d];
    *mvt = mvt_new(proposals->arena, d, mean);
    mvt->df = mvt_heavy_df(d / 2);
    definite = definite && mvt_set_axes(mvt, axes);
    arena_free(scratch);
    return definite;
}
