#include "graph/passes.h"

#include "num/scalar.h"
#include "num/transform.h"
#include "num/vector.h"

#include <math.h>

/* A prior that gives a draw within the first will all but surely do so within the second. */
enum { USUAL_TRIALS = 2000, MOST_TRIALS = 1000000 };

void graph_start_ops(struct graph_state *state, struct arena *arena)
{
    state->of_ops = NEW(arena, void *, state->graph->n_ops);
    EACH_OP(op, state->graph)
        if (op->type->state_new)
            state->of_ops[op - state->graph->ops] = op->type->state_new(op, state, arena);
}

bool graph_set(struct graph_state *state)
{
    bool has_density = true;
    state->work = 0;
    EACH_OP(op, state->graph)
        if (op->type->set)
            has_density &= op->type->set(op, state);
    return has_density;
}

double graph_score(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    double total = 0;
    vector_fill(graph->n_values, 0, state->partials);
    for (const struct op *op = graph->ops + graph->n_ops; isfinite(total) && op-- > graph->ops;)
        if (op->type->score && !op->absorbed)
            total += op->type->score(op, state);
    return isfinite(total) ? total : -INFINITY;
}

static void write_row(const struct graph_state *state, double *row)
{
    for (size_t v = 0; row && v < state->graph->n_shown; v++)
        row[v] = state->values[state->graph->shown[v]];
}

static void read_row(const struct graph *graph, const double *row, bool keeps, double *values)
{
    for (size_t v = 0; v < graph->n_shown; v++)
        if (!keeps || !isnan(row[v]))
            values[graph->shown[v]] = row[v];
}

void graph_report(struct graph_state *state, double *row)
{
    EACH_OP(op, state->graph)
        if (op->type->report)
            op->type->report(op, state);
    write_row(state, row);
}

static bool restore(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    bool valid = true;
    for (size_t i = graph->n_ops; i--;)
        if (graph->ops[i].type->restore)
            valid &= graph->ops[i].type->restore(&graph->ops[i], state);
    return valid;
}

bool graph_restore(struct graph_state *state, const double *row)
{
    read_row(state->graph, row, true, state->values);
    return restore(state);
}

bool op_place(const struct op *op, struct graph_state *state, free_value_function *wanted,
              void *context)
{
    for (size_t first = 0; op->coordinates && op->type->place && first < op->count;
         first += BLOCK) {
        size_t n = MIN(BLOCK, op->count - first);
        struct item_prior priors[BLOCK];
        double free[BLOCK];
        op->type->priors(op, state, first, n, priors);
        for (size_t i = 0; i < n; i++)
            if (isinf(free[i] = wanted(context, op, first + i, &priors[i])))
                return false;
        op->type->place(op, state, first, n, free);
    }
    if (op->type->set)
        op->type->set(op, state);
    return true;
}

static double prior_value(const struct item_prior *prior, double variate)
{
    double width = prior->range.upper - prior->range.lower;
    return prior->is_relative ? prior->range.lower + variate * (isfinite(width) ? width : 1)
                              : variate;
}

static double share_of(const struct item_prior *prior, size_t k)
{
    return runner_result(&prior->components[k], RESULT_VALUE, prior->item);
}

static struct item_prior component_of(const struct item_prior *prior, size_t k)
{
    const struct runner *runner = &prior->components[k];
    return (struct item_prior){runner->stage->dist, runner_law(runner, prior->item),
                               .range = prior->range};
}

struct mixed_quantile {
    const struct item_prior *prior;
    double p;
};

static double excess_below(double x, void *context)
{
    const struct mixed_quantile *wanted = context;
    double sum = -wanted->p;
    for (size_t k = 0; k < wanted->prior->n_components; k++) {
        struct item_prior each = component_of(wanted->prior, k);
        sum += share_of(wanted->prior, k) *
               exp(dist_log_cdf(each.dist, x, each.law.arguments, TAIL_LOWER));
    }
    return sum;
}

/* A mixture's lies among those of its components. */
double prior_quantile(const struct item_prior *prior, double p)
{
    if (!prior->n_components)
        return prior_value(
            prior, dist_truncated_quantile(prior->dist, p, prior->law.range, prior->law.arguments));
    double least = INFINITY, most = -INFINITY;
    for (size_t k = 0; k < prior->n_components; k++) {
        struct item_prior each = component_of(prior, k);
        double own = prior_quantile(&each, p);
        least = fmin(least, own);
        most = fmax(most, own);
    }
    struct mixed_quantile wanted = {prior, p};
    return excess_below(least, &wanted) >= 0 ? least
           : excess_below(most, &wanted) <= 0
               ? most
               : scalar_root((struct scalar_function){excess_below, &wanted}, least, most);
}

double prior_draw(const struct item_prior *prior, struct random *random)
{
    if (prior->n_components) {
        size_t k = 0;
        for (double left = random_uniform(random);
             k + 1 < prior->n_components && left >= share_of(prior, k);)
            left -= share_of(prior, k++);
        struct item_prior chosen = component_of(prior, k);
        return prior_draw(&chosen, random);
    }
    return prior_value(prior, law_draw(prior->dist, prior->law, random));
}

