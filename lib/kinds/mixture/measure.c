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
    if (!prior || !scalar_prior_new(&stated->scalar_prior, prior, name, support, choosing->status))
        return false;
    stated->statement = prior->statement;
    stated->position = (size_t)priors_position(choosing->priors, prior->statement);
    return scalar_prior_is_proper(&stated->scalar_prior) ||
           FAIL_AT(prior->statement, choosing->status,
                   "a component can be empty, so an improper prior for %s makes the posterior "
                   "improper\ngive a proper one, or leave the default",
                   name);
}

bool stated_is(const struct stated *stated, const char *name)
{
    const struct scalar_prior *scalar_prior = &stated->scalar_prior;
    if (scalar_prior->kind != PRIOR_DISTRIBUTION ||
        !text_equal(scalar_prior->fixed.dist->name, name))
        return false;
    struct interval support = dist_support(scalar_prior->fixed.dist, stated_arguments(stated));
    return scalar_prior->range.lower == support.lower && scalar_prior->range.upper == support.upper;
}

double stated_log_density(const struct stated *stated, double x, double *shares)
{
    double slope, log_density = scalar_prior_log_density(&stated->scalar_prior, x, &slope);
    if (shares)
        shares[stated->position] += log_density;
    return log_density;
}

double stated_quantile(const struct stated *stated, double p)
{
    const struct scalar_prior *scalar_prior = &stated->scalar_prior;
    return scalar_prior->kind == PRIOR_CONSTANT
               ? scalar_prior->median
               : dist_truncated_quantile(scalar_prior->fixed.dist, p, scalar_prior->range,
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

struct value_span measure_span(const struct measure *measure)
{
    struct arena *scratch = arena_new();
    size_t n = measure->n_rows;
    double *sorted = COPY(scratch, double, measure->values, n);
    sort_doubles(n, sorted);
    struct value_span span = {sorted[0], sorted[n - 1], .spread = sorted[0] ? fabs(sorted[0]) : 1};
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
