#include "bdaloo/pointwise.h"

#include "base/simd.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/mixing.h"
#include "stats/psis.h"

#define WIDEST_SPAN 1e50 /* its fourth power must be finite */

struct loo {
    size_t n;
    bool weighted;
    const double *log_weights; /* of the draws in the posterior */
    double *weights;
    size_t heaviest;
    double *likelihoods, *ratios;
    struct mixing *mixing; /* NULL if the draws have no order to go by */
    struct psis *psis;
};

struct loo *loo_new(struct arena *arena, size_t n_draws, size_t n_chains, const double *log_weights)
{
    bool ordered = n_chains && n_draws / n_chains >= SHORTEST_CHAIN;
    struct loo loo = {n_draws,
                      log_weights != NULL,
                      log_weights ? log_weights : arena_vector(arena, n_draws),
                      .weights = arena_vector(arena, n_draws),
                      .likelihoods = arena_vector(arena, n_draws),
                      .ratios = arena_vector(arena, n_draws),
                      .mixing = ordered ? mixing_new(arena, n_chains, n_draws / n_chains) : NULL,
                      .psis = psis_new(arena, n_draws)};
    weights_from_logs(n_draws, loo.log_weights, loo.weights);
    for (size_t s = 0; s < n_draws; s++)
        if (loo.weights[s] > loo.weights[loo.heaviest])
            loo.heaviest = s;
    return COPY(arena, struct loo, &loo, 1);
}

double loo_expect(const struct loo *loo, const double *x)
{
    return vector_dot(loo->n, loo->ratios, x) / vector_sum(loo->n, loo->ratios);
}

/* A draw of no weight may lie where the model has no density. */
static bool make_finite(const struct loo *loo, double *log_lik)
{
    for (size_t s = 0; loo->weighted && s < loo->n; s++)
        if (loo->log_weights[s] == -INFINITY)
            log_lik[s] = log_lik[loo->heaviest];
    return isfinite(vector_sum(loo->n, log_lik));
}

static double relative_efficiency(const struct loo *loo)
{
    if (!loo->mixing)
        return 1;
    mixing_load(loo->mixing, loo->likelihoods);
    double ess = mixing_ess(loo->mixing);
    return isnan(ess) ? 1 : ess / (double)loo->n;
}

void loo_average(size_t n, const double *weights, double *log_weights, const double *log_lik,
                 struct loo_point *point)
{
    double *shares = log_weights;
    vector_axpy(n, 1, log_lik, shares);
    point->elpd = weights_from_logs(n, shares, shares);
    vector_axpy(n, -1, weights, shares);
    point->mcse = sqrt(log1p(vector_dot(n, shares, shares) / point->r_eff));
    point->n_eff = point->r_eff / vector_dot(n, weights, weights);
}

static void score_in_logs(struct loo *loo, const double *log_lik, double power,
                          struct loo_point *point)
{
    size_t n = loo->n;
    double log_scale = weights_from_logs(n, log_lik, loo->likelihoods);
    point->r_eff = relative_efficiency(loo);
    vector_add_scaled(n, loo->log_weights, -power, log_lik, loo->ratios);
    point->pareto_k = psis_smooth(loo->psis, loo->ratios, point->r_eff);
    loo_average(n, psis_weights(loo->psis), loo->ratios, log_lik, point);
    point->p = log_scale + log(vector_dot(n, loo->weights, loo->likelihoods)) - point->elpd;
    vector_copy(n, psis_weights(loo->psis), loo->ratios);
}

/* The likelihoods relative to the first, and their reciprocals. Returns the sum of the former, or
 * NaN if they span so much that only logs will do. */
static double exponentiate(size_t n, const double *log_lik, double *likelihoods, double *ratios)
{
    double first = log_lik[0], sum = 0, sum_of_ratios = 0;
    SIMD
    for (size_t s = 0; s < n; s++)
        likelihoods[s] = exp(log_lik[s] - first);
    SIMD_SUM(sum, sum_of_ratios)
    for (size_t s = 0; s < n; s++) {
        ratios[s] = 1 / likelihoods[s];
        sum += likelihoods[s];
        sum_of_ratios += ratios[s];
    }
    return sum + sum_of_ratios < WIDEST_SPAN ? sum : NAN;
}

/* As loo_average, for likelihoods p and weights w at any scale; returns the mean of p. */
static double average(size_t n, const double *w, const double *p, struct loo_point *point)
{
    double mass = 0, moment = 0, squares = 0, variance = 0;
    SIMD_SUM(mass, moment, squares)
    for (size_t s = 0; s < n; s++) {
        mass += w[s];
        moment += w[s] * p[s];
        squares += w[s] * w[s];
    }
    double mean = moment / mass;
    SIMD_SUM(variance)
    for (size_t s = 0; s < n; s++) {
        double term = w[s] * (p[s] - mean);
        variance += term * term;
    }
    point->mcse = sqrt(log1p(variance / (moment * moment * point->r_eff)));
    point->n_eff = point->r_eff * mass * mass / squares;
    return mean;
}

/* The usual case costs one exponential a draw, where logs take three. */
static bool score_directly(struct loo *loo, const double *log_lik, struct loo_point *point)
{
    double sum = exponentiate(loo->n, log_lik, loo->likelihoods, loo->ratios);
    if (isnan(sum))
        return false;
    point->r_eff = relative_efficiency(loo);
    point->pareto_k = psis_smooth_ratios(loo->psis, loo->ratios, point->r_eff);
    double mean = average(loo->n, loo->ratios, loo->likelihoods, point);
    point->elpd = log_lik[0] + log(mean);
    point->p = log(sum / (double)loo->n / mean);
    return true;
}

void loo_psis(struct loo *loo, double *log_lik, double power, struct loo_point *point)
{
    point->method = LOO_PSIS;
    if ((loo->weighted || power != 1 || !score_directly(loo, log_lik, point)) &&
        make_finite(loo, log_lik))
        score_in_logs(loo, log_lik, power, point);
}

/* Watanabe (2010). */
void loo_waic(struct loo *loo, double *log_lik, struct loo_point *point)
{
    size_t n = loo->n;
    if (!make_finite(loo, log_lik))
        return;
    double log_scale = weights_from_logs(n, log_lik, loo->likelihoods);
    vector_fill(n, -vector_dot(n, loo->weights, log_lik), loo->ratios);
    vector_axpy(n, 1, loo->ratios, log_lik);
    vector_multiply(n, log_lik, log_lik, log_lik);
    point->method = LOO_WAIC;
    point->p =
        vector_dot(n, loo->weights, log_lik) / (1 - vector_dot(n, loo->weights, loo->weights));
    point->elpd = log_scale + log(vector_dot(n, loo->weights, loo->likelihoods)) - point->p;
}
