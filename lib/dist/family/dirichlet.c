/* Shares of a whole, whose means are as a categorical's chances and whose precision is phi. */
#include "base/simd.h"
#include "dist/family/methods.h"
#include "dist/variate.h"
#include "num/vector.h"

static void load_precision(const struct family_rows *rows, struct parameter_rows *phi)
{
    parameter_rows_set(phi, rows, 1, &rows->operands[rows->likelihood->n_categories - 1]);
}

/* The terms of lgamma that grow with phi add up to phi times a divergence of p from y. This is one
 * share's part of the log density, with its slope in that share's shape. */
INLINE double share_row(double p, double log_p, double log_y, double phi, double *slope)
{
    double rest = log_gamma_rest(p * phi, slope);
    *slope = log_y - log_p - *slope;
    return p * phi * (log_y - log_p) - log_y - rest;
}

INLINE double total_row(double phi, double *slope)
{
    return log_gamma_rest(phi, slope);
}

static double dirichlet_evaluate(const struct family_rows *rows, double *pointwise)
{
    const struct likelihood *l = rows->likelihood;
    const double *weights = rows_of(rows, l->weights);
    size_t count = rows->count, n_shares = l->n_categories;
    double p[n_shares][BLOCK], log_p[n_shares][BLOCK], slopes[n_shares][BLOCK];
    _Alignas(64) double values[BLOCK], by_phi[BLOCK], mean_slope[BLOCK] = {0}, partials[BLOCK];
    struct parameter_rows phi;
    categories_softmax(rows, p, log_p);
    load_precision(rows, &phi);
    SIMD
    for (size_t i = 0; i < count; i++)
        values[i] = total_row(phi.values[i], by_phi + i);
    for (size_t k = 0; k < n_shares; k++) {
        const double *log_y = rows_of(rows, l->cache->log_y + k * l->n_rows);
        SIMD
        for (size_t i = 0; i < count; i++) {
            values[i] += share_row(p[k][i], log_p[k][i], log_y[i], phi.values[i], slopes[k] + i);
            mean_slope[i] += p[k][i] * slopes[k][i];
        }
    }
    for (size_t k = 1; k < n_shares; k++) {
        SIMD
        for (size_t i = 0; i < count; i++)
            partials[i] = phi.values[i] * p[k][i] * (slopes[k][i] - mean_slope[i]);
        rows_store_partials(count, partials, weights, &rows->operands[k - 1]);
    }
    vector_axpy(count, 1, mean_slope, by_phi);
    vector_multiply(count, by_phi, phi.slopes, by_phi);
    rows_store_partials(count, by_phi, weights, &rows->operands[n_shares - 1]);
    return rows_total(count, values, weights, pointwise);
}

static void dirichlet_simulate(const struct family_rows *rows, struct random *random, double *out)
{
    size_t n_shares = rows->likelihood->n_categories;
    double p[n_shares][BLOCK], logs[n_shares][BLOCK];
    struct parameter_rows phi;
    categories_softmax(rows, p, logs);
    load_precision(rows, &phi);
    for (size_t i = 0; i < rows->count; i++) {
        double row[n_shares];
        for (size_t k = 0; k < n_shares; k++) {
            double shape = p[k][i] * phi.values[i];
            row[k] = shape > 0 ? variate_log_gamma(shape, random) : NAN;
        }
        double total = log_sum_exp(n_shares, row);
        for (size_t k = 0; k < n_shares; k++)
            out[k * rows->count + i] = fmin(exp_bounded(row[k] - total), 1 - 0x1p-53) + 0 * total;
    }
}

static void dirichlet_guess(const struct likelihood *l, struct guess *guesses)
{
    struct guess first = guess_column(l, l->y);
    for (size_t k = 1; k < l->n_categories; k++)
        *guesses++ =
            (struct guess){log(guess_column(l, l->y + k * l->n_rows).location / first.location), 1};
    double phi = first.location * (1 - first.location) / (first.scale * first.scale) - 1;
    *guesses = (struct guess){log(fmin(fmax(phi, 1), 1e9)), 1};
}

/* Shares that were rounded are made to add up to 1. */
static void dirichlet_prepare(struct arena *arena, const struct likelihood *l,
                              struct likelihood_cache *cache)
{
    if (!l->y)
        return;
    size_t n_rows = l->n_rows, n_cells = n_rows * l->n_categories;
    double *log_y = arena_vector(arena, n_cells);
    for (size_t row = 0; row < n_rows; row++) {
        double total = 0;
        for (size_t cell = row; cell < n_cells; cell += n_rows)
            total += l->y[cell];
        for (size_t cell = row; cell < n_cells; cell += n_rows)
            log_y[cell] = log(l->y[cell] / total);
    }
    cache->log_y = log_y;
}

const struct family family_dirichlet = {
    .name = "dirichlet",
    .response = RESPONSE_SHARES,
    .n_parameters = 2,
    .parameters = {LOG_ODDS_MU, SHAPE("phi")},
    .links = LINK_BIT(LOGIT),
    .allows = ADDITION_WEIGHTS,
    .methods = &(const struct family_methods){.evaluate = dirichlet_evaluate,
                                              .simulate = dirichlet_simulate,
                                              .mean = categories_mean,
                                              .guess = dirichlet_guess,
                                              .prepare = dirichlet_prepare},
};
