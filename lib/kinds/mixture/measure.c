#include "kinds/mixture/measure.h"

#include "num/sort.h"
#include "num/vector.h"

enum { N_WINDOWS = 64 };

bool stated_choose(struct stated *stated, const struct choosing *choosing, const char *stem,
                   const char *suffix, const char *fallback, struct interval support)
{
    const char *name = text_format(choosing->arena, "%s%s", stem, suffix);
    const struct prior *prior =
        priors_choose(choosing->priors, NAMES(name, stem), fallback, choosing->status);
    if (!prior || !marginal_new(&stated->marginal, prior, name, support, choosing->status))
        return false;
    stated->statement = prior->statement;
    stated->position = (size_t)priors_position(choosing->priors, prior->statement);
    return marginal_is_proper(&stated->marginal) ||
           FAIL_AT(prior->statement, choosing->status,
                   "a component can be empty, so an improper prior for %s makes the posterior "
                   "improper\ngive a proper one, or leave the default",
                   name);
}

bool stated_is(const struct stated *stated, const char *name)
{
    const struct marginal *marginal = &stated->marginal;
    if (marginal->kind != PRIOR_DISTRIBUTION || !text_equal(marginal->fixed.dist->name, name))
        return false;
    struct interval support = dist_support(marginal->fixed.dist, stated_arguments(stated));
    return marginal->range.lower == support.lower && marginal->range.upper == support.upper;
}

double stated_log_density(const struct stated *stated, double x, double *shares)
{
    double slope, log_density = marginal_log_density(&stated->marginal, x, &slope);
    if (shares)
        shares[stated->position] += log_density;
    return log_density;
}

double stated_quantile(const struct stated *stated, double p)
{
    const struct marginal *marginal = &stated->marginal;
    return marginal->kind == PRIOR_CONSTANT
               ? marginal->median
               : dist_truncated_quantile(marginal->fixed.dist, p, marginal->range,
                                         stated_arguments(stated));
}

/* The sd of the normal that is as dense as these values typically are; 0 if most are tied. */
static double local_spread(size_t n, const double *sorted)
{
    const double density_at_quartile = 0.3178;
    size_t n_windows = MIN(N_WINDOWS, n - 1), length = (n - 1) / n_windows;
    double widths[N_WINDOWS];
    for (size_t w = 0; w < n_windows; w++) {
        size_t first = w * (n - 1) / n_windows;
        widths[w] = sorted[first + length] - sorted[first];
    }
    sort_doubles(n_windows, widths);
    return sorted_quantile(n_windows, widths, 0.5) * (double)n / (double)length *
           density_at_quartile;
}

struct span measure_span(const struct measure *measure)
{
    struct arena *scratch = arena_new();
    size_t n = measure->n_rows;
    double *sorted = COPY(scratch, double, measure->values, n);
    sort_doubles(n, sorted);
    struct span span = {sorted[0], sorted[n - 1], .spread = sorted[0] ? fabs(sorted[0]) : 1};
    if (span.least < span.greatest) {
        double sd = sqrt(vector_variance(n, sorted)), local = local_spread(n, sorted);
        span.spread = local > 0 ? fmin(local, sd) : sd;
    }
    span.finest = span.spread;
    for (size_t i = 1; i < n; i++)
        if (sorted[i] > sorted[i - 1])
            span.finest = MIN(span.finest, sorted[i] - sorted[i - 1]);
    arena_free(scratch);
    return span;
}