double free_draw(const struct item_prior *prior, struct random *random)
{
    double value = prior_draw(prior, random);
    return prior->dist == &dist_logit_beta
               ? value
               : unconstrain(value, prior->range.lower, prior->range.upper);
}

double free_quantile(const struct item_prior *prior, double p)
{
    const double *arguments = prior->law.arguments;
    if (prior->dist == &dist_logit_beta) /* whose value is already free */
        return unconstrain(dist_quantile(dist_find("beta"), log(p), arguments, TAIL_LOWER), 0, 1);
    return unconstrain(prior_quantile(prior, p), prior->range.lower, prior->range.upper);
}

struct locating {
    const double *wanted;
    double last;
};

/* A draw between two ends may have been rounded onto one of them. */
static double free_value(void *context, const struct op *op, size_t item,
                         const struct item_prior *prior)
{
    const double rounding = 1e-11, far = 30;
    struct locating *locating = context;
    double value = locating->last = locating->wanted[op->first + item];
    double lower = prior->range.lower, upper = prior->range.upper;
    double u = unconstrain(value, lower, upper), share = (value - lower) / (upper - lower);
    if (isfinite(u) || isnan(value))
        return u;
    return isfinite(upper - lower) && fabs(share - 0.5) <= 0.5 + rounding
               ? copysign(far, share - 0.5)
               : INFINITY;
}

bool graph_locate(struct graph_state *state, const double *wanted, struct status *status)
{
    struct locating locating = {wanted, NAN};
    EACH_OP(op, state->graph) {
        if (op->type->locate && !op->type->locate(op, state))
            return FAIL(status, "the scales are too extreme to compute with");
        if (!op->type->locate && !op_place(op, state, free_value, &locating))
            return FAIL(status, "%s cannot be %g, which is outside the range of its prior",
                        op->name, locating.last);
    }
    return true;
}

static bool draw_ops(struct graph_state *state, const double *given)
{
    bool drawn = true;
    EACH_OP(op, state->graph)
        drawn &= op->type->draw ? op->type->draw(op, state, given)
                                : !op->type->set || op->type->set(op, state);
    graph_report(state, NULL);
    return drawn;
}

static bool draw_until_valid(struct graph_state *state, const double *given, size_t most_trials)
{
    bool valid = false;
    for (size_t trial = 0; trial < most_trials && !valid; trial++)
        valid = draw_ops(state, given);
    return valid;
}

bool graph_can_draw(struct graph_state *state)
{
    struct random random = random_stream(0, 0);
    state->random = &random;
    bool drawn = draw_until_valid(state, NULL, USUAL_TRIALS);
    state->random = NULL;
    return drawn;
}

/* What is reported may be a function of several parameters, as a centred sd is. So a first draw has
 * the given values imposed, and the second keeps the parameters that this implies. */
void graph_draw(struct graph_state *state, const double *given, struct random *random, double *row)
{

    const struct graph *graph = state->graph;
    double *imposed = given ? state->partials : NULL;
    if (given) {
        vector_fill(graph->n_values, NAN, imposed);
        read_row(graph, given, true, imposed);
    }
    state->random = random;
    bool valid = draw_until_valid(state, imposed, MOST_TRIALS) &&
                 (!given || !graph->n_terms || graph_restore(state, given));
    if (given && graph->n_terms && valid) {
        vector_copy(graph->n_values, state->values, imposed);
        draw_ops(state, imposed);
        graph_restore(state, given);
        graph_report(state, NULL);
    }
    state->random = NULL;
    write_row(state, row);
    if (!valid)
        vector_fill(graph->n_shown, NAN, row);
}

size_t graph_renew(struct graph_state *state, struct fresh fresh)
{
    size_t count = 0;
    EACH_OP(op, state->graph)
        if (op->type->renew)
            count += op->type->renew(op, state, fresh_after(fresh, count));
    return count;
}

void graph_load(struct graph_state *state, const double *row, uint64_t key)
{
    read_row(state->graph, row, false, state->values);
    restore(state);
    graph_renew(state, (struct fresh){&key, NULL});
}

void graph_load_alike(struct graph_state *state, const struct graph_state *other)
{
    write_row(other, state->partials);
    graph_load(state, state->partials, 0);
}

void graph_evaluate(struct graph_state *state, struct query query, double *out)
{
    if (query.quantity >= QUANTITY_LOG_LIK)
        vector_fill(query.count, 0, out);
    EACH_OP(op, state->graph)
        if (op->type->evaluate)
            out += query.count * op->type->evaluate(op, state, query, out);
}

void graph_cdf(struct graph_state *state, struct query query, const double *at, double *out)
{
    EACH_OP(op, state->graph)
        if (op->type->cdf)
            op->type->cdf(op, state, query, at, out);
}

double graph_log_prior(struct graph_state *state, double *parts)
{
    double total = 0;
    EACH_OP(op, state->graph)
        if (op->type->log_prior)
            total += op->type->log_prior(op, state, parts);
    return total;
}

void graph_derive(struct graph_state *state, double *row)
{
    read_row(state->graph, row, false, state->values);
    EACH_OP(op, state->graph) {
        if (op->is_named && op->type->set)
            op->type->set(op, state);
        else if (op->is_named)
            op->type->report(op, state);
    }
    write_row(state, row);
}
