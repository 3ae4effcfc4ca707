#include "model/regression/centring.h"

#include "num/linalg.h"
#include "num/transform.h"
#include "num/vector.h"

struct centring *centring_new(struct regression *regression, const struct group_term *group,
                              const struct basis_column *columns, const double *means)
{
    size_t k = group->n_effects;
    struct centring centring = {.sds = graph_add_values(&regression->graph, k),
                                .lower = NEW(regression->arena, double, k *k),
                                k,
                                group->grouping.n_fitted};
    centring.effects = graph_add_values(&regression->graph, group->grouping.n_fitted * k);
    for (size_t j = 0, first = group->has_intercept; j < k; j++) {
        double *row = centring.lower + j * k;
        row[j] = 1;
        if (columns[j].shares)
            vector_axpy(j - first, -1, columns[j].shares, row + first);
        row[0] -= vector_dot(k, row, means);
    }
    return COPY(regression->arena, struct centring, &centring, 1);
}

/* Changes one level's effects in place, given centring->lower. */
typedef void effects_map(size_t k, const double *lower, double *effects);

static void uncentre(size_t k, const double *lower, double *effects)
{
    for (size_t j = 1; j < k; j++)
        vector_axpy(j, effects[j], lower + j * k, effects);
}

static void map_effects(const struct centring *centring, effects_map *map, const double *from,
                        double *to)
{
    size_t k = centring->k, n_fitted = centring->n_fitted;
    vector_copy(n_fitted * k, from, to);
    for (size_t level = 0; level < n_fitted; level++)
        map(k, centring->lower, to + level * k);
}

/* The sds and correlations of mapped effects, from the sds and the factor of the correlations. */
static void map_covariance(const struct centring *centring, effects_map *map, const double *sds,
                           const double *factor, double *mapped_sds, double *correlations)
{
    size_t k = centring->k;
    double root[SQUARE], column[MOST_CORRELATED];
    for (size_t j = 0; j < k; j++) {
        for (size_t i = 0; i < k; i++)
            column[i] = sds[i] * factor[i * k + j];
        map(k, centring->lower, column);
        for (size_t i = 0; i < k; i++)
            root[i * k + j] = column[i];
    }
    for (size_t i = 0; i < k; i++) {
        mapped_sds[i] = sqrt(vector_dot(k, root + i * k, root + i * k));
        vector_scale(k, 1 / mapped_sds[i], root + i * k);
        for (size_t j = 0; j < i; j++)
            *correlations++ = vector_dot(k, root + i * k, root + j * k);
    }
}

/* Of uncorrelated effects only the intercept changes: it gains or loses the slopes' variance. */
static void map_variances(const struct centring *centring, double sign, const double *sds,
                          double *mapped)
{
    size_t k = centring->k;
    double variance = sds[0] * sds[0];
    for (size_t j = 1; j < k; j++)
        variance += sign * pow(centring->lower[j * k] * sds[j], 2);
    vector_copy(k, sds, mapped);
    mapped[0] = sqrt(variance);
}

static void report(const struct op *op, struct graph_state *state)
{
    const struct centring *centring = op->detail;
    double *values = state->values;
    const struct correlation *correlation = centring->correlation;
    double *sds = values + centring->sds;
    map_effects(centring, uncentre, values + centring->own_effects, values + centring->effects);
    if (correlation)
        map_covariance(centring, uncentre, values + centring->own_sds, values + correlation->factor,
                       sds, values + correlation->reported);
    else
        map_variances(centring, 1, values + centring->own_sds, sds);
}

static bool restore(const struct op *op, struct graph_state *state)
{
    const struct centring *centring = op->detail;
    double *values = state->values;
    const struct correlation *correlation = centring->correlation;
    const double *reported = values + centring->sds;
    double *sds = values + centring->own_sds, shares[SQUARE], factor[SQUARE];
    map_effects(centring, matrix_solve_lower_transposed, values + centring->effects,
                values + centring->own_effects);
    if (!correlation)
        map_variances(centring, -1, reported, sds);
    else if (correlations_to_shares(centring->k, values + correlation->reported, shares, factor))
        map_covariance(centring, matrix_solve_lower_transposed, reported, factor, sds,
                       values + correlation->reported);
    else
        return false;
    return sds[0] > 0;
}

/* The log Jacobian from sds and shares to a covariance matrix, less a constant. */
static double log_volume(size_t k, const double *sds, const double *shares)
{
    double sum = (double)k * vector_sum_logs(k, sds);
    for (size_t i = 1; i < k; i++)
        for (size_t j = 0; j < i; j++, shares++)
            sum += correlation_share_shape(k, j, 0) * log(*shares * (1 - *shares));
    return sum;
}

/* Turns a log density of the term's own scales into one of the reported scales. Centring keeps the
 * volume of covariance matrices, since its determinant is 1. */
static double log_jacobian(const struct centring *centring, const double *values)
{
    const struct correlation *correlation = centring->correlation;
    const double *own = values + centring->own_sds;
    if (!correlation)
        return log(values[centring->sds] / own[0]);
    double sds[MOST_CORRELATED], correlations[SQUARE], shares[SQUARE], factor[SQUARE];
    map_covariance(centring, uncentre, own, values + correlation->factor, sds, correlations);
    correlations_to_shares(centring->k, correlations, shares, factor);
    return log_volume(centring->k, sds, shares) -
           log_volume(centring->k, own, values + correlation->shares);
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    return add_to_part(parts, op->statement, log_jacobian(op->detail, state->values));
}

void centring_add_op(struct graph *graph, struct centring *centring, size_t own_effects,
                     size_t own_sds, const struct correlation *correlation)
{
    static const struct op_type type = {
        .report = report, .restore = restore, .log_prior = log_prior};
    centring->own_effects = own_effects;
    centring->own_sds = own_sds;
    centring->correlation = correlation;
    graph_add_op(graph, (struct op){&type, centring, .statement = -1});
}
