/* The op that sets a graph's coefficients, by the plan's latent Gaussian. */
#include "base/hash.h"
#include "num/vector.h"
#include "plan/plan.h"

#include <gsl/gsl_sort.h>

static double expected_power(const struct plan *plan)
{
    return plan->expected_power ? plan->expected_power : 1;
}

double plan_noise(const struct plan *plan, const double *values)
{
    const struct summand *shape = plan->dispersion.shape;
    return shape ? sqrt(plan->dispersion.floor + 1 / values[shape->value])
                 : value_or_one(values, plan->graph->sigma);
}

double data_precision(const struct plan_state *work)
{
    double ratio = work->plan->at_start.sigma / plan_noise(work->plan, work->state.values);
    return ratio * ratio;
}

static void data_precision_backward(struct plan_state *work, double partial)
{
    struct graph_state *state = &work->state;
    const struct summand *shape = work->plan->dispersion.shape;
    double noise = plan_noise(work->plan, state->values), in_log = partial * data_precision(work);
    if (shape)
        state->partials[shape->value] += in_log / pow(noise * state->values[shape->value], 2);
    else if (state->graph->sigma != NONE)
        state->partials[state->graph->sigma] -= 2 * in_log / noise;
}

static double likelihood_scale(const struct plan_state *work)
{
    return expected_power(work->plan) * (work->plan->moving ? data_precision(work) : 1);
}

double plan_cancellation(const struct plan_state *work)
{
    return latent_gaussian_cancellation(work->latent, likelihood_scale(work), work->state.slots);
}

void plan_take_up(struct arena *arena, struct plan_state *work)
{
    if (!work->plan->latent)
        return;
    graph_set_slots(&work->state);
    work->latent = latent_gaussian_state_new(arena, work->plan->latent);
    work->quadrature = work->plan->quadrature
                           ? quadrature_state_new(arena, work->plan->quadrature, &work->state)
                           : NULL;
    work->singular =
        !latent_gaussian_factorize(work->latent, likelihood_scale(work), work->state.slots);
}

static bool factorize(struct plan_state *work)
{
    const struct graph_state *state = &work->state;
    if (work->plan->moving)
        work->singular =
            !latent_gaussian_factorize(work->latent, likelihood_scale(work), state->slots);
    return !work->singular;
}

bool plan_move(struct plan_state *work)
{
    graph_set_slots(&work->state);
    return factorize(work);
}

static double *wanted_partials(const struct graph_state *state)
{
    return state->batch.value_only ? NULL : state->partials;
}

/* A normal likelihood, from its value and its sum of squares where the latent Gaussian was built.
 */
static double sufficient_log_likelihood(struct plan_state *work)
{
    struct graph_state *state = &work->state;
    const struct plan *plan = work->plan;
    double precision = data_precision(work), n = state->graph->total_weight;
    double gain = latent_gaussian_gaussian_approx(work->latent, precision, wanted_partials(state));
    if (state->graph->sigma == NONE)
        return plan->at_start.log_likelihood + gain;
    /* Rounding must not make a sum of squares negative. */
    double before = plan->at_start.squares, squares = fmax(before - 2 * gain, 1e-14 * before);
    data_precision_backward(work, (n / precision - squares) / 2);
    return plan->at_start.log_likelihood + (n * log(precision) + before - precision * squares) / 2;
}

static bool set(const struct op *op, struct graph_state *state)
{
    struct plan_state *work = (struct plan_state *)state;
    const struct graph *graph = state->graph;
    work->log_density = graph->constant + graph_set_slots(state);
    bool has_scale = graph->sigma == NONE || state->values[graph->sigma] > 0;
    if (!isfinite(work->log_density) || !has_scale || !factorize(work))
        return false;
    work->log_density +=
        latent_gaussian_unwhiten(work->latent, state->values + op->z, state->random, state->values);
    if (work->quadrature)
        work->log_density += quadrature_set(work->quadrature, state->random);
    return isfinite(work->log_density);
}

