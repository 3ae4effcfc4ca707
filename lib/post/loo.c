#include "post/loo.h"

#include "num/special.h"
#include "num/vector.h"
#include "post/mixing.h"
#include "post/psis.h"

#define LEAST_DENSITY 1e-100 /* of the largest; below this an average has to be taken in logs */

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

const double *loo_weights(const struct loo *loo)
{
    return psis_weights(loo->psis);
}

/* A draw of no weight may lie where the model has no density. */
static bool make_finite(const struct loo *loo, double *log_lik)
{
    for (size_t s = 0; loo->weighted && s < loo->n; s++)
        if (loo->log_weights[s] == -INFINITY)
            log_lik[s] = log_lik[loo->heaviest];
    return isfinite(vector_sum(loo->n, log_lik));
}

/* The sum of squares of w (x / mean - 1). */
VECTORIZED static double relative_variance(size_t n, const double *w, const double *x, double mean)
{
    double sum = 0, inverse = 1 / mean;
    SIMD_SUM(sum)
    for (size_t s = 0; s < n; s++) {
        double term = w[s] * (x[s] * inverse - 1);
        sum += term * term;
    }
    return sum;
}

static void set_errors(size_t n, const double *weights, double variance, struct loo_point *point)
{
    point->mcse = sqrt(log1p(variance / point->r_eff));
    point->n_eff = point->r_eff / vector_dot(n, weights, weights);
}

void loo_average(size_t n, const double *weights, double *log_weights, const double *log_lik,
                 struct loo_point *point)
{
    double *shares = log_weights;
    vector_axpy(n, 1, log_lik, shares);
    point->elpd = weights_from_logs(n, shares, shares);
    vector_axpy(n, -1, weights, shares);
    set_errors(n, weights, vector_dot(n, shares, shares), point);
}

static double relative_efficiency(const struct loo *loo)
{
    if (!loo->mixing)
        return 1;
    mixing_load(loo->mixing, loo->likelihoods);
    double ess = mixing_ess(loo->mixing);
    return isnan(ess) ? 1 : ess / (double)loo->n;
}

void loo_psis(struct loo *loo, double *log_lik, struct loo_point *point)
{
    size_t n = loo->n;
    if (!make_finite(loo, log_lik))
        return;
    double log_scale = weights_from_logs(n, log_lik, loo->likelihoods);
    point->method = LOO_PSIS;
    point->r_eff = relative_efficiency(loo);
    vector_add_scaled(n, loo->log_weights, -1, log_lik, loo->ratios);
    point->pareto_k = psis_smooth(loo->psis, loo->ratios, point->r_eff);

    const double *weights = psis_weights(loo->psis);
    double mean = vector_dot(n, weights, loo->likelihoods);
    if (mean > LEAST_DENSITY) {
        point->elpd = log_scale + log(mean);
        set_errors(n, weights, relative_variance(n, weights, loo->likelihoods, mean), point);
    } else {
        loo_average(n, weights, loo->ratios, log_lik, point);
    }
    point->p = log_scale + log(vector_dot(n, loo->weights, loo->likelihoods)) - point->elpd;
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
