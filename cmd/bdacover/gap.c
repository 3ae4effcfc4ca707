/* The intervals for a difference of two proportions. */
#include "bdacover/parts.h"

#include "dist/entry.h"
#include "num/scalar.h"

#include <gsl/gsl_integration.h>

struct bump bump_new(double a, double b)
{
    const double negligible = 1e-17;
    struct slider law = {.bounded = true, a + b};
    struct interval bulk = {slider_quantile(&law, a, negligible, TAIL_LOWER),
                            slider_quantile(&law, a, negligible, TAIL_UPPER)};
    double margin = (bulk.upper - bulk.lower) / 100; /* an end that is near is best reached */
    return (struct bump){
        a, b, {bulk.lower < margin ? 0 : bulk.lower, bulk.upper > 1 - margin ? 1 : bulk.upper}};
}

/* Gauss-Legendre over the values of Y for which X may fall on either side. The nodes are moved by
 * u -> u^2 (3 - 2 u), which makes the half powers at the ends smooth. */
double bump_gap_cdf(const struct bump *x, const struct bump *y, double gap, double *density)
{
    enum { NODES = 64 };
    double from = fmax(y->bulk.lower, x->bulk.lower - gap);
    double to = fmin(y->bulk.upper, x->bulk.upper - gap), shapes[DIST_ARGUMENTS] = {y->a, y->b};
    double total = exp(dist_log_cdf(&dist_beta, to, shapes, TAIL_UPPER));
    *density = 0;
    if (from >= to)
        return total;
    struct dist_fixed of_y = dist_fix(&dist_beta, shapes, WHOLE_LINE);
    struct slider of_x = {.bounded = true, x->a + x->b};
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(NODES);
    for (size_t i = 0; i < NODES; i++) {
        double u, weight, slope;
        gsl_integration_glfixed_point(0, 1, i, &u, &weight, rule);
        double p = from + (to - from) * u * u * (3 - 2 * u);
        weight *= (to - from) * 6 * u * (1 - u) * exp(dist_fixed_log_density(&of_y, p, &slope));
        if (!isfinite(weight))
            continue;
        slider_move(&of_x, x->a, p + gap);
        total += weight * of_x.below;
        *density += of_x.height > 0 ? weight * of_x.height / slider_spread(&of_x) : 0;
    }
    gsl_integration_glfixed_table_free(rule);
    return total;
}

struct gap_quantile {
    const struct bump *x, *y;
    double p;
};

static double gap_residual(double gap, void *context, double *slope)
{
    const struct gap_quantile *wanted = context;
    double below = bump_gap_cdf(wanted->x, wanted->y, gap, slope);
    *slope /= below;
    return log(below / wanted->p);
}

static double gap_quantile(const struct bump *x, const struct bump *y, double p, double guess)
{
    return scalar_newton(gap_residual, &(struct gap_quantile){x, y, p}, -1, 1, guess);
}

/* Wald's interval, after adding this many successes and failures to each group. */
static struct interval wald_gap(const struct coverage_study *study, const double *counts,
                                double added)
{
    double n1 = study->n + 2 * added, p1 = (counts[0] + added) / n1;
    double n2 = study->n2 + 2 * added, p2 = (counts[1] + added) / n2;
    double half = study_z(study) * sqrt(p1 * (1 - p1) / n1 + p2 * (1 - p2) / n2);
    return (struct interval){p1 - p2 - half, p1 - p2 + half};
}

/* Method 10 of Newcombe (1998). */
static struct interval newcombe_gap(const struct coverage_study *study, const double *counts)
{
    double z = study_z(study), p1 = counts[0] / study->n, p2 = counts[1] / study->n2;
    struct interval one = score_limits((struct counter){true, study->n}, counts[0], z);
    struct interval two = score_limits((struct counter){true, study->n2}, counts[1], z);
    return (struct interval){p1 - p2 - hypot(p1 - one.lower, two.upper - p2),
                             p1 - p2 + hypot(one.upper - p1, p2 - two.lower)};
}

struct interval difference_limits(const struct coverage_study *study, const struct method *method,
                                  const double *counts, const struct bump *x, const struct bump *y)
{
    struct interval limits = method->kind == METHOD_WALD       ? wald_gap(study, counts, 0)
                             : method->kind == METHOD_ADJUSTED ? wald_gap(study, counts, 1)
                                                               : newcombe_gap(study, counts);
    if (method->kind == METHOD_CENTRAL)
        limits = (struct interval){gap_quantile(x, y, study_tail(study), limits.lower),
                                   -gap_quantile(y, x, study_tail(study), -limits.upper)};
    return study_trim(study, limits, (struct interval){-1, 1});
}

struct interval difference_interval(const struct coverage_study *study, const struct method *method,
                                    const double *counts)
{
    struct bump x = bump_new(counts[0] + 0.5, study->n - counts[0] + 0.5);
    struct bump y = bump_new(counts[1] + 0.5, study->n2 - counts[1] + 0.5);
    return difference_limits(study, method, counts, &x, &y);
}
