#include "graph/graph.h"

#include "base/simd.h"

void entries_add(struct arena *arena, struct entries *entries, size_t row, size_t column,
                 size_t slot, double weight)
{
    *PUSH(arena, entries->items, entries->count) =
        (struct entry){(uint32_t)row, (uint32_t)column, (uint32_t)slot, weight};
}

size_t graph_add_values(struct graph *graph, size_t count)
{
    for (size_t i = 0; i < count; i++)
        (void)PUSH(graph->arena, graph->start, graph->n_values);
    return graph->n_values - count;
}

struct term *graph_add_term(struct graph *graph, struct term term)
{
    term.first = graph_add_values(graph, term.n_levels * term.width);
    struct term *added = PUSH(graph->arena, graph->terms, graph->n_terms);
    *added = term;
    return added;
}

size_t graph_add_one(struct graph *graph)
{
    size_t one = graph_add_term(graph, (struct term){NONE, 0, 1, 1, .given = true})->first;
    graph->start[one] = 1;
    return one;
}

void graph_set_effect(struct graph *graph, struct term *term, const struct effect *effect,
                      size_t first_hyper, size_t n_slots, size_t dimension)
{
    term->effect = effect;
    term->first_hyper = first_hyper;
    term->first_slot = graph->n_slots;
    term->n_slots = n_slots;
    graph->n_slots += n_slots;
    graph->constant -= (double)dimension * log(2 * M_PI) / 2;
}

void form_add(struct arena *arena, struct form *form, size_t value, double weight)
{
    if (weight != 0)
        *PUSH(arena, form->items, form->count) = (struct summand){value, weight};
}

void form_add_form(struct arena *arena, struct form *form, const struct form *other, double weight)
{
    for (size_t i = 0; i < other->count; i++)
        form_add(arena, form, other->items[i].value, weight * other->items[i].weight);
}

double form_value(const struct form *form, const double *values)
{
    double sum = 0;
    for (size_t i = 0; i < form->count; i++)
        sum += form->items[i].weight * values[form->items[i].value];
    return sum;
}

void form_backward(const struct form *form, double partial, double *partials)
{
    for (size_t i = 0; i < form->count; i++)
        partials[form->items[i].value] += form->items[i].weight * partial;
}

void form_solve(const struct form *form, size_t pivot, double wanted, double *values)
{
    double weight = 0;
    for (size_t i = 0; i < form->count; i++)
        weight += form->items[i].value == pivot ? form->items[i].weight : 0;
    values[pivot] = 0;
    values[pivot] = (wanted - form_value(form, values)) / weight;
}

bool has_normal_rows(const struct graph *graph)
{
    const struct likelihood *likelihood = &graph->likelihood;
    const char *family = likelihood->family->name;
    return (text_equal(family, "gaussian") || text_equal(family, "lognormal")) &&
           likelihood->link == LINK_IDENTITY && !likelihood->censoring && !likelihood->lower &&
           !likelihood->upper;
}

bool is_plainly_normal(const struct graph *graph)
{
    const struct likelihood *likelihood = &graph->likelihood;
    return has_normal_rows(graph) &&
           (likelihood->se ? !likelihood->se_with_sigma : graph->sigma != NONE);
}

bool has_loose_term(const struct graph *graph)
{
    for (size_t t = 0; t < graph->n_terms; t++)
        if (graph->terms[t].loose)
            return true;
    return false;
}

struct graph_state graph_state_new(struct arena *arena, const struct graph *graph)
{
    size_t n_operands = graph->n_operands;
    struct graph_state state = {.graph = graph,
                                .values = COPY(arena, double, graph->start, graph->n_values),
                                .partials = arena_vector(arena, graph->n_values),
                                .slots = arena_vector(arena, graph->n_slots),
                                .slot_partials = arena_vector(arena, graph->n_slots),
                                .operands = NEW(arena, struct operand, n_operands),
                                .predictors = arena_vector(arena, n_operands * BLOCK),
                                .predictor_partials = arena_vector(arena, n_operands * BLOCK)};
    for (size_t k = 0; k < n_operands; k++)
        state.operands[k] =
            (struct operand){state.predictors + k * BLOCK, graph->operands[k].by_row,
                             state.predictor_partials + k * BLOCK};
    return state;
}

double graph_set_slots(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    double sum = 0;
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        if (term->effect)
            sum += term->effect->precision(term, state->values, state->slots + term->first_slot);
    }
    return sum;
}

void graph_slots_backward(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        if (term->effect)
            term->effect->backward(term, state->values, state->slots + term->first_slot,
                                   state->slot_partials + term->first_slot, state->partials);
    }
}

double graph_form_priors(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    double sum = 0;
    for (size_t i = 0; i < graph->n_form_priors; i++) {
        const struct form_prior *prior = &graph->form_priors[i];
        double slope;
        sum += scalar_prior_log_density(&prior->prior, form_value(&prior->form, state->values),
                                        &slope);
        form_backward(&prior->form, slope, state->partials);
    }
    return sum;
}

bool is_saturated(const struct graph *graph)
{
    size_t reach = 0; /* unequal groups can interpolate some of the rows long before all */
    for (const struct term *term = graph->terms; term < graph->terms + graph->n_terms; term++)
        if (term->operand < likelihood_parameter_size(&graph->likelihood, 0))
            reach += (term->level ? 4 : 1) * term_size(term);
    return reach >= graph->likelihood.n_rows && graph->sigma == NONE &&
           (!graph->likelihood_precision || graph->has_dependent_rows) && graph->n_operands > 1 &&
           !family_is_discrete(graph->likelihood.family);
}
