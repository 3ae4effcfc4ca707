#include "graph/scalar-prior.h"

#include "num/vector.h"

static bool is_bounded(struct interval range)
{
    return isfinite(range.lower) && isfinite(range.upper);
}

static bool fix_distribution(struct scalar_prior *scalar_prior, const struct prior *prior)
{
    const double normal_quartiles_apart = 1.3489795003921634;
    struct interval range = scalar_prior->range;
    scalar_prior->kind = PRIOR_DISTRIBUTION;
    scalar_prior->fixed = dist_fix(prior->dist, prior->arguments, range);
    if (!isfinite(scalar_prior->fixed.constant))
        return false;
    double quartiles[3];
    for (size_t i = 0; i < LENGTH(quartiles); i++)
        quartiles[i] = dist_truncated_quantile(prior->dist, (i + 1) / 4.0, range, prior->arguments);
    scalar_prior->median = quartiles[1];
    scalar_prior->spread = (quartiles[2] - quartiles[0]) / normal_quartiles_apart;
    return true;
}

bool scalar_prior_new(struct scalar_prior *scalar_prior, const struct prior *prior,
                      const char *name, struct interval support, struct status *status)
{
    const struct statement *statement = prior->statement;
    struct interval range = {fmax(prior->range.lower, support.lower),
                             fmin(prior->range.upper, support.upper)};
    *scalar_prior = (struct scalar_prior){.kind = prior->kind, .range = range, .spread = INFINITY};
    bool has_mass = range.lower < range.upper;
    switch (prior->kind) {
    case PRIOR_DISTRIBUTION:
        if (prior->dist->discrete)
            return FAIL_AT(statement, status, "%s is continuous, but %s is a discrete distribution",
                           name, prior->dist->name);
        has_mass = has_mass && fix_distribution(scalar_prior, prior);
        break;
    case PRIOR_CONSTANT:
        scalar_prior->median = prior->arguments[0];
        scalar_prior->spread = 0;
        has_mass = scalar_prior->median > range.lower && scalar_prior->median < range.upper;
        break;
    case PRIOR_JEFFREYS:
        /* That of a scale is 1 / x, and that of a location is flat. */
        if (support.lower == 0 && isinf(support.upper))
            break;
        if (isfinite(support.lower))
            return FAIL_AT(statement, status, "jeffreys is for locations and scales, not %s", name);
        /* fall through */
    case PRIOR_FLAT:
        scalar_prior->kind = PRIOR_FLAT;
        if (has_mass && is_bounded(range)) {
            struct prior uniform = prior_of("uniform", range.lower, range.upper, 0);
            fix_distribution(scalar_prior, &uniform);
        }
        break;
    default:
        return FAIL_AT(statement, status, "%s cannot be the prior of %s", statement->right->text,
                       name);
    }
    return has_mass ||
           FAIL_AT(statement, status, "this prior allows no value that %s can take", name);
}

bool scalar_prior_is_proper(const struct scalar_prior *scalar_prior)
{
    return scalar_prior->kind == PRIOR_DISTRIBUTION || scalar_prior->kind == PRIOR_CONSTANT;
}

bool scalar_prior_is_normal(const struct scalar_prior *scalar_prior)
{
    bool normal = scalar_prior->kind == PRIOR_DISTRIBUTION &&
                  text_equal(scalar_prior->fixed.dist->name, "normal");
    return (normal || scalar_prior->kind == PRIOR_FLAT) && isinf(scalar_prior->range.lower) &&
           isinf(scalar_prior->range.upper);
}

double scalar_prior_log_density(const struct scalar_prior *scalar_prior, double x, double *slope)
{
    if (scalar_prior->kind == PRIOR_DISTRIBUTION)
        return dist_fixed_log_density(&scalar_prior->fixed, x, slope);
    *slope = scalar_prior->kind == PRIOR_JEFFREYS ? -1 / x : 0;
    return scalar_prior->kind == PRIOR_JEFFREYS ? -log(x) : 0;
}

double scalar_prior_log_densities(const struct scalar_prior *scalar_prior, size_t n,
                                  const double *x, double *slopes)
{
    const struct dist_fixed *fixed = &scalar_prior->fixed;
    const double *arguments = fixed->operands + 1;
    double slope, sum = 0;
    /* The block form knows nothing of the truncation. */
    double renormalising = dist_fixed_log_density(fixed, scalar_prior->median, &slope) -
                           dist_log_density(fixed->dist, scalar_prior->median, arguments, NULL);
    struct operand operands[DIST_OPERANDS] = {{0}};
    for (size_t k = 0; k < fixed->dist->n_arguments; k++)
        operands[k + 1].values = &arguments[k];
    for (size_t first = 0; first < n; first += BLOCK) {
        operands[0] = (struct operand){x + first, true, slopes + first};
        sum += dist_log_density_block(fixed->dist, MIN(BLOCK, n - first), operands, NULL, NULL);
    }
    return sum + renormalising * (double)n;
}

double scalar_prior_draw(const struct scalar_prior *scalar_prior, struct random *random)
{
    const struct dist_fixed *fixed = &scalar_prior->fixed;
    if (scalar_prior->kind == PRIOR_CONSTANT)
        return scalar_prior->median;
    return dist_truncated_draw(fixed->dist, fixed->range, fixed->operands + 1, random);
}
