/* Hyperparameters: their priors, and their maps from the target's coordinates. */
#include "base/simd.h"
#include "model/regression/parts.h"

#include "num/transform.h"
#include "num/vector.h"

/* A start well inside the prior's range, and as near to the guess as the prior makes sensible. */
static double plausible_value(const struct scalar_prior *prior, double guess, double scale)
{
    struct interval range = prior->range;
    double margin = fmin(scale / 10, fmin(prior->spread, (range.upper - range.lower) / 4));
    if (!(guess > range.lower))
        guess = range.lower + margin;
    if (!(guess < range.upper))
        guess = range.upper - margin;
    if (scalar_prior_is_proper(prior) && !(fabs(guess - prior->median) < 10 * prior->spread) &&
        prior->median > range.lower + 1e-6 * fabs(guess - range.lower))
        return prior->median;
    return prior->kind == PRIOR_CONSTANT ? prior->median : guess;
}

/* With log value = origin + unit x sqrt(1 + tail x^2), match the prior's median, its slope there,
 * and its quantiles at three sds. Most locals keep their prior, so x is then standard normal. */
static void fit_tails(struct hyper *hyper)
{
    const struct dist_fixed *fixed = &hyper->prior.fixed;
    double median = hyper->prior.median, slope, reaches[2];
    hyper->origin = log(median);
    for (size_t side = 0; side < 2; side++) {
        double p = erfc(side ? -3 * M_SQRT1_2 : 3 * M_SQRT1_2) / 2;
        double quantile =
            dist_truncated_quantile(fixed->dist, p, fixed->range, fixed->operands + 1);
        reaches[side] = fmin(fabs(log(quantile) - hyper->origin), 100) / 3;
    }
    double density = median * exp(scalar_prior_log_density(&hyper->prior, median, &slope));
    hyper->unit = fmin(1 / (sqrt(2 * M_PI) * density), 1.5 * fmin(reaches[0], reaches[1]));
    for (size_t side = 0; side < 2; side++)
        hyper->tails[side] = fmax(pow(reaches[side] / hyper->unit, 2) - 1, 0) / 9;
}

struct hyper *add_hyper(struct regression *regression, struct hyper_request request,
                        const struct prior *prior, struct status *status)
{
    struct hyper *hyper = PUSH(regression->arena, regression->hypers, regression->n_hypers);
    *hyper = (struct hyper){request.name, request.first, MAX(request.count, 1), .coordinate = NONE};
    if (!prior || !scalar_prior_new(&hyper->prior, prior, request.name, request.support, status))
        return NULL;
    hyper->statement = priors_position(regression->priors, prior->statement);
    struct interval range = hyper->prior.range;
    double start = plausible_value(&hyper->prior, request.guess, request.scale);
    vector_fill(hyper->count, start, regression->graph.start + hyper->first);
    hyper->origin = unconstrain(start, range.lower, range.upper);
    double slope = constrain(hyper->origin, range.lower, range.upper).slope;
    hyper->unit = fmin(1, request.scale / fabs(slope));
    if (hyper->count > 1)
        fit_tails(hyper);
    return hyper;
}

bool add_parameter(struct regression *regression, enum shown_in section, const char *const *names,
                   const char *fallback, struct hyper_request request, struct status *status)
{
    request.name = names[0];
    show(regression, section, request.name, request.first);
    return add_hyper(regression, request,
                     priors_choose(regression->priors, names, fallback, status), status);
}

bool add_scale(struct regression *regression, const char *const *names, const char *fallback,
               size_t value, double size, struct status *status)
{
    struct hyper_request request = {
        .first = value, .support = POSITIVE, .guess = size, .scale = size};
    return add_parameter(regression, SHOW_SCALES, names, fallback, request, status);
}

const struct correlation *add_correlation(struct regression *regression, enum shown_in section,
                                          const char *const *names, const struct strings *labels,
                                          struct status *status)
{
    const struct prior *prior = priors_choose(regression->priors, names, "lkj(1)", status);
    if (!prior)
        return NULL;
    if (prior->kind != PRIOR_LKJ) {
        place_fail(&prior->statement->place, status, "the prior of %s must be lkj(eta)", names[0]);
        return NULL;
    }
    size_t k = labels->count, n_pairs = k * (k - 1) / 2;
    struct correlation added = {.k = k, .shares = graph_add_values(&regression->graph, n_pairs)};
    added.factor = graph_add_values(&regression->graph, k * k);
    added.reported = graph_add_values(&regression->graph, n_pairs);
    for (size_t i = 1, pair = 0; i < k; i++) {
        for (size_t j = 0; j < i; j++, pair++) {
            const char *name = text_format(regression->arena, "%s__%s__%s", names[0],
                                           labels->items[j], labels->items[i]);
            double shape = correlation_share_shape(k, j, prior->arguments[0]);
            struct prior beta = prior_of("beta", shape, shape, 0);
            struct hyper_request share = {name, added.shares + pair, 1, beta.range, 0.5, 1};
            beta.statement = prior->statement;
            add_hyper(regression, share, &beta, status)->lkj_excess = shape - prior->arguments[0];
            show(regression, section, name, added.reported + pair);
        }
    }
    *PUSH(regression->arena, regression->correlations, regression->n_correlations) = added;
    return &regression->correlations[regression->n_correlations - 1];
}

