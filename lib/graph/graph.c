#include "graph/op.h"

#include "base/simd.h"
#include "graph/rows.h"
#include "num/sparse.h"

void entries_add(struct arena *arena, struct entries *entries, size_t row, size_t column,
                 size_t slot, double weight)
{
    *PUSH(arena, entries->items, entries->count) =
        (struct entry){(uint32_t)row, (uint32_t)column, (uint32_t)slot, weight};
}

void entries_add_square(struct arena *arena, struct entries *entries, size_t count,
                        const struct summand *items, size_t slot, double weight)
{
    for (const struct summand *a = items; a < items + count; a++)
        for (const struct summand *b = items; a->weight != 0 && b <= a; b++)
            if (b->weight != 0)
                entries_add(arena, entries, a->value, b->value, slot,
                            (a != b && a->value == b->value ? 2 : 1) * weight * a->weight *
                                b->weight);
}

struct graph graph_copy(struct arena *arena, const struct graph *graph)
{
    struct graph copy = *graph;
    copy.arena = arena;
    copy.start = COPY(arena, double, graph->start, graph->n_values);
    copy.ops = COPY(arena, struct op, graph->ops, graph->n_ops);
    copy.terms = COPY(arena, struct term, graph->terms, graph->n_terms);
    copy.form_priors = COPY(arena, struct form_prior, graph->form_priors, graph->n_form_priors);
    return copy;
}

struct op *graph_add_op(struct graph *graph, struct op op)
{
    struct op *added = PUSH(graph->arena, graph->ops, graph->n_ops);
    *added = op;
    return added;
}

struct op *graph_find_op(const struct graph *graph, const struct op_type *type)
{
    EACH_OP(op, graph)
        if (op->type == type)
            return op;
    return NULL;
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

struct term *graph_add_view(struct graph *graph, const struct term *term)
{
    struct term view = *term;
    view.n_slots = 0;
    view.renew = NULL;
    view.add_variance = NULL;
    struct term *added = PUSH(graph->arena, graph->terms, graph->n_terms);
    *added = view;
    return added;
}

void graph_order_field(struct graph *graph, struct term *term, size_t first_entry)
{
    size_t count = graph->precision.count - first_entry;
    struct sparse_pair *pairs = NEW(graph->arena, struct sparse_pair, count);
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &graph->precision.items[first_entry + i];
        pairs[i] = (struct sparse_pair){(entry->row - term->first) / term->width,
                                        (entry->column - term->first) / term->width};
    }
    term->order = sparse_order(graph->arena, term->n_levels, count, pairs, &term->cost);
    term->cost *= pow((double)term->width, 3);
    arena_release(pairs);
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

bool is_common_scale(const struct likelihood *likelihood, size_t parameter)
{
    const struct family_parameter *own = &likelihood->family->parameters[parameter];
    return own->response_scale && own->size == SIZE_ONE && !likelihood->se;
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

bool graph_holds(const struct graph *graph, size_t value)
{
    EACH_TERM(term, graph)
        if (term->held && value - term->first < term_size(term))
            return true;
    return false;
}

static struct graph_state state_without_shards(struct arena *arena, const struct graph *graph)
{
    size_t n_operands = graph->n_operands;
    struct graph_state state = {.graph = graph,
                                .values = COPY(arena, double, graph->start, graph->n_values),
                                .partials = arena_vector(arena, graph->n_values),
                                .slots = arena_vector(arena, graph->n_slots),
                                .slot_partials = arena_vector(arena, graph->n_slots),
                                .operands = NEW(arena, struct operand, n_operands),
                                .scalar_partials = arena_vector(arena, n_operands),
                                .predictors = arena_vector(arena, n_operands * BLOCK),
                                .predictor_partials = arena_vector(arena, n_operands * BLOCK)};
    for (size_t k = 0; k < n_operands; k++)
        state.operands[k] =
            (struct operand){state.predictors + k * BLOCK, graph->operands[k].by_row,
                             state.predictor_partials + k * BLOCK};
    state.cubics = NEW(arena, double *, graph->n_terms);
    EACH_TERM(term, graph)
        if (term->cubics)
            state.cubics[term - graph->terms] =
                arena_vector(arena, 2 * term->cubics->n_pieces * CUBIC_TERMS);
    return state;
}

struct graph_state graph_state_new(struct arena *arena, const struct graph *graph)
{
    struct graph_state state = state_without_shards(arena, graph);
    state.n_shards = rows_count_shards(graph);
    state.shards = NEW(arena, struct graph_state, state.n_shards - 1);
    for (size_t k = 1; k < state.n_shards; k++)
        state.shards[k - 1] = state_without_shards(arena, graph);
    return state;
}

double graph_set_slots(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    double sum = 0;
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        if (term->n_slots)
            sum += term->effect->precision(term, state->values, state->slots + term->first_slot);
    }
    return sum;
}

void graph_slots_backward(struct graph_state *state)
{
    const struct graph *graph = state->graph;
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        if (term->n_slots && term->effect->backward)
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
