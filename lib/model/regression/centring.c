#include "model/regression/centring.h"

#include "num/linalg.h"
#include "num/transform.h"
#include "num/vector.h"

const struct centring *centring_new(struct regression *regression, const struct group_term *group,
                                    const struct basis_column *columns, const double *means)
{
    size_t k = group->n_effects;
    struct centring centring = {.sds = graph_add_values(&regression->graph, k),
                                .lower = NEW(regression->arena, double, k *k)};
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

static void map_effects(const struct term *term, effects_map *map, const double *from, double *to)
{
    size_t k = term->width, n_fitted = term->group->grouping.n_fitted;
    vector_copy(n_fitted * k, from, to);
    for (size_t level = 0; level < n_fitted; level++)
        map(k, term->centring->lower, to + level * k);
}

/* The sds and correlations of mapped effects, from the sds and the factor of the correlations. */
static void map_covariance(const struct term *term, effects_map *map, const double *sds,
                           const double *factor, double *mapped_sds, double *correlations)
{
    size_t k = term->width;
    double root[SQUARE], column[MOST_CORRELATED];
    for (size_t j = 0; j < k; j++) {
        for (size_t i = 0; i < k; i++)
            column[i] = sds[i] * factor[i * k + j];
        map(k, term->centring->lower, column);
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
static void map_variances(const struct term *term, double sign, const double *sds, double *mapped)
{
    size_t k = term->width;
    double variance = sds[0] * sds[0];
    for (size_t j = 1; j < k; j++)
        variance += sign * pow(term->centring->lower[j * k] * sds[j], 2);
    vector_copy(k, sds, mapped);
    mapped[0] = sqrt(variance);
}

void centring_report(const struct term *term, double *values)
{
    const struct correlation *correlation = term->detail;
    double *sds = values + term->centring->sds;
    map_effects(term, uncentre, values + term->first, values + term->centring->effects);
    if (correlation)
        map_covariance(term, uncentre, values + term->first_hyper, values + correlation->factor,
                       sds, values + correlation->reported);
    else
        map_variances(term, 1, values + term->first_hyper, sds);
}

bool centring_restore(const struct term *term, double *values)
{
    const struct correlation *correlation = term->detail;
    const double *reported = values + term->centring->sds;
    double *sds = values + term->first_hyper, shares[SQUARE], factor[SQUARE];
    map_effects(term, matrix_solve_lower_transposed, values + term->centring->effects,
                values + term->first);
    if (!correlation)
        map_variances(term, -1, reported, sds);
    else if (correlations_to_shares(term->width, values + correlation->reported, shares, factor))
        map_covariance(term, matrix_solve_lower_transposed, reported, factor, sds,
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

/* Centring keeps the volume of covariance matrices, since its determinant is 1. */
double centring_log_jacobian(const struct term *term, const double *values)
{
    const struct correlation *correlation = term->detail;
    const double *own = values + term->first_hyper;
    if (!correlation)
        return log(values[term->centring->sds] / own[0]);
    double sds[MOST_CORRELATED], correlations[SQUARE], shares[SQUARE], factor[SQUARE];
    map_covariance(term, uncentre, own, values + correlation->factor, sds, correlations);
    correlations_to_shares(term->width, correlations, shares, factor);
    return log_volume(term->width, sds, shares) -
           log_volume(term->width, own, values + correlation->shares);
}
