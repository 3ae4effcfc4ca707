/* Log densities with their operands checked: for a block, for one value, and for fixed arguments.
 */
#include "base/simd.h"
#include "dist/domain.h"
#include "dist/entry.h"

#include <string.h>

static enum domain operand_domain(const struct dist *dist, size_t operand)
{
    return operand          ? dist->arguments[operand - 1].domain
           : dist->discrete ? DOMAIN_COUNT
                            : DOMAIN_REAL;
}

static void exclude_outside(size_t count, const double *x, struct interval range, double *densities)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        densities[i] = interval_holds(range, x[i]) ? densities[i] : -INFINITY;
}

static void exclude_fractions(size_t count, const double *x, double *densities)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        densities[i] = x[i] == floor(x[i]) ? densities[i] : -INFINITY;
}

static void exclude_unordered(size_t count, const double *low, const double *high,
                              double *densities)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        densities[i] = low[i] <= high[i] ? densities[i] : -INFINITY;
}

static void exclude_impossible(const struct lanes *lanes, double *densities)
{
    const struct dist *dist = lanes->dist;
    const double *const *x = lanes->values;
    for (size_t j = 0; j <= dist->n_arguments; j++) {
        enum domain domain = operand_domain(dist, j);
        struct interval range = domain_rules[domain].range;
        if (j == 0)
            range = interval_meet(range, dist->support);
        else if (!(lanes->per_row >> j & 1) && domain_holds(domain, x[j][0]))
            continue;
        exclude_outside(lanes->count, x[j], range, densities);
        if (domain == DOMAIN_COUNT)
            exclude_fractions(lanes->count, x[j], densities);
    }
    if (dist->lower_operand)
        exclude_unordered(lanes->count, x[dist->lower_operand], x[0], densities);
    if (dist->upper_operand)
        exclude_unordered(lanes->count, x[0], x[dist->upper_operand], densities);
}

double dist_log_density_block(const struct dist *dist, size_t count, const struct operand *operands,
                              const double *weights, double *pointwise)
{
    struct lanes lanes;
    struct densities densities;
    lanes_start(&lanes, dist, count);
    for (size_t j = 0; j <= dist->n_arguments; j++) {
        if (operands[j].per_row)
            lanes_set_rows(&lanes, j, operands[j].values, NULL);
        else
            lanes_set_scalar(&lanes, j, operands[j].values[0]);
    }
    if (count) {
        lanes_evaluate(&lanes, &densities);
        exclude_impossible(&lanes, densities.values);
    }
    for (size_t j = 0; j <= dist->n_arguments; j++)
        rows_store_partials(count, densities.partials[j], weights, &operands[j]);
    return rows_total(count, densities.values, weights, pointwise);
}

/* Everything that depends only on the arguments. */
static struct dist_fixed fix_arguments(const struct dist *dist, const double *arguments,
                                       double *partials)
{
    struct dist_fixed fixed = {.dist = dist, .range = dist_support(dist, arguments)};
    for (size_t j = 1; j <= dist->n_arguments; j++) {
        fixed.operands[j] = arguments[j - 1];
        if (dist->logs >> j & 1)
            fixed.logs[j] = log(arguments[j - 1]);
    }
    if (dist->normaliser)
        fixed.constant = dist->normaliser->at(fixed.operands, fixed.logs, partials);
    return fixed;
}

/* The rest, which uses `fixed` as scratch. */
static double density_at(struct dist_fixed *fixed, double x, double *partials)
{
    const struct dist *dist = fixed->dist;
    if (!interval_holds(fixed->range, x) || !domain_holds(operand_domain(dist, 0), x))
        return -INFINITY;
    fixed->operands[0] = x;
    if (dist->logs & VALUE)
        fixed->logs[0] = log(x);
    double sum = fixed->constant + dist->kernel->at(fixed->operands, fixed->logs, partials);
    if (dist->base)
        sum += dist->base->at(fixed->operands, fixed->logs, partials);
    return isnan(sum) ? -INFINITY : sum;
}

double dist_log_density(const struct dist *dist, double x, const double *arguments,
                        double *partials)
{
    double unwanted[DIST_OPERANDS];
    partials = memset(partials ? partials : unwanted, 0, sizeof unwanted);
    if (!dist_accepts(dist, arguments))
        return -INFINITY;
    struct dist_fixed fixed = fix_arguments(dist, arguments, partials);
    return density_at(&fixed, x, partials);
}

struct dist_fixed dist_fix(const struct dist *dist, const double *arguments, struct interval range)
{
    double unwanted[DIST_OPERANDS] = {0};
    struct dist_fixed fixed = fix_arguments(dist, arguments, unwanted);
    fixed.range = interval_meet(fixed.range, range);
    fixed.constant -= dist_log_mass(dist, range, arguments, NULL);
    return fixed;
}

double dist_fixed_log_density(const struct dist_fixed *fixed, double x, double *slope)
{
    struct dist_fixed scratch = *fixed;
    double partials[DIST_OPERANDS] = {0}, density = density_at(&scratch, x, partials);
    *slope = partials[0];
    return density;
}

double dist_log_base(const struct dist *dist, double x, const double *arguments)
{
    double operands[DIST_OPERANDS] = {x}, unwanted[DIST_OPERANDS] = {0};
    memcpy(operands + 1, arguments, dist->n_arguments * sizeof *arguments);
    return dist->base ? dist->base->at(operands, operands, unwanted) : 0;
}
