/* Expectation propagation for a regression, whose marginals cost only a matrix of coefficients. */
#include "infer/vi/ep.h"

#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

struct linear {
    size_t d;
    struct binary_rows rows;
    double prior_height, *prior_slope, *prior_precision; /* at zero */
    double *mean, *factor;                               /* of the last precision */
    double *block;                                       /* d runs of BLOCK */
};

/* The prior is normal, so differences of its gradient are exact. */
static void measure_prior(struct arena *scratch, const struct target *target, void *workspace,
                          struct linear *linear)
{
    size_t d = linear->d;
    double *x = arena_vector(scratch, d);
    linear->prior_height = target->batch_density(workspace, NO_ROWS, x, linear->prior_slope);
    for (size_t k = 0; k < d; x[k++] = 0) {
        double *row = linear->prior_precision + k * d;
        x[k] = -1;
        target->batch_density(workspace, NO_ROWS, x, row);
        vector_axpy(d, -1, linear->prior_slope, row);
    }
}

/* Add the sites of some rows to the precision and the slope at zero, and return their height. */
static double add_sites(struct linear *linear, const struct ep_sites *sites, size_t first,
                        size_t count)
{
    size_t d = linear->d, n = linear->rows.outcomes.n_rows;
    const double *columns = linear->rows.columns + first, *offsets = linear->rows.offsets + first;
    const double *precisions = sites->precisions + first, *shifts = sites->shifts + first;
    double *run = linear->block, height = 0;
    for (size_t i = 0; i < count; i++) {
        run[i] = shifts[i] - precisions[i] * offsets[i];
        height += (shifts[i] + run[i]) * offsets[i] / 2;
    }
    vectors_project(d, count, columns, n, run, linear->mean);
    for (size_t k = 0; k < d; k++) {
        vector_multiply(count, precisions, columns + k * n, run);
        vectors_project(k + 1, count, columns, n, run, linear->factor + k * d);
    }
    return height;
}

/* A latent value's variance is the squared length of its row, solved by the factor. */
static void add_variances(struct linear *linear, size_t first, size_t count, double *variances)
{
    size_t d = linear->d, n = linear->rows.outcomes.n_rows;
    for (size_t k = 0; k < d; k++) {
        double *run = linear->block + k * BLOCK;
        vector_copy(count, linear->rows.columns + k * n + first, run);
        vector_scale(count, -1, run);
        vectors_combine(k, count, linear->block, BLOCK, linear->factor + k * d, run);
        vector_scale(count, -1 / linear->factor[k * d + k], run);
        for (size_t i = 0; i < count; i++)
            variances[first + i] += run[i] * run[i];
    }
}

static double marginals(void *context, const struct ep_sites *sites, double *means,
                        double *variances)
{
    struct linear *linear = context;
    size_t d = linear->d, n = linear->rows.outcomes.n_rows;
    double log_integral = linear->prior_height;
    vector_copy(d, linear->prior_slope, linear->mean);
    vector_copy(d * d, linear->prior_precision, linear->factor);
    for (size_t first = 0; first < n; first += BLOCK)
        log_integral += add_sites(linear, sites, first, MIN(BLOCK, n - first));
    if (!matrix_cholesky(d, linear->factor))
        return NAN;
    matrix_solve_lower(d, linear->factor, linear->mean);
    for (size_t k = 0; k < d; k++)
        log_integral += pow(linear->mean[k], 2) / 2 + LOG_SQRT_2PI - log(linear->factor[k * d + k]);
    matrix_solve_lower_transposed(d, linear->factor, linear->mean);

    vector_copy(n, linear->rows.offsets, means);
    vectors_combine(d, n, linear->rows.columns, n, linear->mean, means);
    vector_fill(n, 0, variances);
    for (size_t first = 0; first < n; first += BLOCK)
        add_variances(linear, first, MIN(BLOCK, n - first), variances);
    return log_integral;
}

/* Start from each row's Fisher scoring step at x, and return the log likelihood there. */
static double start_sites(struct arena *scratch, const struct linear *linear, const double *x,
                          struct ep_sites *sites)
{
    const struct binary_outcomes *outcomes = &linear->rows.outcomes;
    size_t n = outcomes->n_rows;
    double *latent = COPY(scratch, double, linear->rows.offsets, n), sum = 0;
    vectors_combine(linear->d, n, linear->rows.columns, n, x, latent);
    for (size_t i = 0; i < n; i++) {
        double slope = 1, successes = outcomes->successes[i], trials = outcomes->trials[i];
        double logit = outcomes->probit ? normal_log_odds(latent[i], &slope) : latent[i];
        double chance = inv_logit(logit);
        sites->precisions[i] = trials * chance * inv_logit(-logit) * slope * slope;
        sites->shifts[i] = (successes - trials * chance) * slope + sites->precisions[i] * latent[i];
        sum -= successes * log_1p_exp(-logit) + (trials - successes) * log_1p_exp(logit);
    }
    return sum;
}

double ep_fit(struct arena *arena, const struct target *target, const struct mvt *peak,
              struct mvt *mvt)
{
    size_t d = target->dimension;
    struct arena *scratch = arena_new();
    void *workspace = target->workspace_new(target->model, scratch);
    struct linear linear = {.d = d,
                            .prior_slope = arena_vector(scratch, d),
                            .prior_precision = arena_vector(scratch, d * d),
                            .mean = arena_vector(scratch, d),
                            .factor = arena_vector(scratch, d * d),
                            .block = arena_vector(scratch, d * BLOCK)};
    target->binary_rows(workspace, scratch, &linear.rows);
    measure_prior(scratch, target, workspace, &linear);
    size_t n = linear.rows.outcomes.n_rows;
    struct ep_sites sites = {arena_vector(scratch, n), arena_vector(scratch, n)};
    double binomial_coefficients =
        target->log_density(workspace, peak->centre, linear.mean) -
        target->batch_density(workspace, NO_ROWS, peak->centre, linear.mean) -
        start_sites(scratch, &linear, peak->centre, &sites);
    double log_evidence = ep_settle(&linear.rows.outcomes, marginals, &linear, 1e-7, &sites);

    double *roots = arena_vector(scratch, d * d);
    for (size_t k = 0; k < d; k++) {
        roots[k * d + k] = 1;
        matrix_solve_lower_transposed(d, linear.factor, roots + k * d);
    }
    *mvt = mvt_new(arena, d, linear.mean);
    bool formed = !isnan(log_evidence) && mvt_set_axes(mvt, roots);
    arena_free(scratch);
    return formed ? log_evidence + binomial_coefficients : NAN;
}
