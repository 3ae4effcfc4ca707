/* A planned graph's log density and its gradient, in one pass forward and one back. */
#include "graph/rows.h"
#include "num/vector.h"
#include "plan/plan.h"

static double expected_power(const struct plan *plan)
{
    return plan->expected_power ? plan->expected_power : 1;
}

double data_precision(const struct plan_state *planned)
{
    const struct graph_state *state = planned->state;
    double ratio = planned->plan->at_start.sigma / value_or_one(state->values, state->graph->sigma);
    return ratio * ratio;
}

static void data_precision_backward(struct plan_state *planned, double partial)
{
    struct graph_state *state = planned->state;
    size_t sigma = state->graph->sigma;
    if (sigma != NONE)
        state->partials[sigma] -= 2 * partial * data_precision(planned) / state->values[sigma];
}

static double likelihood_scale(const struct plan_state *planned)
{
    return expected_power(planned->plan) * (planned->plan->moving ? data_precision(planned) : 1);
}

double plan_cancellation(const struct plan_state *planned)
{
    return latent_gaussian_cancellation(planned->latent, likelihood_scale(planned),
                                        planned->state->slots);
}

struct plan_state plan_state_new(struct arena *arena, const struct plan *plan,
                                 struct graph_state *state)
{
    struct plan_state planned = {plan, state, NULL, false};
    graph_set_slots(state);
    if (plan->latent) {
        planned.latent = latent_gaussian_state_new(arena, plan->latent);
        planned.singular =
            !latent_gaussian_factorize(planned.latent, likelihood_scale(&planned), state->slots);
    }
    return planned;
}

static bool factorize(struct plan_state *planned)
{
    const struct graph_state *state = planned->state;
    if (planned->plan->moving)
        planned->singular =
            !latent_gaussian_factorize(planned->latent, likelihood_scale(planned), state->slots);
    return !planned->singular;
}

bool plan_move(struct plan_state *planned)
{
    graph_set_slots(planned->state);
    return factorize(planned);
}

/* A normal likelihood, from its value and its sum of squares where the latent Gaussian was built.
 */
static double sufficient_log_likelihood(struct plan_state *planned)
{
    struct graph_state *state = planned->state;
    const struct plan *plan = planned->plan;
    double precision = data_precision(planned), n = state->graph->total_weight;
    double gain = latent_gaussian_gaussian_approx(planned->latent, precision, state->partials);
    if (state->graph->sigma == NONE)
        return plan->at_start.log_likelihood + gain;
    /* Rounding must not make a sum of squares negative. */
    double before = plan->at_start.squares, squares = fmax(before - 2 * gain, 1e-14 * before);
    data_precision_backward(planned, (n / precision - squares) / 2);
    return plan->at_start.log_likelihood + (n * log(precision) + before - precision * squares) / 2;
}

double plan_forward(struct plan_state *planned, const double *z)
{
    struct graph_state *state = planned->state;
    const struct graph *graph = state->graph;
    vector_fill(graph->n_slots, 0, state->slot_partials);
    double sum = graph->constant + graph_set_slots(state);
    bool has_scale = graph->sigma == NONE || state->values[graph->sigma] > 0;
    if (!isfinite(sum) || !has_scale || !factorize(planned))
        return -INFINITY;
    sum += latent_gaussian_unwhiten(planned->latent, z, NULL, state->values);
    sum +=
        latent_gaussian_prior(planned->latent, state->slots, state->partials, state->slot_partials);
    sum += graph_form_priors(state);
    if (planned->plan->evaluation == BY_ROWS)
        sum += rows_log_likelihood(state);
    else if (planned->plan->evaluation == BY_GAUSSIAN_APPROX && !state->batch.first)
        sum += sufficient_log_likelihood(planned);
    return sum;
}

void plan_backward(struct plan_state *planned, double *z_gradient)
{
    struct graph_state *state = planned->state;
    latent_gaussian_unwhiten_backward(planned->latent, state->partials, z_gradient);
    if (planned->plan->moving)
        data_precision_backward(
            planned, expected_power(planned->plan) *
                         latent_gaussian_factorize_backward(planned->latent, state->slot_partials));
    graph_slots_backward(state);
}
