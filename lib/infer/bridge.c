/* The first half of each chain fits a normal, and the second is bridged to it. The target is first
 * averaged with its reflection through the normal's centre, which keeps its mass and removes its
 * skew (Meng and Schilling 2002). */
#include "infer/bridge.h"

#include "infer/importance.h"
#include "infer/sweep.h"
#include "num/special.h"
#include "num/vector.h"
#include "post/series.h"

enum { MOST_ITERATIONS = 1000, MOST_FITTED = 8000 };

static double *take_halves(struct arena *arena, size_t n_chains, size_t length, const double *all,
                           size_t which)
{
    double *halves = arena_vector(arena, n_chains * length);
    for (size_t k = 0; k < n_chains; k++)
        vector_copy(length, all + (2 * k + which) * length, halves + k * length);
    return halves;
}

static struct bell fit_bell(struct arena *arena, const struct target *target, size_t n,
                            double *points)
{
    size_t d = target->dimension;
    struct bell bell = bell_new(arena, d, NEW(arena, double, d));
    for (size_t i = 0; i < n; i++)
        vector_axpy(d, 1 / (double)n, points + i * d, bell.centre);
    n = MIN(n, MOST_FITTED);
    double *gradients = arena_vector(arena, n * d);
    target_evaluate(target, target->workspace_new(target->model, arena), n, points,
                    arena_vector(arena, n), gradients);
    metric_fit(&bell.metric, METRIC_AUTO, n, points, gradients);
    return bell;
}

struct mirror {
    size_t dimension;
    const double *centre, *points;
};

/* Each point, and then its reflection. */
static void place(const void *context, size_t i, double *x)
{
    const struct mirror *mirror = context;
    size_t d = mirror->dimension;
    const double *point = mirror->points + i / 2 * d;
    for (size_t j = 0; j < d; j++)
        x[j] = i % 2 ? 2 * mirror->centre[j] - point[j] : point[j];
}

/* Of the symmetric target to the normal. */
static double *log_ratios(const struct proposals *proposals, size_t n, const double *points)
{
    size_t d = proposals->target->dimension;
    double *ratios = arena_vector(proposals->arena, 2 * n);
    double *scratch = arena_vector(proposals->arena, d);
    struct mirror mirror = {d, proposals->mixture.bells->centre, points};
    target_sweep(proposals->target, 2 * n, place, &mirror, proposals->threads, ratios);
    for (size_t i = 0; i < n; i++)
        ratios[i] = log_sum_exp(2, ratios + 2 * i) - M_LN2 -
                    blend_log_density(&proposals->mixture, points + i * d, scratch);
    return ratios;
}

/* The error is Fruehwirth-Schnatter's (2004), which allows for autocorrelation. */
struct bridge bridge_from_ratios(struct arena *arena, size_t n_chains, size_t n,
                                 const double *sampled, const double *proposed)
{
    double *there = arena_vector(arena, n), *back = arena_vector(arena, n);
    double log_mass = vector_mean(n, sampled), step = INFINITY;
    for (int count = 0; !(fabs(step) < 1e-7); count++) {
        if (count == MOST_ITERATIONS)
            return (struct bridge){NAN, NAN};
        for (size_t i = 0; i < n; i++) {
            there[i] = inv_logit(proposed[i] - log_mass);
            back[i] = inv_logit(log_mass - sampled[i]);
        }
        step = log(vector_sum(n, there) / vector_sum(n, back));
        log_mass += step;
    }
    struct series *series = series_new(arena, n, n_chains, NULL);
    double back_error = series_load(series, back) == SERIES_VARIES ? series_mcse_mean(series) : 0;
    return (struct bridge){log_mass,
                           hypot(sqrt(vector_variance(n, there) / (double)n), back_error) /
                               vector_mean(n, there)};
}

struct bridge bridge_estimate(const struct target *target, size_t n_chains, size_t n_points,
                              const double *points, uint64_t key, size_t threads)
{
    struct arena *scratch = arena_new();
    size_t n = n_points / 2, length = n / n_chains * target->dimension;
    struct bell bell =
        fit_bell(scratch, target, n, take_halves(scratch, n_chains, length, points, 0));
    struct proposals proposals = {scratch, target, {1, &bell}, .threads = threads};
    struct random random = random_stream(key, 0);
    proposals_draw(&proposals, n, &random);
    struct bridge bridge = bridge_from_ratios(
        scratch, n_chains, n,
        log_ratios(&proposals, n, take_halves(scratch, n_chains, length, points, 1)),
        log_ratios(&proposals, n, proposals.points));
    arena_free(scratch);
    return bridge;
}
