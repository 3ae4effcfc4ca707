#include "bdaloo/stacking.h"

#include "num/lbfgs.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <gsl/gsl_randist.h>
#include <math.h>

enum { REPLICATES = 1000, MOST_STEPS = 2000 };

#define NEGLIGIBLE_WEIGHT 1e-8

const char *const weighting_names[] = {"stacking", "pseudo-bma", "pseudo-bma+", NULL};

struct stack {
    const struct contest *contest;
    double n_cases;
    double *densities; /* point by point, each scaled to a sum of 1 */
    double *weights;
};

/* The mean log density of the mixture with weights x^2, less their sum. At the maximum that sum is
 * 1, and a weight of 0 is an ordinary point, so no constraint is needed. */
static double stack_score(void *context, const double *x, double *gradient)
{
    const struct stack *stack = context;
    size_t m = stack->contest->n_models;
    vector_multiply(m, x, x, stack->weights);
    vector_fill(m, -1, gradient);
    double score = -vector_sum(m, stack->weights);
    for (size_t i = 0; i < stack->contest->n; i++) {
        const double *densities = stack->densities + i * m;
        double share = stack->contest->counts[i] / stack->n_cases;
        double mixture = vector_dot(m, stack->weights, densities);
        score += share * log(mixture);
        vector_axpy(m, share / mixture, densities, gradient);
    }
    vector_multiply(m, x, gradient, gradient);
    vector_scale(m, 2, gradient);
    return score;
}

static void weigh_by_stacking(struct arena *arena, const struct contest *contest, double *weights)
{
    size_t n = contest->n, m = contest->n_models;
    struct stack stack = {contest, vector_sum(n, contest->counts), NEW(arena, double, (n * m)),
                          weights};
    for (size_t i = 0; i < n; i++) {
        double *densities = stack.densities + i * m;
        for (size_t k = 0; k < m; k++)
            densities[k] = contest->elpd[k * n + i];
        if (!isfinite(weights_from_logs(m, densities, densities)))
            vector_fill(m, 1 / (double)m, densities);
    }
    double *x = NEW(arena, double, m);
    vector_fill(m, sqrt(1 / (double)m), x);
    maximize(&(struct objective){m, stack_score, &stack}, x, 1e-15, MOST_STEPS);
    for (size_t k = 0; k < m; k++)
        weights[k] = x[k] * x[k] < NEGLIGIBLE_WEIGHT ? 0 : x[k] * x[k];
    vector_scale(m, 1 / vector_sum(m, weights), weights);
}

static void weigh_by_totals(const struct contest *contest, const double *counts, double *weights)
{
    for (size_t k = 0; k < contest->n_models; k++)
        weights[k] = vector_dot(contest->n, counts, contest->elpd + k * contest->n);
    weights_from_logs(contest->n_models, weights, weights);
}

static void weigh_by_bootstrap(struct arena *arena, const struct contest *contest, uint64_t seed,
                               double *weights)
{
    size_t n = contest->n, m = contest->n_models;
    double *counts = NEW(arena, double, n), *replicate = NEW(arena, double, m);
    double n_cases = vector_sum(n, contest->counts);
    struct random random = random_stream(seed, 0);
    gsl_rng generator = random_as_gsl(&random);
    vector_fill(m, 0, weights);
    for (size_t r = 0; r < REPLICATES; r++) {
        gsl_ran_dirichlet(&generator, n, contest->counts, counts);
        vector_scale(n, n_cases, counts);
        weigh_by_totals(contest, counts, replicate);
        vector_axpy(m, 1.0 / REPLICATES, replicate, weights);
    }
}

void contest_weigh(const struct contest *contest, enum weighting method, uint64_t seed,
                   double *weights)
{
    struct arena *scratch = arena_new();
    if (method == WEIGHTING_STACKING)
        weigh_by_stacking(scratch, contest, weights);
    else if (method == WEIGHTING_PSEUDO_BMA)
        weigh_by_totals(contest, contest->counts, weights);
    else
        weigh_by_bootstrap(scratch, contest, seed, weights);
    arena_free(scratch);
}
