/* The first half of each chain fits a normal, and the second is bridged to it. The target is first
 * averaged with its reflection through the normal's centre, which keeps its mass and removes its
 * skew (Meng and Schilling 2002). With several modes, each draw is dealt to one of their
 * components, which has a normal and a reflection of its own. */
#include "infer/smc/bridge.h"

#include "infer/mcmc/mode-jump.h"
#include "infer/mode/search.h"
#include "infer/smc/importance.h"
#include "infer/sweep.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/psis.h"
#include "stats/series.h"

enum { MOST_ITERATIONS = 1000, MOST_FITTED = 8000, LEAST_FITTED = 50 };

static struct mvt fit_mvt(struct arena *arena, const struct target *target, size_t n,
                          double *points)
{
    size_t d = target->dimension;
    struct mvt mvt = mvt_new(arena, d, NEW(arena, double, d));
    for (size_t i = 0; i < n; i++)
        vector_axpy(d, 1 / (double)n, points + i * d, mvt.centre);
    n = MIN(n, MOST_FITTED);
    double *gradients = arena_vector(arena, n * d);
    target_evaluate(target, target->workspace_new(target->model, arena), n, points,
                    arena_vector(arena, n), gradients);
    metric_fit(&mvt.metric, METRIC_AUTO, n, points, gradients);
    return mvt;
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
    struct mirror mirror = {d, proposals->mixture.mvts->centre, points};
    target_sweep(proposals->target, 2 * n, place, &mirror, proposals->threads, ratios);
    for (size_t i = 0; i < n; i++)
        ratios[i] = log_sum_exp(2, ratios + 2 * i) - M_LN2 -
                    mvt_mixture_log_density(&proposals->mixture, points + i * d, scratch);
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

/* The draws, each with the number of its component. */
struct deal {
    struct arena *arena;
    size_t dimension, n_points, half; /* the last is of a chain */
    const double *points;
    size_t *labels;
};

static size_t *deal_labels(const struct deal *deal, const struct mvt_mixture *mixture,
                           struct random *random)
{
    size_t *labels = NEW(deal->arena, size_t, deal->n_points);
    double *shares = arena_vector(deal->arena, mixture->count);
    double *scratch = arena_vector(deal->arena, deal->dimension);
    for (size_t i = 0; mixture->count > 1 && i < deal->n_points; i++) {
        for (size_t k = 0; k < mixture->count; k++)
            shares[k] = mixture->mvts[k].log_weight +
                        mvt_mixture_log_density(&(struct mvt_mixture){1, .mvts = mixture->mvts + k},
                                                deal->points + i * deal->dimension, scratch);
        weights_from_logs(mixture->count, shares, shares);
        weights_resample(mixture->count, shares, 1, labels + i, random);
    }
    return labels;
}

/* A component's draws in the first or the second halves, and their places among those halves. */
struct hand {
    size_t count, *places;
    double *points;
};

static struct hand take_hand(const struct deal *deal, size_t label, size_t which)
{
    size_t d = deal->dimension;
    struct hand hand = {0};
    for (size_t i = 0; i < deal->n_points; i++)
        if (i / deal->half % 2 == which && deal->labels[i] == label)
            *PUSH(deal->arena, hand.places, hand.count) =
                i / deal->half / 2 * deal->half + i % deal->half;
    hand.points = arena_vector(deal->arena, hand.count * d);
    for (size_t j = 0; j < hand.count; j++) {
        size_t i = hand.places[j] + (hand.places[j] / deal->half + which) * deal->half;
        vector_copy(d, deal->points + i * d, hand.points + j * d);
    }
    return hand;
}

struct bridge bridge_estimate(const struct target *target, size_t n_chains, size_t n_points,
                              const double *points, uint64_t key, size_t threads)
{
    struct arena *scratch = arena_new();
    size_t n = n_points / 2, n_proposed = 0;
    struct random random = random_stream(key, 0);
    struct mode_set modes = modes_find(scratch, target, 1, points, &random);
    struct mvt_mixture mixture =
        modes_mvt_mixture(scratch, &modes, mvt_heavy_df(target->dimension));
    struct deal deal = {scratch, target->dimension, n_points, MAX(n / n_chains, 1), points, NULL};
    deal.labels = deal_labels(&deal, &mixture, &random);
    double *sampled = arena_vector(scratch, n), *proposed = arena_vector(scratch, n);
    for (size_t k = 0; k < mixture.count; k++) {
        const struct target *part = target_component(scratch, target, &mixture, k);
        struct hand fitted = take_hand(&deal, k, 0), bridged = take_hand(&deal, k, 1);
        struct mvt mvt = fitted.count < LEAST_FITTED && mixture.count > 1
                             ? mixture.mvts[k]
                             : fit_mvt(scratch, part, fitted.count, fitted.points);

        /* Each normal has the weight that its component had in the first halves. */
        double log_weight = log((double)fitted.count / (double)n);
        struct proposals proposals = {scratch, part, {1, .mvts = &mvt}, .threads = threads};
        proposals_draw(&proposals, fitted.count, &random);
        const double *there = log_ratios(&proposals, fitted.count, proposals.points);
        const double *back = log_ratios(&proposals, bridged.count, bridged.points);
        for (size_t j = 0; j < fitted.count; j++)
            proposed[n_proposed++] = there[j] - log_weight;
        for (size_t j = 0; j < bridged.count; j++)
            sampled[bridged.places[j]] = back[j] - fmax(log_weight, -log(2 * (double)n));
    }
    struct bridge bridge = bridge_from_ratios(scratch, n_chains, n, sampled, proposed);
    arena_free(scratch);
    return bridge;
}