void assign_coordinates(struct regression *regression, size_t n_latent_gaussian)
{
    size_t next = 0;
    for (size_t i = 0; i < regression->n_hypers; i++) {
        struct hyper *hyper = &regression->hypers[i];
        if (hyper->count == 1 && hyper->prior.kind != PRIOR_CONSTANT)
            hyper->coordinate = next++;
    }
    regression->model.target.n_unscaled = regression->latent_gaussian_z = next;
    next += n_latent_gaussian;
    for (size_t i = 0; i < regression->n_hypers; i++) {
        struct hyper *hyper = &regression->hypers[i];
        if (hyper->count > 1) {
            hyper->coordinate = next;
            next += hyper->count;
        }
    }
    regression->model.target.dimension = next;
}

static double global_forward(struct workspace *work, const struct hyper *hyper, double x,
                             double *gradient)
{
    struct interval range = hyper->prior.range;
    struct constrained point = constrain(hyper->origin + hyper->unit * x, range.lower, range.upper);
    work->state.values[hyper->first] = point.value;
    work->slopes[hyper->first] = point.slope * hyper->unit;
    *gradient = point.jacobian_slope * hyper->unit;
    return scalar_prior_log_density(&hyper->prior, point.value,
                                    &work->state.partials[hyper->first]) +
           point.log_jacobian + log(hyper->unit);
}

static double locals_forward(struct workspace *work, const struct hyper *hyper, const double *x,
                             double *gradient)
{
    size_t n = hyper->count;
    double *values = work->state.values + hyper->first, *slopes = work->slopes + hyper->first;
    double origin = hyper->origin, unit = hyper->unit, log_jacobian = 0;
    double below = hyper->tails[0], above = hyper->tails[1];
    SIMD_SUM(log_jacobian)
    for (size_t i = 0; i < n; i++) {
        double tail = x[i] < 0 ? below : above, square = 1 + tail * x[i] * x[i];
        double root = sqrt(square), steepening = 2 * square - 1, shared = 1 / (square * steepening);
        double log_slope = unit * steepening * steepening * root * shared;
        values[i] = exp(origin + unit * x[i] * root);
        slopes[i] = values[i] * log_slope;
        gradient[i] = log_slope + tail * x[i] * (steepening + 2) * shared;
        log_jacobian += log(slopes[i]);
    }
    return log_jacobian + scalar_prior_log_densities(&hyper->prior, n, values,
                                                     work->state.partials + hyper->first);
}

void correlations_forward(const struct regression *regression, double *values)
{
    for (size_t i = 0; i < regression->n_correlations; i++) {
        const struct correlation *matrix = &regression->correlations[i];
        correlation_factor(matrix->k, values + matrix->shares, values + matrix->factor);
    }
}

double hypers_forward(struct workspace *work, const double *x, double *gradient)
{
    const struct regression *regression = work->regression;
    double sum = 0;
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        size_t at = hyper->coordinate;
        if (at != NONE)
            sum += hyper->count > 1 ? locals_forward(work, hyper, x + at, gradient + at)
                                    : global_forward(work, hyper, x[at], gradient + at);
    }
    correlations_forward(regression, work->state.values);
    return sum;
}

void hypers_backward(struct workspace *work, double *gradient)
{
    const struct regression *regression = work->regression;
    double *values = work->state.values, *partials = work->state.partials;
    for (size_t i = 0; i < regression->n_correlations; i++) {
        const struct correlation *matrix = &regression->correlations[i];
        correlation_factor_backward(matrix->k, values + matrix->shares, values + matrix->factor,
                                    partials + matrix->factor, partials + matrix->shares);
    }
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        for (size_t j = 0; hyper->coordinate != NONE && j < hyper->count; j++)
            gradient[hyper->coordinate + j] +=
                partials[hyper->first + j] * work->slopes[hyper->first + j];
    }
}

const struct hyper *hypers_locate(const struct regression *regression, const double *values,
                                  double *x)
{
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        struct interval range = hyper->prior.range;
        for (size_t j = 0; hyper->coordinate != NONE && j < hyper->count; j++) {
            double free = unconstrain(values[hyper->first + j], range.lower, range.upper);
            if (!isfinite(free))
                return hyper;
            double bent = (free - hyper->origin) / hyper->unit, tail = hyper->tails[bent >= 0];
            x[hyper->coordinate + j] = bent * sqrt(2 / (1 + sqrt(1 + 4 * tail * bent * bent)));
        }
    }
    return NULL;
}
