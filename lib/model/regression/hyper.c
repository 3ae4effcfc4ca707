/* Hyperparameters: their priors, and where a search starts them. */
#include "graph/ops/scalar.h"
#include "model/regression/parts.h"

#include "dist/domain.h"
#include "model/regression/dependent.h"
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
        prior->median > range.lower + 1e-6 * fabs(guess - range.lower) &&
        prior->median < range.upper)
        return prior->median;
    return prior->kind == PRIOR_CONSTANT ? prior->median : guess;
}

struct op *add_hyper(struct regression *regression, struct hyper_request request,
                     const struct prior *prior, struct status *status)
{
    if (prior && prior->kind == PRIOR_DEPENDENT) {
        struct interval range = interval_meet(prior->range, request.support);
        defer_prior(regression,
                    (struct dependent){request.name, request.first, prior, .range = range});
        request.support = range;
        return add_implied(regression, request);
    }
    struct scalar_prior own;
    if (!prior || !scalar_prior_new(&own, prior, request.name, request.support, status))
        return NULL;
    /* Its coordinate stays behind a wall, unless the prior is wanted without the likelihood. */
    struct scalar_prior walled = own;
    if (request.wall > fmax(own.range.lower, 0))
        walled.range.upper = fmin(own.range.upper, request.wall);
    double start = plausible_value(&walled, request.guess, request.scale);
    if (regression->plan.kind == PLAN_COLLAPSED || regression->plan.kind == PLAN_PLAIN)
        own = walled;
    double slope = constrain(unconstrain(start, own.range.lower, own.range.upper), own.range.lower,
                             own.range.upper)
                       .slope;
    struct op op = {.first = request.first,
                    MAX(request.count, 1),
                    request.name,
                    prior->statement ? prior->statement->place : (struct place){0},
                    priors_position(regression->priors, prior->statement),
                    .unit = fmin(1, request.scale / fabs(slope))};
    vector_fill(op.count, start, regression->graph.start + op.first);
    return graph_add_parameter(&regression->graph, op, &own);
}

struct op *add_implied(struct regression *regression, struct hyper_request request)
{
    struct prior flat = {.kind = PRIOR_FLAT, .range = WHOLE_LINE};
    struct op *op = add_hyper(regression, request, &flat, &(struct status){0});
    ((struct scalar_prior *)op->detail)->kind = PRIOR_FLAT; /* and not uniform, if it is bounded */
    op->improper = false;
    return op;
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
    struct strings pairs = {0};
    for (size_t i = 1; i < labels->count; i++)
        for (size_t j = 0; j < i; j++)
            strings_add(regression->arena, &pairs,
                        text_format(regression->arena, "%s__%s__%s", names[0], labels->items[j],
                                    labels->items[i]));
    const struct correlation *matrix =
        graph_add_correlation(&regression->graph, labels->count, prior->arguments[0], pairs.items,
                              priors_position(regression->priors, prior->statement));
    for (size_t pair = 0; pair < pairs.count; pair++)
        show(regression, section, pairs.items[pair], matrix->reported + pair);
    return matrix;
}
