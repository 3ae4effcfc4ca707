/* mo(x): the effect of each level is b times the number of steps times the sum of the shares up to
 * it (Burkner and Charpentier 2020). The column has equal steps, and a given term has the rest. */
#include "graph/ops/scalar.h"
#include "model/regression/parts.h"

/* The first of each run of values. Each step takes a stick's share of what the earlier ones left.
 */
struct steps {
    size_t count, slope, sticks, shares, levels;
};

static bool set(const struct op *op, struct graph_state *state)
{
    const struct steps *steps = op->detail;
    double *values = state->values, left = 1, n = (double)steps->count;
    for (size_t k = 0; k < steps->count; k++) {
        left -= values[steps->shares + k] =
            k + 1 < steps->count ? left * values[steps->sticks + k] : left;
        values[steps->levels + k + 1] = values[steps->slope] * (n * (1 - left) - (double)k - 1);
    }
    return true;
}

static double score(const struct op *op, struct graph_state *state)
{
    const struct steps *steps = op->detail;
    const double *values = state->values;
    double *partials = state->partials, n = (double)steps->count, in_left = 0;
    double left = values[steps->shares + steps->count - 1];
    for (size_t k = steps->count - 1; k--;) {
        double pull = partials[steps->levels + k + 1];
        partials[steps->slope] += pull * (n * (1 - left) - (double)k - 1);
        in_left -= pull * n * values[steps->slope];
        left += values[steps->shares + k];
        partials[steps->sticks + k] -= in_left * left;
        in_left *= 1 - values[steps->sticks + k];
    }
    return 0;
}

static bool restore(const struct op *op, struct graph_state *state)
{
    const struct steps *steps = op->detail;
    double *values = state->values, left = values[steps->shares + steps->count - 1];
    for (size_t k = steps->count - 1; k--;) {
        left += values[steps->shares + k];
        values[steps->sticks + k] = values[steps->shares + k] / left;
    }
    return true;
}

/* A Dirichlet is a density over the shares, and not over the sticks. */
static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    const struct steps *steps = op->detail;
    for (size_t k = 0; k + 1 < steps->count; k++)
        add_to_part(parts, op->statement,
                    log(state->values[steps->sticks + k] / state->values[steps->shares + k]));
    return 0;
}

static bool add_sticks(struct regression *regression, const char *name, const struct prior *prior,
                       const struct steps *steps, struct status *status)
{
    size_t given = prior->n_concentrations;
    if (prior->kind != PRIOR_DIRICHLET || (given > 1 && given != steps->count))
        return FAIL_AT(prior->statement, status,
                       "the prior of %s must be dirichlet() of one number, or of %zu", name,
                       steps->count);
    for (size_t k = 0; k < steps->count; k++) {
        const char *own = text_format(regression->arena, "%s[%zu]", name, k + 1);
        show(regression, SHOW_SCALES, own, steps->shares + k);
        double rest = 0;
        for (size_t j = k + 1; j < steps->count; j++)
            rest += prior->concentrations[given > 1 ? j : 0];
        if (k + 1 == steps->count)
            break;
        struct prior beta = prior_of("beta", prior->concentrations[given > 1 ? k : 0], rest, 0);
        beta.statement = prior->statement;
        struct hyper_request request = {
            own, steps->sticks + k, 1, {0, 1}, 1 / (double)(steps->count - k), .scale = 1};
        add_hyper(regression, request, &beta, status);
    }
    return true;
}

bool add_monotonic(struct regression *regression, size_t operand, size_t column,
                   struct status *status)
{
    static const struct op_type type = {.set = set,
                                        .score = score,
                                        .restore = restore,
                                        .renew = op_renew_by_setting,
                                        .log_prior = log_prior};
    struct graph *graph = &regression->graph;
    const struct operand_source *source = &regression->sources[operand];
    const struct regressor *regressor = &source->predictor->columns[column];
    const struct coefficient *slope = &regression->coefficients[source->first_slope + column];
    const char *name = text_format(graph->arena, "simo_%s%s", source->prefix, regressor->name);
    const struct prior *prior =
        priors_choose(regression->priors, NAMES(name, "simo"), "dirichlet(1)", status);
    struct steps steps = {regressor->latent->n_levels - 1, .slope = slope->form.pivot};
    steps.sticks = graph_add_values(graph, steps.count - 1);
    steps.shares = graph_add_values(graph, steps.count);
    steps.levels =
        graph_add_term(graph,
                       (struct term){operand, 0, steps.count + 1, 1, regressor->latent->level,
                                     COPY(graph->arena, const double *, &regressor->rest, 1),
                                     .given = true})
            ->first;
    if (!prior || !add_sticks(regression, name, prior, &steps, status))
        return false;
    *PUSH(graph->arena, regression->derived_ops, regression->n_derived_ops) =
        (struct op){&type, COPY(graph->arena, struct steps, &steps, 1), steps.shares, steps.count,
                    .statement = priors_position(regression->priors, prior->statement)};
    return true;
}