static double score(const struct op *op, struct graph_state *state)
{
    struct plan_state *work = (struct plan_state *)state;
    const struct plan *plan = work->plan;
    vector_fill(state->graph->n_slots, 0, state->slot_partials);
    double sum =
        work->log_density + latent_gaussian_prior(work->latent, state->slots,
                                                  wanted_partials(state), state->slot_partials);
    sum += graph_form_priors(state);
    EACH_TERM(term, state->graph)
        if (term->effect && term->effect->squares)
            sum += term->effect->squares(term, state->values, state->partials);
    if (plan->evaluation == BY_GAUSSIAN_APPROX && !state->batch.first)
        sum += sufficient_log_likelihood(work);
    if (!isfinite(sum) || state->batch.value_only)
        return sum;
    if (work->quadrature)
        quadrature_backward(work->quadrature);
    latent_gaussian_unwhiten_backward(work->latent, state->partials, state->partials + op->z);
    if (state->batch.holds_slow)
        return sum;
    if (plan->moving)
        data_precision_backward(
            work, expected_power(plan) *
                      latent_gaussian_factorize_backward(work->latent, state->slot_partials));
    graph_slots_backward(state);
    return sum;
}

static bool locate(const struct op *op, struct graph_state *state)
{
    struct plan_state *work = (struct plan_state *)state;
    if (!plan_move(work))
        return false;
    latent_gaussian_whiten(work->latent, state->values, state->values + op->z);
    return true;
}

static bool draw(const struct op *op, struct graph_state *state, const double *given)
{
    (void)op, (void)given;
    struct plan_state *work = (struct plan_state *)state;
    const struct form_prior *priors = state->graph->form_priors,
                            *end = priors + state->graph->n_form_priors;
    bool drawn = plan_move(work);
    latent_gaussian_unwhiten(work->latent, NULL, state->random, state->values);
    double thresholds[FAMILY_CATEGORIES];
    size_t n_left = 0;
    for (const struct form_prior *prior = priors; prior < end; prior++) {
        if (prior->n_ranks && !n_left) {
            for (; n_left < prior->n_ranks; n_left++)
                thresholds[n_left] = scalar_prior_draw(&prior->prior, state->random);
            gsl_sort(thresholds, 1, n_left);
        }
        n_left -= prior->n_ranks > 0;
        form_solve(&prior->form,
                   prior->n_ranks ? thresholds[prior->rank]
                                  : scalar_prior_draw(&prior->prior, state->random),
                   state->values);
    }
    return drawn;
}

static size_t renew(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    (void)op;
    const struct graph *graph = state->graph;
    size_t count = 0;
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        uint64_t key = fresh.key ? hash_integer(*fresh.key, t) : 0;
        struct fresh own = {fresh.key ? &key : NULL, fresh_after(fresh, count).scores};
        count += term->renew ? term->renew(term, state->values, graph->groups, own) : 0;
    }
    return count;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    (void)op;
    const struct graph *graph = state->graph;
    const double *values = state->values;
    double sum = graph->constant + graph_set_slots(state), slope;
    for (const struct entry *entry = graph->precision.items;
         entry < graph->precision.items + graph->precision.count; entry++)
        sum -= (entry->row == entry->column ? 0.5 : 1) * entry->weight * state->slots[entry->slot] *
               values[entry->row] * values[entry->column];
    for (const struct form_prior *prior = graph->form_priors;
         prior < graph->form_priors + graph->n_form_priors; prior++)
        sum += add_to_part(
            parts, prior->statement,
            scalar_prior_log_density(&prior->prior, form_value(&prior->form, values), &slope));
    return sum;
}

const struct op_type coefficients_op = {.set = set,
                                        .score = score,
                                        .locate = locate,
                                        .draw = draw,
                                        .renew = renew,
                                        .log_prior = log_prior};

void plan_add_coefficients(struct plan *plan)
{
    struct graph *graph = plan->graph;
    size_t most = 0;
    EACH_TERM(term, graph)
        most += plan->kind == PLAN_NONE || term->given ? 0 : term_size(term);
    forms_sort(graph->form_priors, graph->n_form_priors, sizeof *graph->form_priors,
               graph->n_values);
    graph_add_op(graph,
                 (struct op){&coefficients_op, .statement = -1, .coordinates = COORDINATES_WHITENED,
                             .z = graph_add_values(graph, most), .standardised = true});
}
